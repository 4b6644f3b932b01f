#pragma once

/// @file
/// Statistics of where each ray ends, from its samples' weights and midpoints.

#include "detail/composite/depth_moments.hpp"
#include "detail/composite/median_depth.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// The options of `depth_moments()` and of its backward pass.
struct depth_options {
  /// Sums are divided by the larger of this and the ray's opacity, which is the sum of its weights. It must
  /// be finite and at least 1e-20. The default is float's epsilon.
  float min_opacity = 1.1920929e-7f;
};

/// The outputs of `depth_moments()`, or their gradients if `T` is const. Each member is optional.
template <class T = float>
struct depth_arrays {
  view<T> expected = {};  ///< [rays] The weighted mean of the midpoints.
  view<T> variance = {};  ///< [rays] Their weighted variance about that mean.
};

/// Where `depth_moments_backward()` writes. Each member is optional.
struct weight_gradients {
  view<float> weights = {};   ///< [samples] The gradient of the weights.
  view<float> t_starts = {};  ///< [samples] The gradient of each interval's start.
  view<float> t_ends = {};    ///< [samples] The gradient of each interval's end.
};

/// Computes the mean and the variance of each ray's depth, from the weights `w` and the midpoints `m`.
///
///     z        = max(sum(w), min_opacity)
///     expected = sum(w * m) / z
///     variance = sum(w * (m - expected)^2) / z
///
/// So the weights (0.25, 0.25) at the midpoints (1, 3) give 2 and 1. The variance is as accurate far along a
/// ray as near its origin, and is never negative. Weight on an interval that ends at infinity makes both
/// infinite, and such a ray gives no gradient.
///
/// @param samples The layout, and each sample's interval. A ray's midpoints must ascend, except those of
///   weight 0.
/// @param weights [samples] The weights from compositing.
/// @param options The least opacity to divide by.
/// @param output The arrays to fill, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. A ray with no samples
/// gets 0 for both. With no rays, nothing is written.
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

/// Computes the gradients of `depth_moments()` from the same inputs. It needs nothing saved from the forward
/// pass.
///
/// @param samples As in the forward pass.
/// @param weights [samples] As in the forward pass.
/// @param options As in the forward pass.
/// @param gradients The gradients of the mean and of the variance. One that is left out is zero.
/// @param output The gradients to write, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. Only live samples are
/// written, so a call with no rays or no samples writes nothing.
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

/// Finds the midpoint of each ray's first sample at which the running sum of the weights reaches 1/2, or else
/// that of its last sample. The sum is exact in multiples of 2^-40, so every executor picks the same sample.
///
/// @param samples The layout, and each sample's interval. A ray's midpoints must ascend, except those of
///   weight 0.
/// @param weights [samples] The weights from compositing. A NaN counts as 0.
/// @param median [rays] Receives the midpoints.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output must not overlap an input. A ray with no
/// samples gets 0. With no rays, nothing is written.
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
