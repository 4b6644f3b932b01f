#pragma once

/// @file
/// The surfaces of a field for whole arrays, with exactly the results of ray/find_surface.hpp.

#include "detail/march/marching_task.hpp"
#include "detail/tracing/surface_search.hpp"

namespace marchkit {

/// Where `find_surface()` and `sphere_trace()` write, with the members of `surface_hit`. Each member is
/// optional.
struct surface_outputs {
  view<float> t = {};              ///< [rays] Where the ray meets the surface, or infinity for a miss.
  view<int32_t> evaluations = {};  ///< [rays] How often the field was called.
  view<ray_end> ending = {};       ///< [rays] `ray_end::complete` if the result is sure, or else why not.
};

/// Finds where a field first crosses a level on each ray, by marching and then bisection. The results are
/// exactly those of the call for one ray.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param grid Any grid that can be marched, such as an `occupancy_grid` or `no_grid`.
/// @param field A functor from a `vec3`, and optionally the ray's index, to a float.
/// @param options The steps, the level, and when the bisection stops.
/// @param output The arrays to fill, each of which is optional.
///
/// It needs no scratch. `output.t` may be the rays' own `t_min` or `t_max`, and nothing else may overlap. A
/// ray with no samples misses. With no rays, nothing is written.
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

/// Finds where each ray meets the zero of a signed distance, by sphere tracing. The results are exactly those
/// of the call for one ray.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param grid A grid with cells, whose empty ones are jumped, or `no_grid`. A contracted grid is refused.
/// @param distance A functor from a `vec3`, and optionally the ray's index, to the signed distance. That is
///   positive outside, and in the world's units.
/// @param options The tolerance, the scale of a step, and the most steps.
/// @param output The arrays to fill, each of which is optional.
///
/// It needs no scratch. `output.t` may be the rays' own `t_min` or `t_max`, and nothing else may overlap. A
/// ray that crosses no occupied cell misses. With no rays, nothing is written.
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
