#pragma once

#include "../ray/march_cells.hpp"
#include "detail/march/ranges.hpp"

namespace marchkit {

/// For each ray; both are infinite if it meets nothing. Each is optional.
struct range_outputs {
  view<float> t_first = {}, t_last = {};
};

/// Where each ray enters its first occupied cell and leaves its last, within [t_min, t_max]: the ends of
/// march_ray_cells(), with the same grids. The outputs may be the rays' own t_min and t_max.
template <class Executor, class Grid>
status occupied_range(const Executor& executor, const ray_batch& rays, const Grid& grid,
                      const range_outputs& output) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_grid(check.rays(rays), scene, rays.size());
  check.require(!detail::is_visibly_unbounded(scene), "grid",
                "is contracted, so the call needs march_options");
  return detail::write_ranges(executor, check, rays.size(), detail::cell_range<decltype(scene)>{rays, scene},
                              output);
}

/// For any grid: the start of each ray's first sample in march_ray() and the end of its last, whatever
/// max_samples_per_ray is.
template <class Executor, class Grid>
status occupied_range(const Executor& executor, const ray_batch& rays, const Grid& grid,
                      const march_options& options, const range_outputs& output) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_marching(check, rays, scene, options);
  MARCHKIT_TRY(check.result());
  return detail::write_ranges(executor, check, rays.size(),
                              detail::sample_range<decltype(scene)>{{rays, scene, options}}, output);
}

}  // namespace marchkit
