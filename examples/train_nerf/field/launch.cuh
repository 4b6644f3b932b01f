// Launching the field's kernels.
#pragma once

#include <algorithm>

#include <marchkit/exec/gpu.cuh>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

constexpr unsigned whole_warp = 0xffffffffU;

inline void check_cuda(cudaError_t error) {
  if (error != cudaSuccess) throw std::runtime_error(std::string("CUDA: ") + cudaGetErrorString(error));
}

/// Enough blocks for `samples`, but no more than the GPU holds at once. Kernels loop up to the live count,
/// so spare capacity costs nothing.
inline unsigned resident_blocks(int32_t samples, int samples_per_block, int blocks_per_multiprocessor) {
  int device = 0, multiprocessors = 0;
  check_cuda(cudaGetDevice(&device));
  check_cuda(cudaDeviceGetAttribute(&multiprocessors, cudaDevAttrMultiProcessorCount, device));
  return std::clamp((samples - 1) / samples_per_block + 1, 1, multiprocessors * blocks_per_multiprocessor);
}

/// The arguments must have exactly the kernel's parameter types.
template <class... Arguments>
void launch(const marchkit::gpu& ex, void (*kernel)(Arguments...), dim3 blocks, unsigned threads,
            Arguments... arguments) {
  void* addresses[] = {static_cast<void*>(&arguments)...};
  check_cuda(
      cudaLaunchKernel(reinterpret_cast<const void*>(kernel), blocks, threads, addresses, 0, ex.stream()));
}

}  // namespace nerf
