#pragma once

/// @file
/// Chooses how many rays the next training step takes, so that the number of samples stays near a target.

#include "../core/limits.hpp"
#include "../core/math.hpp"
#include "../core/status.hpp"

namespace marchkit {

/// How many samples a training step should have, and how many rays it may take to get them.
struct ray_budget {
  int64_t samples = 1 << 18;  ///< The target for one step. It must be positive.
  ///@{
  /// The fewest and the most rays of one step, with `0 < min_rays <= max_rays`.
  int32_t min_rays = 1, max_rays = 1 << 18;
  ///@}
  /// The share of the last ray count that is kept, in [0, 1). With 0, the count follows each step's samples
  /// at once.
  float smoothing = 0.5f;
};

/// Checks that each member of the budget is in its range.
MARCHKIT_INLINE status validate(const ray_budget& budget) {
  if (budget.samples <= 0) return detail::invalid("budget.samples", "must be positive");
  if (budget.min_rays <= 0) return detail::invalid("budget.min_rays", "must be positive");
  if (budget.max_rays < budget.min_rays) return detail::invalid("budget.max_rays", "is below min_rays");
  if (detail::is_nan(budget.smoothing) || budget.smoothing < 0.0f || budget.smoothing >= 1.0f)
    return detail::invalid("budget.smoothing", "must be in [0, 1)");
  return {};
}

/// Gives the rays for the next step, after `rays` rays gave `samples` samples. Pass a report's
/// `samples_needed` as that count. The result is
///
///     smoothing * rays + (1 - smoothing) * rays * budget.samples / samples
///
/// rounded to nearest and clamped to `[min_rays, max_rays]`. No samples give `max_rays`. The result is the
/// same on host and device. Check a budget once with `validate()`; an invalid one still gives one of its
/// bounds or a count between them.
MARCHKIT_INLINE int32_t next_ray_count(int64_t rays, int64_t samples, const ray_budget& budget) {
  if (samples <= 0) return budget.max_rays;
  if (detail::is_nan(budget.smoothing)) return budget.min_rays;
  const double ratio = static_cast<double>(budget.samples) / static_cast<double>(samples);
  const double factor = fma(static_cast<double>(budget.smoothing), 1.0 - ratio, ratio);
  const double rounded_up = fma(static_cast<double>(rays), factor, 0.5);
  if (rounded_up >= budget.max_rays) return budget.max_rays;
  return rounded_up > budget.min_rays ? static_cast<int32_t>(rounded_up) : budget.min_rays;
}

}  // namespace marchkit
