#pragma once

#include "grid.hpp"

namespace marchkit {

/// The whole state of a grid that follows a field, in the executor's memory. The arrays have an element for
/// each cell in the interchange layout, and must not overlap. Together with export_grid()'s cells they are a
/// checkpoint.
struct density_grid_view {
  mutable_grid_view grid;
  /// Opacity per step, never negative or NaN. After editing them, call threshold_grid(), in grid_update.hpp.
  span<float> values;
  /// Optional. A cell with a non-zero mark is never visited, never occupied and left out of the mean.
  span<uint8_t> invisible;
  /// How many updates there have been. It ends the warm-up and names the random draws.
  uint64_t* updates = nullptr;
  /// The mean value at the last update, which suits visibility_options::alpha_threshold_cap.
  float* mean = nullptr;

  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(density_grid_view)
  /// Makes this usable wherever a grid is read.
  MARCHKIT_INLINE grid_view view() const { return grid; }
};

struct grid_update_options {
  float decay = 0.95f;
  /// A cell is occupied if value > threshold, or if value > 0 and value >= mean.
  float threshold = 0.01f;
  /// Multiplies the field's results. Set it to the marching step for a field that gives densities.
  float scale = 1.0f;
  /// Training steps from one update to the next.
  int interval = 16;
  /// Update u visits every cell while u * interval < warmup_steps.
  int warmup_steps = 256;
  uint64_t seed = 0;
};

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

/// Whether to update before a training step, counted from 0. An interval below 1 is always due, so that the
/// update refuses it.
inline bool grid_update_due(int64_t step, const grid_update_options& options = {}) {
  return options.interval < 1 || step % options.interval == 0;
}

}  // namespace marchkit
