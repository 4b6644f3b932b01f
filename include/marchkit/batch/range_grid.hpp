#pragma once

// A range grid is built once for a volume. Occupancy for any window of values, and majorants, then come from
// it without reading the volume again.

#include "detail/volume/range_finder.hpp"
#include "grid.hpp"

namespace marchkit {

/// Gives each cell the least and greatest value that volume.trilinear() can have in it, widened for rounding.
/// Beside a NaN, the other voxels count with their own values, and a cell of NaN alone holds no value. The
/// cells need not line up with the voxels. Where they do, they bound nearest sampling too. For one of several
/// channels, pass volume.channel(c).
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

/// Makes the cells occupied whose ranges overlap the window, so no point with a value in it is ever skipped.
/// The grid has the shape of the range grid.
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
