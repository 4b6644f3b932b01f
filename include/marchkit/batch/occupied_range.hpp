#pragma once

/// @file
/// Finds the stretch of each ray that holds all of its occupied cells.

#include "../ray/march_cells.hpp"
#include "detail/march/ranges.hpp"

namespace marchkit {

/// Where `occupied_range()` writes. Each member is optional. Both are infinite for a ray that meets nothing.
struct range_outputs {
  view<float> t_first = {};  ///< [rays] Where the occupied stretch begins.
  view<float> t_last = {};   ///< [rays] Where it ends.
};

/// Finds where each ray enters its first occupied cell and leaves its last, within `[t_min, t_max]`. These
/// are the ends of the intervals of `march_ray_cells()`.
///
/// @param rays The batch of rays. One that is masked or not valid meets nothing.
/// @param grid A grid of `march_ray_cells()`, its owner, or a `grid_per_ray` of those. For a contracted grid,
///   use the overload with `march_options`.
/// @param output The arrays to fill, each of which is optional. A ray that meets nothing gets infinity in
///   both.
///
/// It needs no scratch. The outputs may be the rays' own `t_min` and `t_max`, and nothing else may overlap.
/// With no rays, nothing is written.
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

/// Finds the start of each ray's first sample in `march_ray()`, and the end of its last.
///
/// @param rays The batch of rays.
/// @param grid Any grid that can be marched, contracted ones included.
/// @param options The steps, as for a march. `max_samples_per_ray` does not limit the range.
/// @param output The arrays to fill, each of which is optional. A ray with no samples gets infinity in both.
///
/// It needs no scratch. The outputs may be the rays' own `t_min` and `t_max`, and nothing else may overlap.
/// With no rays, nothing is written.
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
