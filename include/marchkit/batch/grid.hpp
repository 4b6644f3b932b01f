#pragma once

// Building, querying and exporting occupancy grids. Arrays of cells are in the interchange layout:
// [level][x][y][z], with z fastest.

#include "detail/grid/brick_packer.hpp"
#include "detail/grid/grid_arguments.hpp"
#include "detail/grid/grid_queries.hpp"

namespace marchkit {

enum class occupancy { empty, full };

/// Makes every cell empty or full.
template <class Executor>
status fill_grid(const Executor& executor, occupancy state, const mutable_grid_view& grid) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  return detail::pack_grid(executor, detail::constant_cells{state == occupancy::full}, grid);
}

/// From one bool per cell.
template <class Executor>
status build_grid(const Executor& executor, view_argument<const uint8_t> cells,
                  const mutable_grid_view& grid) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  MARCHKIT_TRY(detail::arguments(executor).exactly("cells", cells, grid.shape().cells()).result());
  return detail::pack_grid(executor, detail::cells_above<uint8_t>{cells, 0}, grid);
}

/// From one float, half or bfloat16 per cell: occupied where value > threshold, so not where it is NaN.
template <class Executor, class Values>
status build_grid(const Executor& executor, const Values& values, float threshold,
                  const mutable_grid_view& grid) {
  using stored = detail::stored_in<const Values>;
  static_assert(detail::is_real_storage<stored>, "marchkit: values must be float, half or bfloat16.");
  const view<const stored> cells = values;
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  detail::arguments check(executor);
  check.exactly("values", cells, grid.shape().cells())
      .require(!detail::is_nan(threshold), "threshold", "is NaN");
  MARCHKIT_TRY(check.result());
  return detail::pack_grid(executor, detail::cells_above<stored>{cells, threshold}, grid);
}

/// From `bool predicate(grid_cell)`, or from `bool predicate(vec3)` at each cell's centre. A cell whose
/// centre is outside a contraction's image is then empty. The predicate must not read this grid.
template <class Executor, class Predicate>
status build_grid_where(const Executor& executor, const Predicate& predicate, const mutable_grid_view& grid) {
  constexpr bool takes_cells = detail::is_callable_as<bool, Predicate, grid_cell>;
  static_assert(
      takes_cells || detail::is_callable_as<bool, Predicate, vec3>,
      "marchkit: a predicate must have bool operator()(vec3) const or bool operator()(grid_cell) const.");
  detail::require_functor<Executor, Predicate, detail::conditional<takes_cells, grid_cell, vec3>>();
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  return detail::pack_grid(executor, detail::cells_where<Predicate>{grid.geometry(), predicate}, grid);
}

/// To one bool per cell. This is the form to store.
template <class Executor>
status export_grid(const Executor& executor, const grid_view& grid, view_argument<uint8_t> cells) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  MARCHKIT_TRY(detail::arguments(executor).exactly("cells", cells, grid.shape().cells()).result());
  return executor.for_each(cells.rows(), detail::cell_exporter{grid, cells});
}

/// occupied[i] = grid.occupied(points[i]).
template <class Executor, class Grid>
status query_grid(const Executor& executor, const Grid& grid, view_argument<const float, 3> points,
                  view_argument<uint8_t> occupied) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_grid(check, scene);
  MARCHKIT_TRY(
      check.exactly("points", points, points.rows()).exactly("occupied", occupied, points.rows()).result());
  return executor.for_each(points.rows(), detail::point_query<decltype(scene)>{scene, points, occupied});
}

/// cells[i] is the place in the interchange layout of the cell that holds points[i], or -1 if none does. It
/// indexes any array with a value for each cell.
template <class Executor>
status locate_points(const Executor& executor, const grid_shape& shape, view_argument<const float, 3> points,
                     view_argument<int32_t> cells) {
  detail::arguments check(executor);
  check.also(validate(shape)).exactly("points", points, points.rows()).exactly("cells", cells, points.rows());
  MARCHKIT_TRY(check.result());
  return executor.for_each(points.rows(), detail::point_locator{shape, points, cells});
}

}  // namespace marchkit
