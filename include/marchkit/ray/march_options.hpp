#pragma once

/// @file
/// The rule that says where the samples of a march lie.

#include "../core/limits.hpp"
#include "../core/math.hpp"
#include "../core/random.hpp"
#include "../core/status.hpp"

namespace marchkit {

/// Says where a march puts its samples. Each ray is cut into steps, whose edges are
///
///     t[0]     = t_min + shift * step
///     t[k + 1] = t[k] + min(max(step, cone_angle * t[k]), max_step)
///
/// `shift` is 0 unless `jitter` is set. The step from `t[k]` to `t[k + 1]` is a sample if its midpoint is
/// below the ray's `t_max` and in an occupied cell. So a grid only leaves steps out, and never moves one.
struct march_options {
  /// The length of the shortest step, in units of t. You must set it, to a positive and finite value.
  float step = 0.0f;
  /// Makes steps grow with distance, to this share of t. It is from 0, for even steps, to
  /// `limits::cone_angle`.
  float cone_angle = 0.0f;
  /// The length at which steps stop growing. It must be at least `step`.
  float max_step = infinity;
  /// Raises `t_min` to where the ray enters the grid, as nerfacc 0.3 does. The grid must be bounded and not
  /// contracted.
  bool start_at_box = false;
  /// Keeps only this many of each ray's samples, the nearest ones.
  int max_samples_per_ray = limits::steps_per_ray;
  /// Shifts each ray's edges by a random part of a step, `random.uniform(ray)`, as training wants.
  bool jitter = false;
  /// The draws for `jitter`. Change its counter to get other shifts.
  random_stream random = {};
};

/// Checks that `step`, `cone_angle` and `max_step` are in their ranges, and that `max_samples_per_ray` is not
/// negative.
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
