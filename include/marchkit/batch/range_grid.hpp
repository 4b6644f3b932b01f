#pragma once

/// @file
/// Builds the range grid of a volume. Occupancy for any window of values, and majorants, then come from it
/// without reading the volume again.

#include "detail/volume/range_finder.hpp"
#include "grid.hpp"

namespace marchkit {

/// Gives each cell the least and the greatest value that `volume.trilinear()` can have in it, widened for
/// rounding. Beside a NaN, the other voxels count with their own values, and a cell of NaN alone holds no
/// value.
///
/// @param volume A volume of one channel. For one of several, pass `volume.channel(c)`.
/// @param ranges [cells] The range grid to fill, with one level and no contraction. Its cells need not line
///   up with the voxels. Where they do, they bound nearest sampling too.
///
/// It needs no scratch. The ranges must not overlap the volume.
template <class Executor, class T>
status build_range_grid(const Executor& executor, const volume_view<T>& volume,
                        const range_grid_view& ranges) {
  detail::arguments check(executor);
  detail::check_volume(check, volume);
  detail::check_range_grid(check, ranges);
  MARCHKIT_TRY(check.result());
  return executor.for_each_group(ranges.cells.size(), detail::range_finder<detail::readable_volume<T, 1>>{
                                                          {}, volume, ranges.shape, ranges.cells.data()});
}

/// Occupies the cells whose ranges overlap a window of values, and empties the others. So a march never skips
/// a point whose value is in the window.
///
/// @param ranges [cells] A range grid from `build_range_grid()`.
/// @param window The values of interest, with both ends included. It must have `low <= high`.
/// @param grid The grid to set, which has the shape of the range grid.
///
/// It needs no scratch. The grid must not overlap the ranges.
template <class Executor>
status build_grid_in_window(const Executor& executor, const range_grid_view& ranges, value_range window,
                            const mutable_grid_view& grid) {
  detail::arguments check(executor);
  detail::check_range_grid(check, ranges);
  detail::check_grid(check, grid_view(grid));
  check.require(window.low <= window.high, "window", "must have low <= high, and no NaN")
      .require(detail::same_cells(ranges.shape, grid.shape()), "grid",
               "must have the shape of the range grid");
  MARCHKIT_TRY(check.result());
  return detail::pack_grid(executor, detail::cells_in_window{ranges.cells.data(), window}, grid);
}

}  // namespace marchkit
