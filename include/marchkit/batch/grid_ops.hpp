#pragma once

// Grids from grids, and to and from other libraries' layouts. The grids of one call must have the same shape.

#include "../ray/foreign_grids.hpp"
#include "detail/grid/brick_operations.hpp"
#include "detail/grid/level_pooler.hpp"
#include "detail/grid/morton_exporter.hpp"
#include "grid.hpp"

namespace marchkit {

/// output = a AND b. The output may be either input.
template <class Executor>
status intersect_grids(const Executor& executor, const grid_view& a, const grid_view& b,
                       const mutable_grid_view& output) {
  return detail::combine_grids(executor, a, b, true, output);
}

/// output = a OR b. The output may be either input.
template <class Executor>
status unite_grids(const Executor& executor, const grid_view& a, const grid_view& b,
                   const mutable_grid_view& output) {
  return detail::combine_grids(executor, a, b, false, output);
}

/// Occupies each cell that is within `radius` cells, on every axis, of an occupied cell of its own level.
/// The radius is from 0, which copies, to 4; repeat the call for more. The grids must not overlap.
template <class Executor>
status dilate_grid(const Executor& executor, const grid_view& source, int radius,
                   const mutable_grid_view& output) {
  MARCHKIT_TRY(detail::check_source(executor, "source", source, output, false));
  if (radius < 0 || radius > 4) return detail::invalid("radius", "must be between 0 and 4");
  const grid_shape& shape = output.shape();
  const detail::word_array bricks = detail::grid_storage(shape).bricks;
  MARCHKIT_TRY(executor.for_each(bricks.words(shape.levels),
                                 detail::brick_dilator{bricks, shape.resolution, source.words().data(),
                                                       output.mutable_words().data(), radius}));
  return detail::rebuild_index(executor, output);
}

/// Pools a cascade upward, for a reader that may look a point up in a coarser level than the finest:
///
///   output[0] = source[0]
///   output[l] = source[l] OR the cells that share some volume with an occupied cell of output[l - 1]
///
/// Where the resolution is a multiple of 4, that ORs each 2x2x2 cells into one cell of the next level's
/// middle, which the finer level hides from marching. Any resolution is allowed, and one level is copied. The
/// output may be the source.
template <class Executor>
status pool_grid_levels(const Executor& executor, const grid_view& source, const mutable_grid_view& output) {
  return detail::pool_levels(executor, source, output);
}

/// Copies a bool_grid_view, a morton_grid_view or any grid with geometry() and occupied(grid_cell). The
/// grids must not overlap.
template <class Executor, class Grid>
status import_grid(const Executor& executor, const Grid& source, const mutable_grid_view& output) {
  auto scene = detail::readable_grid(source);
  static_assert(detail::has_geometry<decltype(scene)>,
                "marchkit: a grid without geometry() has no cells to import, so use build_grid_where().");
  detail::arguments check(executor);
  detail::check_grid(check, scene);
  check.also(detail::check_grid(executor, output));
  check.require(detail::same_cells(scene.geometry().shape(), output.shape()), "source",
                "must have the output's shape");
  MARCHKIT_TRY(check.result());
  return detail::pack_grid(executor, detail::cells_of<decltype(scene)>{scene}, output);
}

/// To the bitfield that a morton_grid_view of the grid's shape reads. Cell (x, y, z) of level l is bit n % 8
/// of byte n / 8, where n = l * cells_per_level() + the bits of x, y and z interleaved, x lowest.
///
/// The resolution must be one power of two on every axis. `bits` has at least (cells() + 7) / 8 bytes, at any
/// alignment, which must not overlap the grid. Spare bits of the last of them become 0, and later bytes are
/// left alone.
template <class Executor>
status export_morton_grid(const Executor& executor, const grid_view& grid, span<uint8_t> bits) {
  return detail::export_morton(executor, grid, bits);
}

}  // namespace marchkit
