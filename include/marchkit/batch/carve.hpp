#pragma once

// Changes a grid where rays pass and where points lie, as lidar mapping does: carve a scan's rays empty, and
// then mark their ends full. Only the finest level that holds a place changes. Other cells stay as they were,
// so the grid must have been built or filled. Neither call needs scratch, and both give the same bits on
// every run.

#include "detail/grid/cell_assignment.hpp"
#include "grid.hpp"

namespace marchkit {

/// Makes every cell that a ray crosses within [t_min, t_max] empty or full, the one that it ends in included.
/// A ray that is masked or not valid changes nothing. A contracted grid is refused.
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

/// Makes the cell of each point empty or full. A point that is in no cell, such as a NaN, changes nothing.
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
