#pragma once

/// @file
/// Changes a grid where rays pass and where points lie, as lidar mapping does: carve a scan's rays empty, and
/// then mark their ends full.

#include "detail/grid/cell_assignment.hpp"
#include "grid.hpp"

namespace marchkit {

/// Makes every cell that a ray crosses within `[t_min, t_max]` empty or full, including the one that it ends
/// in. In a cascade, only the finest level that holds a place changes. The result is the same on every run.
///
/// @param rays The batch of rays. One that is masked or not valid changes nothing.
/// @param state What the cells become.
/// @param grid The grid to change. Its other cells stay as they were, so it must have been built or filled. A
///   contracted grid is refused.
///
/// It needs no scratch. The rays' arrays must not overlap the grid. With no rays, no cell changes.
template <class Executor>
status carve_grid(const Executor& executor, const ray_batch& rays, occupancy state,
                  const mutable_grid_view& grid) {
  detail::arguments check(executor);
  detail::check_cell_walk(check, rays, grid_view(grid));
  MARCHKIT_TRY(check.result());
  MARCHKIT_TRY(executor.for_each(
      rays.size(), detail::ray_carver{rays, {grid.geometry()}, {grid, state == occupancy::full}}));
  return detail::rebuild_index(executor, grid);
}

/// Makes the cell of each point empty or full. In a cascade, only the finest level that holds the point
/// changes. The result is the same on every run.
///
/// @param points [points, 3] The places to mark. One that is in no cell, such as a NaN, changes nothing.
/// @param state What the cells become.
/// @param grid The grid to change, which may be contracted. Its other cells stay as they were, so it must
///   have been built or filled.
///
/// It needs no scratch. The points must not overlap the grid. With no points, no cell changes.
template <class Executor>
status mark_grid(const Executor& executor, view_argument<const float, 3> points, occupancy state,
                 const mutable_grid_view& grid) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  MARCHKIT_TRY(detail::arguments(executor).exactly("points", points, points.rows()).result());
  MARCHKIT_TRY(executor.for_each(
      points.rows(), detail::point_marker{points, grid.geometry(), {grid, state == occupancy::full}}));
  return detail::rebuild_index(executor, grid);
}

}  // namespace marchkit
