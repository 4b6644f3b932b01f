#pragma once

/// @file
/// Finds where rays first meet an occupied cell of a grid.

#include "../ray/march_cells.hpp"
#include "detail/march/hit_finder.hpp"

namespace marchkit {

/// Where `first_hit()` writes, with the members of `cell_hit`. Each member is optional.
struct first_hit_outputs {
  /// [rays] Where the ray enters the cell, or infinity for a miss.
  view<float> t = {};
  /// [rays] The cell's index in the interchange layout, or -1 for a miss.
  view<int32_t> cells = {};
  /// [rays] The face by which it enters: `2 * axis`, plus 1 for the upper face. It is -1 for a miss, and if
  /// the ray starts in the cell.
  view<int32_t> faces = {};
};

/// Finds where each ray enters its first occupied cell within `[t_min, t_max]`. The walk stops there.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param grid A grid of `march_ray_cells()`, its owner, or a `grid_per_ray` of those. A contracted grid is
///   refused.
/// @param output The arrays to fill, each of which is optional. A miss is (infinity, -1, -1).
///
/// It needs no scratch. `output.t` may be the rays' own `t_min` or `t_max`, and nothing else may overlap.
/// With no rays, nothing is written.
template <class Executor, class Grid>
status first_hit(const Executor& executor, const ray_batch& rays, const Grid& grid,
                 const first_hit_outputs& output) {
  auto scene = detail::readable_grid(grid);
  const int64_t n = rays.size();
  detail::arguments check(executor);
  detail::check_cell_walk(check, rays, scene);
  check.absent_or_exactly("output.t", output.t, n).absent_or_exactly("output.cells", output.cells, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.faces", output.faces, n).result());
  return detail::find_hits(executor, rays, scene, {output.t, output.cells, output.faces, {}});
}

/// Finds whether each ray crosses an occupied cell within `[t_min, t_max]`, as a shadow ray asks.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param grid Any grid that `first_hit()` takes.
/// @param is_hit [rays] Receives one bool for each ray.
///
/// It needs no scratch. `is_hit` may be the rays' own mask, and nothing else may overlap. With no rays,
/// nothing is written.
template <class Executor, class Grid>
status any_hit(const Executor& executor, const ray_batch& rays, const Grid& grid,
               view_argument<uint8_t> is_hit) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_cell_walk(check, rays, scene);
  MARCHKIT_TRY(check.exactly("is_hit", is_hit, rays.size()).result());
  return detail::find_hits(executor, rays, scene, {{}, {}, {}, is_hit});
}

}  // namespace marchkit
