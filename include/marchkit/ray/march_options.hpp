#pragma once

#include "../core/limits.hpp"
#include "../core/math.hpp"
#include "../core/random.hpp"
#include "../core/status.hpp"

namespace marchkit {

/// Edges lie at t[0] = t_min + jitter * step and t[k+1] = t[k] + min(max(step, cone_angle * t[k]), max_step).
/// [t[k], t[k+1]] is a sample if its midpoint is below t_max and in an occupied cell.
struct march_options {
  float step = 0.0f;  ///< Must be set.
  float cone_angle = 0.0f;
  float max_step = infinity;
  /// Raises t_min to where the ray enters the grid, as nerfacc 0.3 does. Not for unbounded grids.
  bool start_at_box = false;
  /// Keeps only each ray's first samples.
  int max_samples_per_ray = limits::steps_per_ray;
  /// Shifts each ray's edges by random.uniform(ray) steps.
  bool jitter = false;
  random_stream random = {};
};

MARCHKIT_INLINE status validate(const march_options& options) {
  using detail::invalid, detail::is_finite, detail::is_nan;
  if (!is_finite(options.step) || !(options.step > 0.0f))
    return invalid("options.step", "must be positive and finite");
  if (is_nan(options.cone_angle) || options.cone_angle < 0.0f || options.cone_angle > limits::cone_angle) {
    return invalid("options.cone_angle", "must be between 0 and 16");
  }
  if (is_nan(options.max_step) || options.max_step < options.step) {
    return invalid("options.max_step", "must be at least options.step");
  }
  if (options.max_samples_per_ray < 0) return invalid("options.max_samples_per_ray", "must not be negative");
  return {};
}

}  // namespace marchkit
