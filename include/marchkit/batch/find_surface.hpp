#pragma once

// The surfaces of a field for whole arrays, with exactly the results of ray/find_surface.hpp. A masked ray
// misses. Neither call needs scratch.

#include "detail/march/marching_task.hpp"
#include "detail/tracing/surface_search.hpp"

namespace marchkit {

/// A row for each ray, as in surface_hit. Each is optional, and `t` may be the rays' own t_min or t_max.
struct surface_outputs {
  view<float> t = {};
  view<int32_t> evaluations = {};
  view<ray_end> ending = {};
};

/// Where a field first crosses a level on each ray, by marching and then bisection. `grid` is any that can be
/// marched, and the field a functor from a vec3, and optionally the ray's index, to a float.
template <class Executor, class Grid, class Field>
status find_surface(const Executor& executor, const ray_batch& rays, const Grid& grid, const Field& field,
                    const surface_options& options, const surface_outputs& output) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_marching(check, rays, scene, options.march);
  return detail::search_surfaces(
      executor, check,
      detail::surface_search<decltype(scene), Field, surface_options, surface_outputs>{rays, scene, field,
                                                                                       options, output});
}

/// Where each ray meets the zero of a signed distance, by sphere tracing. `grid` is one for cell mode, or
/// no_grid.
template <class Executor, class Grid, class Field>
status sphere_trace(const Executor& executor, const ray_batch& rays, const Grid& grid, const Field& distance,
                    const sphere_trace_options& options, const surface_outputs& output) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  if constexpr (detail::is_same<Grid, no_grid>) {
    detail::check_grid(check.rays(rays), scene);
  } else {
    detail::check_cell_walk(check, rays, scene);
  }
  return detail::search_surfaces(
      executor, check,
      detail::surface_search<decltype(scene), Field, sphere_trace_options, surface_outputs>{
          rays, scene, distance, options, output});
}

}  // namespace marchkit
