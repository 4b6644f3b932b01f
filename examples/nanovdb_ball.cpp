// Builds the tree that nanovdb_grid.cu marches. This is for the host compiler: under nvcc, NanoVDB's newer
// builders bring in kernels of their own, which need more flags.
#include "examples/nanovdb_ball.hpp"

#include <nanovdb/NanoVDB.h>

// By version and not by __has_include, since both sets of headers may be installed.
#if NANOVDB_MAJOR_VERSION_NUMBER * 100 + NANOVDB_MINOR_VERSION_NUMBER >= 3207  // OpenVDB 12 or later.
#include <nanovdb/tools/CreatePrimitives.h>
using nanovdb::tools::createFogVolumeSphere;
#else
#include <nanovdb/util/Primitives.h>
using nanovdb::createFogVolumeSphere;
#endif

std::vector<uint8_t> nanovdb_ball(float radius, float voxel_size) {
  const auto ball = createFogVolumeSphere<float>(radius, /*center*/ {0, 0, 0}, voxel_size);
  const auto* const bytes = static_cast<const uint8_t*>(ball.data());
  return {bytes, bytes + ball.buffer().size()};
}
