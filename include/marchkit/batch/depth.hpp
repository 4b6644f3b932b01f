#pragma once

// Statistics of where a ray ends, from its weights w and midpoints m. A ray's samples are in order of m,
// except those of weight 0. An empty ray gets 0. No output may overlap an input. The scratch is
// segment_scratch_bytes(samples).

#include "detail/composite/depth_moments.hpp"
#include "detail/composite/median_depth.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

struct depth_options {
  /// Sums are divided by the larger of this and the opacity, sum(w). The default is float's epsilon.
  float min_opacity = 1.1920929e-7f;
};

/// For each ray: depth_moments()'s outputs, or their gradients if T is const. Each is optional.
template <class T = float>
struct depth_arrays {
  view<T> expected = {}, variance = {};
};

/// For each sample. Each is optional.
struct weight_gradients {
  view<float> weights = {}, t_starts = {}, t_ends = {};
};

/// expected = sum(w m) / z and variance = sum(w (m - expected)^2) / z, where z = max(sum(w), min_opacity). So
/// weights (0.25, 0.25) at midpoints (1, 3) give 2 and 1. The variance is as accurate far along a ray as near
/// its origin, and never negative. Weight on an interval that ends at infinity makes both infinite, and such
/// a ray gives no gradient.
template <class Executor>
status depth_moments(const Executor& executor, const intervals& samples, view_argument<const float> weights,
                     const depth_options& options, const depth_arrays<float>& output,
                     const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::depth_operation op{
      {check, samples, weights, options.min_opacity}, output.expected, output.variance};
  check.absent_or_exactly("output.expected", output.expected, samples.layout.rays())
      .absent_or_exactly("output.variance", output.variance, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// Its gradients, from the same inputs; it needs nothing saved from the forward pass.
template <class Executor>
status depth_moments_backward(const Executor& executor, const intervals& samples,
                              view_argument<const float> weights, const depth_options& options,
                              const depth_arrays<const float>& gradients, const weight_gradients& output,
                              const scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  detail::arguments check(executor);
  const detail::depth_gradient_operation op{{check, samples, weights, options.min_opacity},
                                            {},
                                            gradients.expected,
                                            gradients.variance,
                                            output.weights,
                                            output.t_starts,
                                            output.t_ends};
  check.absent_or_exactly("gradients.expected", gradients.expected, samples.layout.rays())
      .absent_or_exactly("gradients.variance", gradients.variance, samples.layout.rays())
      .absent_or_at_least("output.weights", output.weights, n)
      .absent_or_at_least("output.t_starts", output.t_starts, n)
      .absent_or_at_least("output.t_ends", output.t_ends, n);
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// The midpoint of the first sample at which the running sum of w reaches 1/2, else that of the last. The sum
/// is exact in multiples of 2^-40, so every executor picks the same sample. A NaN weight counts as 0.
template <class Executor>
status median_depth(const Executor& executor, const intervals& samples, view_argument<const float> weights,
                    view_argument<float> median, const scratch_view& scratch) {
  detail::arguments check(executor);
  check.samples(samples)
      .at_least("weights", weights, samples.layout.capacity())
      .exactly("median", median, samples.layout.rays())
      .in_order(samples, weights);
  return detail::run_segments(executor, check, samples.layout,
                              detail::median_operation{{}, {}, samples, weights, median}, scratch);
}

}  // namespace marchkit
