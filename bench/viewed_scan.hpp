#pragma once

#include <marchkit/host/range_grid.hpp>

#include "bench/fields.hpp"
#include "bench/rows.hpp"

namespace bench {

/// The benchmark's volume with its range grid, and 1024 x 1024 rays through it.
template <class Executor>
struct viewed_scan {
  mk::buffer<float, Executor> voxels;
  mk::volume_view<const float> volume;
  mk::range_grid<Executor> ranges;
  mk::ray_buffer<Executor> rays;

  explicit viewed_scan(const context<Executor>& shared)
      : voxels(shared.executor, shared.volume.values),
        volume(shared.volume.layout, voxels),
        ranges(shared.executor, volume, 8),
        rays(shared.executor,
             orbiting_camera(static_cast<int>(std::ceil(1024 * std::sqrt(shared.scale))), 0.6f, 3.0f)) {}

  mk::ray ray(int64_t i) const { return {rays.origins.read(i), rays.directions.read(i)}; }
  int64_t bytes() const { return 28 * rays.size() + 4 * voxels.size(); }
};

}  // namespace bench
