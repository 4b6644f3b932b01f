#pragma once

/// @file
/// Removes the cells that no camera sees from a grid that follows a field.

#include "density_grid_view.hpp"
#include "detail/grid/cell_marker.hpp"

namespace marchkit {

/// When a camera counts as seeing a cell.
enum class sight_rule {
  any_part,   ///< If it sees any part. Cells just outside its view may count as seen, never the reverse.
  one_point,  ///< If it sees the point at `index / (resolution - 1)` of the level, as in nerfacc.
};

/// The options of `mark_invisible_cells()`.
struct invisible_cell_options {
  /// A cell that a camera sees nearer than this is marked. It is a depth along the camera's axis or, for a
  /// fisheye, a distance. It must be finite and not negative.
  float near_plane = 0.0f;
  /// When a camera counts as seeing a cell.
  sight_rule rule = sight_rule::any_part;
};

/// Returns the bytes of scratch that `mark_invisible_cells()` needs for this many cameras.
constexpr int64_t invisible_cell_scratch_bytes(int64_t cameras) {
  return detail::scratch_arena::bytes_for<detail::camera_sight>(cameras);
}

/// Marks the cells that no camera sees, or that one sees nearer than the near plane, and empties them. It
/// replaces all earlier marks, and leaves the values and the mean to the next update.
///
/// @param cameras [cameras] The cameras, in the executor's memory. They must be valid, which is not checked.
/// @param options The near plane, and what counts as seeing a cell.
/// @param state The grid, which changes in place. It must have an `invisible` array.
///
/// The scratch is `invisible_cell_scratch_bytes(cameras.size())`. The cameras must not overlap the state. A
/// call with no cameras is refused.
template <class Executor>
status mark_invisible_cells(const Executor& executor, span<const camera> cameras,
                            const invisible_cell_options& options, const density_grid_view& state,
                            const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  const bool any_part = options.rule == sight_rule::any_part;
  detail::arguments check(executor);
  detail::scratch_arena arena;
  check.at_least("cameras", cameras, 1).exactly("state.invisible", state.invisible, state.values.size());
  check.require(detail::is_finite(options.near_plane) && options.near_plane >= 0.0f, "options.near_plane",
                "must be finite and not negative");
  check.require(any_part || options.rule == sight_rule::one_point, "options.rule",
                "must be any_part or one_point");
  MARCHKIT_TRY(check.scratch(scratch, invisible_cell_scratch_bytes(cameras.size()), arena).result());
  auto* const sights = arena.take<detail::camera_sight>(cameras.size());
  if (any_part)
    MARCHKIT_TRY(executor.for_each_group(cameras.size(), detail::sight_finder{{}, cameras.data(), sights}));
  const detail::cell_marker marker{{},       state.grid.geometry(), cameras, sights, options.near_plane,
                                   any_part, state.invisible.data()};
  MARCHKIT_TRY(
      executor.for_each_group(detail::divide_up<int64_t>(state.values.size(), Executor::group_size), marker));
  return detail::pack_grid(executor, detail::unmarked_cells{state.grid, state.invisible.data()}, state.grid);
}

}  // namespace marchkit
