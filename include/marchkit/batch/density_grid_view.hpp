#pragma once

/// @file
/// The state and the options of an occupancy grid that follows a field.

#include "grid.hpp"

namespace marchkit {

/// The whole state of a grid that follows a field, in the executor's memory. A `density_grid` owns one for
/// you.
///
/// The arrays have an element for each cell, in the order `[level][x][y][z]`, and must not overlap. Together
/// with the cells from `export_grid()`, they are a checkpoint.
struct density_grid_view {
  /// Which cells are occupied.
  mutable_grid_view grid;
  /// [cells] Each cell's opacity per step, which is never negative or NaN. After editing them, call
  /// `threshold_grid()`, in grid_update.hpp.
  span<float> values;
  /// [cells] Optional. A cell whose mark is not 0 is never visited, never occupied and left out of the mean.
  span<uint8_t> invisible;
  /// How many updates there have been. It ends the warm-up and names the random draws. It is required.
  uint64_t* updates = nullptr;
  /// The mean value at the last update, which suits `visibility_options::alpha_threshold_cap`. It is
  /// required.
  float* mean = nullptr;

  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(density_grid_view)
  /// Returns the occupied cells, which makes this usable wherever a grid is read.
  MARCHKIT_INLINE grid_view view() const { return grid; }
};

/// The options of `update_grid()` and of the other calls in grid_update.hpp.
struct grid_update_options {
  /// A visit multiplies the cell's old value by this, which is from 0 to 1.
  float decay = 0.95f;
  /// A cell is occupied if `value > threshold`, or if `value > 0` and `value >= mean`.
  float threshold = 0.01f;
  /// Multiplies the field's results. Set it to the marching step for a field that gives densities.
  float scale = 1.0f;
  /// The training steps from one update to the next; at least 1.
  int interval = 16;
  /// Update `u`, counted from 0, visits every cell while `u * interval < warmup_steps`.
  int warmup_steps = 256;
  /// Together with the count of updates, it names every random draw.
  uint64_t seed = 0;
};

/// Returns success, or a status that names the first option which is out of range.
inline status validate(const grid_update_options& options) {
  using detail::invalid, detail::is_finite;
  if (!is_finite(options.decay) || options.decay < 0.0f || options.decay > 1.0f)
    return invalid("options.decay", "must be between 0 and 1");
  if (detail::is_nan(options.threshold)) return invalid("options.threshold", "is NaN");
  if (!is_finite(options.scale) || options.scale <= 0.0f)
    return invalid("options.scale", "must be positive and finite");
  if (options.interval < 1) return invalid("options.interval", "must be at least 1");
  if (options.warmup_steps < 0) return invalid("options.warmup_steps", "must not be negative");
  return {};
}

/// Returns whether to update before a training step, counted from 0: whether `step` is a multiple of
/// `options.interval`. An interval below 1 is always due, so that the update refuses it.
inline bool grid_update_due(int64_t step, const grid_update_options& options = {}) {
  return options.interval < 1 || step % options.interval == 0;
}

}  // namespace marchkit
