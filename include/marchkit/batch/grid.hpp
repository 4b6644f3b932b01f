#pragma once

/// @file
/// Building, querying and exporting occupancy grids.
///
/// Arrays of cells are in the interchange layout: `[level][x][y][z]`, with z fastest. A valid grid has at
/// least one cell.

#include "detail/grid/brick_packer.hpp"
#include "detail/grid/grid_arguments.hpp"
#include "detail/grid/grid_queries.hpp"

namespace marchkit {

/// What a call makes of the cells that it sets.
enum class occupancy {
  empty,  ///< Not occupied, so marching skips them.
  full,   ///< Occupied.
};

/// What a build prepares besides the cells. No result of any call depends on it.
struct grid_build_options {
  /// Whether to build the map by which `march_ray()`, the cell walks and `render()`, in batch/render.hpp,
  /// jump over empty space. `march()`, in batch/march.hpp, does not read it, so a grid that is built for
  /// just one march is ready sooner without.
  bool distance_map = true;
};

/// Makes every cell of a grid empty or full. It needs no scratch.
///
/// @param state What the cells become.
/// @param grid The grid to fill.
template <class Executor>
status fill_grid(const Executor& executor, occupancy state, const mutable_grid_view& grid) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  return detail::pack_grid(executor, detail::constant_cells{state == occupancy::full}, grid);
}

/// Sets a grid from one bool for each cell.
///
/// @param cells [cells] Not 0 where the cell is occupied, in the order `[level][x][y][z]` with z fastest.
/// @param grid The grid to set. All of its cells are replaced.
/// @param options What to prepare besides the cells.
///
/// It needs no scratch. The array must not overlap the grid.
template <class Executor>
status build_grid(const Executor& executor, view_argument<const uint8_t> cells, const mutable_grid_view& grid,
                  const grid_build_options& options = {}) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  MARCHKIT_TRY(detail::arguments(executor).exactly("cells", cells, grid.shape().cells()).result());
  if (detail::aligned_bools::suit(cells, grid.shape()))
    return detail::pack_grid(executor, detail::aligned_bools{cells.base()}, grid, options.distance_map);
  return detail::pack_grid(executor, detail::cells_above<uint8_t>{cells, 0}, grid, options.distance_map);
}

/// Sets a grid from one value for each cell, which is occupied where `value > threshold`.
///
/// @param values [cells] The values, as float, half or bfloat16, in the order `[level][x][y][z]` with z
///   fastest. A NaN gives an empty cell.
/// @param threshold The greatest value of an empty cell. It must not be NaN.
/// @param grid The grid to set. All of its cells are replaced.
/// @param options What to prepare besides the cells.
///
/// It needs no scratch. The array must not overlap the grid.
template <class Executor, class Values>
status build_grid(const Executor& executor, const Values& values, float threshold,
                  const mutable_grid_view& grid, const grid_build_options& options = {}) {
  using stored = detail::stored_in<const Values>;
  static_assert(detail::is_real_storage<stored>, "marchkit: values must be float, half or bfloat16.");
  const view<const stored> cells = values;
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  detail::arguments check(executor);
  check.exactly("values", cells, grid.shape().cells())
      .require(!detail::is_nan(threshold), "threshold", "is NaN");
  MARCHKIT_TRY(check.result());
  return detail::pack_grid(executor, detail::cells_above<stored>{cells, threshold}, grid,
                           options.distance_map);
}

/// Sets a grid from a predicate, which says whether each cell is occupied.
///
/// @param predicate A functor `bool predicate(grid_cell)`, or `bool predicate(vec3)` for the cell's centre.
///   With the second, a cell whose centre is outside a contraction's image is empty.
/// @param grid The grid to set. All of its cells are replaced.
/// @param options What to prepare besides the cells.
///
/// It needs no scratch. The predicate must not read this grid.
template <class Executor, class Predicate>
status build_grid_where(const Executor& executor, const Predicate& predicate, const mutable_grid_view& grid,
                        const grid_build_options& options = {}) {
  constexpr bool takes_cells = detail::is_callable_as<bool, Predicate, grid_cell>;
  static_assert(
      takes_cells || detail::is_callable_as<bool, Predicate, vec3>,
      "marchkit: a predicate must have bool operator()(vec3) const or bool operator()(grid_cell) const.");
  detail::require_functor<Executor, Predicate, detail::conditional<takes_cells, grid_cell, vec3>>();
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  return detail::pack_grid(executor, detail::cells_where<Predicate>{grid.geometry(), predicate}, grid,
                           options.distance_map);
}

/// Writes one bool for each cell of a grid. This is the form to store, and `build_grid()` reads it back.
///
/// @param grid The grid to read.
/// @param cells [cells] Receives the bools, in the order `[level][x][y][z]` with z fastest.
///
/// It needs no scratch. The array must not overlap the grid.
template <class Executor>
status export_grid(const Executor& executor, const grid_view& grid, view_argument<uint8_t> cells) {
  MARCHKIT_TRY(detail::check_grid(executor, grid));
  MARCHKIT_TRY(detail::arguments(executor).exactly("cells", cells, grid.shape().cells()).result());
  return executor.for_each(cells.rows(), detail::cell_exporter{grid, cells});
}

/// Looks points up in a grid: `occupied[i] = grid.occupied(points[i])`.
///
/// @param grid One grid of any kind, or its owner.
/// @param points [points, 3] The places to look up. One outside the grid is not occupied.
/// @param occupied [points] Receives one bool for each.
///
/// It needs no scratch. The output must not overlap an input. With no points, nothing is written.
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

/// Finds the cell that holds each point. Its index serves any array with a value for each cell, in the order
/// `[level][x][y][z]` with z fastest.
///
/// @param shape Where the cells lie.
/// @param points [points, 3] The places to look up.
/// @param cells [points] Receives each cell's index, or -1 for a point that no cell holds.
///
/// It needs no scratch. The arrays must not overlap. With no points, nothing is written.
template <class Executor>
status locate_points(const Executor& executor, const grid_shape& shape, view_argument<const float, 3> points,
                     view_argument<int32_t> cells) {
  detail::arguments check(executor);
  check.also(validate(shape)).exactly("points", points, points.rows()).exactly("cells", cells, points.rows());
  MARCHKIT_TRY(check.result());
  return executor.for_each(points.rows(), detail::point_locator{shape, points, cells});
}

}  // namespace marchkit
