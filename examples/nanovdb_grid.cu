// A grid of your own: marches the active voxels of a NanoVDB tree where it lies, and checks the result.

#include <cmath>
#include <cstdio>

#include <nanovdb/NanoVDB.h>
#include <marchkit/batch/march.hpp>
#include <marchkit/host/sample_buffer.hpp>
#include <marchkit/host/workspace.hpp>

#include "examples/common/device.hpp"
#include "examples/nanovdb_ball.hpp"

using namespace marchkit;

/// All that a grid needs: occupied() and bounds().
struct active_voxels {
  const nanovdb::FloatGrid* grid;  // In the executor's memory.
  box region;

  MARCHKIT_HOST_DEVICE box bounds() const { return region; }
  MARCHKIT_HOST_DEVICE bool occupied(vec3 p) const {
    return region.contains(p) && grid->tree().isActive(voxel_at(p));
  }

  /// NanoVDB centres voxels on whole coordinates.
  MARCHKIT_HOST_DEVICE nanovdb::Coord voxel_at(vec3 p) const {
    return nanovdb::Coord::Floor(grid->worldToIndexF(nanovdb::Vec3f(p.x, p.y, p.z)) + nanovdb::Vec3f(0.5f));
  }
};

/// The same, faster: the marcher passes over 32 steps at a time where the tree has no leaf or active tile.
struct skipping_voxels : active_voxels {
  MARCHKIT_HOST_DEVICE bool may_be_occupied(vec3 a, vec3 b) const {
    constexpr int leaf = 8;
    nanovdb::Coord lo = voxel_at(a), hi = lo;
    lo.minComponent(voxel_at(b));
    hi.maxComponent(voxel_at(b));
    // One voxel more, for rounding. Saying true is always safe, so long stretches are not searched.
    lo = lo.offsetBy(-1) & ~(leaf - 1);
    hi = hi.offsetBy(1);
    if (hi[0] - lo[0] + hi[1] - lo[1] + hi[2] - lo[2] > 12 * leaf) return true;
    for (int x = lo[0]; x <= hi[0]; x += leaf) {
      for (int y = lo[1]; y <= hi[1]; y += leaf) {
        for (int z = lo[2]; z <= hi[2]; z += leaf) {
          const nanovdb::Coord corner(x, y, z);
          if (grid->tree().root().probeLeaf(corner) != nullptr || grid->tree().isActive(corner)) return true;
        }
      }
    }
    return false;
  }
};

constexpr int ray_count = 256;
constexpr float radius = 0.6f, voxel_size = 0.02f, step = 0.005f;

/// How far ray i passes from the ball's centre.
float miss_distance(int i) { return static_cast<float>(i) / ray_count; }

/// A voxel is active if its centre is in the ball, so the surface is within a voxel of the ball's.
bool chords_are_right(const std::vector<int32_t>& offsets) {
  bool right = true;
  for (size_t i = 0; i < ray_count; ++i) {
    const float miss = miss_distance(static_cast<int>(i));
    const auto chord = [miss](float r) { return 2.0f * std::sqrt(std::fmax(r * r - miss * miss, 0.0f)); };
    const float marched = step * static_cast<float>(offsets[i + 1] - offsets[i]);
    right = right && marched >= chord(radius - voxel_size) && marched <= chord(radius + voxel_size);
  }
  return right;
}

int main() try {
  const std::vector<uint8_t> ball = nanovdb_ball(radius, voxel_size);
  std::vector<vec3> starts(ray_count);
  for (int i = 0; i < ray_count; ++i)
    starts[static_cast<size_t>(i)] = vec3(0.8f, -0.6f, 0.0f) * miss_distance(i) - vec3(0.72f, 0.96f, 1.6f);

  return common::on_device("", [&](auto executor) {
    // A NanoVDB grid is one block of bytes without pointers, so a plain copy moves it.
    const buffer bytes(executor, ball);
    const active_voxels plain{reinterpret_cast<const nanovdb::FloatGrid*>(bytes.data()), {vec3(-1), vec3(1)}};

    const buffer origins(executor, starts);
    const buffer directions(executor, std::vector<vec3>(ray_count, {0.36f, 0.48f, 0.8f}));
    ray_batch rays;
    rays.origins = origins;
    rays.directions = directions;
    march_options options;
    options.step = step;
    workspace scratch(executor);
    sample_buffer every_step(executor), skipping(executor);
    march_to_fit(executor, rays, plain, options, every_step, scratch);
    march_to_fit(executor, rays, skipping_voxels{plain}, options, skipping, scratch);

    const bool right = chords_are_right(skipping.offsets().to_host());
    const bool same = skipping.t_starts().to_host() == every_step.t_starts().to_host();
    std::printf("%d samples; the chords through the ball are %s; skipping changes %s\n",
                skipping.report().samples, right ? "right" : "WRONG", same ? "nothing" : "THE SAMPLES");
    return right && same ? 0 : 1;
  });
} catch (const std::exception& problem) {
  return common::report_failure("nanovdb_grid", problem);
}
