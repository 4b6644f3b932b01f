#pragma once

/// @file
/// Grids from other grids, and to and from other libraries' layouts.

#include "../ray/foreign_grids.hpp"
#include "detail/grid/brick_operations.hpp"
#include "detail/grid/level_pooler.hpp"
#include "detail/grid/morton_exporter.hpp"
#include "grid.hpp"

namespace marchkit {

/// Occupies the cells that are occupied in both of two grids: `output = a AND b`.
///
/// @param a A grid of the output's shape.
/// @param b Another.
/// @param output The grid to set. It may be either input, but must not overlap one otherwise.
///
/// It needs no scratch.
template <class Executor>
status intersect_grids(const Executor& executor, const grid_view& a, const grid_view& b,
                       const mutable_grid_view& output) {
  return detail::combine_grids(executor, a, b, true, output);
}

/// Occupies the cells that are occupied in either of two grids: `output = a OR b`.
///
/// @param a A grid of the output's shape.
/// @param b Another.
/// @param output The grid to set. It may be either input, but must not overlap one otherwise.
///
/// It needs no scratch.
template <class Executor>
status unite_grids(const Executor& executor, const grid_view& a, const grid_view& b,
                   const mutable_grid_view& output) {
  return detail::combine_grids(executor, a, b, false, output);
}

/// Occupies each cell that is within `radius` cells, on every axis, of an occupied cell of its own level.
///
/// @param source A grid of the output's shape.
/// @param radius From 0, which copies, to 4. Repeat the call for more.
/// @param output The grid to set. It must not overlap the source.
///
/// It needs no scratch.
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

/// Pools a cascade upward, for a reader that may look a point up in a coarser level than the finest.
///
///     output[0] = source[0]
///     output[l] = source[l] OR the cells that share some volume with an occupied cell of output[l - 1]
///
/// Where the resolution is a multiple of 4, that ORs each 2x2x2 cells into one cell of the next level's
/// middle, which the finer level hides from marching.
///
/// @param source A grid of the output's shape, with any resolution. A grid of one level is copied.
/// @param output The grid to set. It may be the source, but must not overlap it otherwise.
///
/// It needs no scratch.
template <class Executor>
status pool_grid_levels(const Executor& executor, const grid_view& source, const mutable_grid_view& output) {
  return detail::pool_levels(executor, source, output);
}

/// Copies another kind of grid into a packed one, which can skip empty space.
///
/// @param source A `bool_grid_view`, a `morton_grid_view`, or any grid with the members `geometry()` and
///   `occupied(grid_cell)`. It has the output's shape.
/// @param output The grid to set. It must not overlap the source.
///
/// It needs no scratch.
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

/// Writes a grid as the bitfield that a `morton_grid_view` of its shape reads.
///
/// Cell `(x, y, z)` of level `l` is bit `n % 8` of byte `n / 8`. Here `n` is `l * cells_per_level()`, plus
/// the bits of `x`, `y` and `z` interleaved with `x` lowest.
///
/// @param grid The grid to read. Its resolution must be the same power of two on every axis.
/// @param bits [(cells + 7) / 8] Receives the bytes, at any alignment. Spare bits of the last one become 0.
///   The array may be longer, and its later bytes are left alone.
///
/// It needs no scratch. The bytes must not overlap the grid.
template <class Executor>
status export_morton_grid(const Executor& executor, const grid_view& grid, span<uint8_t> bits) {
  return detail::export_morton(executor, grid, bits);
}

}  // namespace marchkit
