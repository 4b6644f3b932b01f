#pragma once

// The levels of a proposal-network sampler. A level is a ray_bins whose edges and centres are in s, and whose
// t_starts and t_ends are distances. No output may overlap an input, and rays without bins are skipped.

#include "detail/resample/cdf_pass.hpp"
#include "resample.hpp"
#include "spacing.hpp"

namespace marchkit {

/// The first level: resample_centers() of a uniform distribution over s in [0, 1]. Unless it is stratified,
/// edge k of n bins is at s = k / n.
template <class Executor>
status first_proposal(const Executor& executor, const ray_spacing& along, const resample_options& options,
                      const ray_bins& output) {
  const int64_t rays = output.layout.bins.rays();
  detail::arguments check(executor);
  detail::check_spacing(check.layout(output.layout.bins, "output.layout.bins"), along, rays);
  const ray_values no_edges{segments::dense(rays, 0), {}};
  return detail::run_center_resampling(
      executor, check,
      detail::center_task<ray_spacing>{
          no_edges, {}, along, {options.stratified, options.random}, output, 1.0f});
}

/// A later level: resample_centers() of the level before, whose edges are in s. Give each level's random
/// stream its own seed or counter.
template <class Executor>
status next_proposal(const Executor& executor, const ray_values& edges, view_argument<const float> cdf,
                     const ray_spacing& along, const resample_options& options, const ray_bins& output) {
  detail::arguments check(executor);
  detail::check_spacing(check.layout(edges.layout, "edges"), along, edges.layout.rays());
  return detail::run_center_resampling(
      executor, check,
      detail::center_task<ray_spacing>{
          edges, cdf, along, {options.stratified, options.random}, output, 0.0f});
}

/// cdf[k] = weights[0] + ... + weights[k - 1] at each edge, so (0.5, 0.25) gives (0, 0.5, 0.75).
template <class Executor>
status cdf_from_weights(const Executor& executor, const bin_layout& layout,
                        view_argument<const float> weights, view_argument<float> cdf) {
  return detail::run_cdf_pass(executor, "weights", "cdf",
                              {{}, layout, weights, cdf, detail::cdf_step::from_weights});
}

struct annealing {
  /// In [0, 1]. At 0 every bin counts alike, and at 1 the weights are as they are.
  float exponent = 1.0f;
  float padding = 0.0f;
  /// Optional, in the executor's memory: replaces `exponent`, so that a replayed graph can follow a schedule.
  const float* device_exponent = nullptr;
};

/// cdf_from_weights() of weight^exponent + padding, for resampling early in training. A negative weight
/// counts as 0, and 0^0 as 1. Resampling has no gradient, so neither has this.
template <class Executor>
status annealed_cdf(const Executor& executor, const bin_layout& layout, view_argument<const float> weights,
                    const annealing& options, view_argument<float> cdf) {
  detail::arguments check(executor);
  check
      .require(options.exponent >= 0.0f && options.exponent <= 1.0f, "options.exponent",
               "must be between 0 and 1")
      .require(detail::is_finite(options.padding) && options.padding >= 0.0f, "options.padding",
               "must be finite and not negative");
  MARCHKIT_TRY(check.pointer("options.device_exponent", options.device_exponent).result());
  return detail::run_cdf_pass(executor, "weights", "cdf",
                              {{},
                               layout,
                               weights,
                               cdf,
                               detail::cdf_step::annealed,
                               options.exponent,
                               options.padding,
                               options.device_exponent});
}

/// grad_weights[i] = grad_cdf[i + 1] + ... + grad_cdf[n].
template <class Executor>
status cdf_from_weights_backward(const Executor& executor, const bin_layout& layout,
                                 view_argument<const float> grad_cdf, view_argument<float> grad_weights) {
  return detail::run_cdf_pass(executor, "grad_cdf", "grad_weights",
                              {{}, layout, grad_cdf, grad_weights, detail::cdf_step::to_weights});
}

/// cdf[k] = 1 - transmittance[k], and 1 at the last edge: the last bin takes whatever light is left, as in
/// nerfacc. So (1, 0.5) gives (0, 0.5, 1).
template <class Executor>
status cdf_from_transmittance(const Executor& executor, const bin_layout& layout,
                              view_argument<const float> transmittance, view_argument<float> cdf) {
  return detail::run_cdf_pass(executor, "transmittance", "cdf",
                              {{}, layout, transmittance, cdf, detail::cdf_step::from_transmittance});
}

/// grad_transmittance[i] = -grad_cdf[i].
template <class Executor>
status cdf_from_transmittance_backward(const Executor& executor, const bin_layout& layout,
                                       view_argument<const float> grad_cdf,
                                       view_argument<float> grad_transmittance) {
  return detail::run_cdf_pass(executor, "grad_cdf", "grad_transmittance",
                              {{}, layout, grad_cdf, grad_transmittance, detail::cdf_step::to_transmittance});
}

}  // namespace marchkit
