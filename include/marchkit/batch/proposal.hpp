#pragma once

/// @file
/// The levels of a proposal-network sampler, and the CDFs that lead from one to the next.
///
/// A level is a `ray_bins` whose edges and centres are in `s`, and whose `t_starts` and `t_ends` are
/// distances.

#include "detail/resample/cdf_pass.hpp"
#include "resample.hpp"
#include "spacing.hpp"

namespace marchkit {

/// Draws a sampler's first level: `resample_centers()` of a uniform distribution over `s` in [0, 1]. Unless
/// it is stratified, edge `k` of `n` bins is at `s = k / n`.
///
/// @param along The spacing that turns `s` into distances, and each ray's bounds.
/// @param options Whether the bins are shifted at random.
/// @param output The arrays to fill, each of which is optional. Its layout says how many bins each ray gets.
///   Its edges and centres are in `s`, and its `t_starts` and `t_ends` are distances.
///
/// It needs no scratch. No output may overlap an input. Rays without bins are skipped. With no rays, nothing
/// is written.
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

/// Draws a sampler's next level: `resample_centers()` of the level before.
///
/// @param edges The edges of the level before, in `s`, with their layout. That level's `ray_bins` converts to
///   this.
/// @param cdf [edges] The CDF at each edge, such as from `cdf_from_weights()`.
/// @param along The spacing that turns `s` into distances, and each ray's bounds.
/// @param options Whether the bins are shifted at random. Give each level's stream its own seed or counter.
/// @param output The arrays to fill, as for `first_proposal()`.
///
/// It needs no scratch. No output may overlap an input. Rays without bins in the output are skipped, and a
/// ray with no edges gets its bins at `s = 0`. With no rays, nothing is written.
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

/// Sums the weights up to each edge: `cdf[k] = weights[0] + ... + weights[k - 1]`. So (0.5, 0.25) gives
/// (0, 0.5, 0.75).
///
/// @param layout Each ray's bins and edges.
/// @param weights [bins] Each bin's weight.
/// @param cdf [edges] Receives the sums.
///
/// It needs no scratch. The arrays must not overlap. Rays without edges are skipped. With no rays, nothing is
/// written.
template <class Executor>
status cdf_from_weights(const Executor& executor, const bin_layout& layout,
                        view_argument<const float> weights, view_argument<float> cdf) {
  return detail::run_cdf_pass(executor, "weights", "cdf",
                              {{}, layout, weights, cdf, detail::cdf_step::from_weights});
}

/// The options of `annealed_cdf()`.
struct annealing {
  /// The power of each weight, from 0 to 1. At 0 every bin counts alike, and at 1 the weights are as they
  /// are.
  float exponent = 1.0f;
  /// What is added to each weight after the power. It must be finite and not negative.
  float padding = 0.0f;
  /// Optional, in the executor's memory: replaces `exponent`, so that a replayed graph can follow a schedule.
  /// It is clamped to [0, 1].
  const float* device_exponent = nullptr;
};

/// Computes `cdf_from_weights()` of `weight^exponent + padding`, for resampling early in training. Resampling
/// has no gradient, so neither has this.
///
/// @param layout Each ray's bins and edges.
/// @param weights [bins] Each bin's weight. A negative one counts as 0, and 0^0 as 1.
/// @param options The exponent and the padding.
/// @param cdf [edges] Receives the sums.
///
/// It needs no scratch. The output must not overlap an input. Rays without edges are skipped. With no rays,
/// nothing is written.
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

/// Computes the gradient of `cdf_from_weights()`: `grad_weights[i] = grad_cdf[i + 1] + ... + grad_cdf[n]`, on
/// a ray of `n` bins.
///
/// @param layout As in the forward pass.
/// @param grad_cdf [edges] The gradient of the CDF.
/// @param grad_weights [bins] Receives the gradient of the weights.
///
/// It needs no scratch. The arrays must not overlap. Rays without bins are skipped. With no rays, nothing is
/// written.
template <class Executor>
status cdf_from_weights_backward(const Executor& executor, const bin_layout& layout,
                                 view_argument<const float> grad_cdf, view_argument<float> grad_weights) {
  return detail::run_cdf_pass(executor, "grad_cdf", "grad_weights",
                              {{}, layout, grad_cdf, grad_weights, detail::cdf_step::to_weights});
}

/// Computes `cdf[k] = 1 - transmittance[k]`, and 1 at the last edge. The last bin thus takes whatever light
/// is left, as in nerfacc. So (1, 0.5) gives (0, 0.5, 1).
///
/// @param layout Each ray's bins and edges.
/// @param transmittance [bins] The transmittance in front of each bin.
/// @param cdf [edges] Receives the CDF.
///
/// It needs no scratch. The arrays must not overlap. Rays without edges are skipped. With no rays, nothing is
/// written.
template <class Executor>
status cdf_from_transmittance(const Executor& executor, const bin_layout& layout,
                              view_argument<const float> transmittance, view_argument<float> cdf) {
  return detail::run_cdf_pass(executor, "transmittance", "cdf",
                              {{}, layout, transmittance, cdf, detail::cdf_step::from_transmittance});
}

/// Computes the gradient of `cdf_from_transmittance()`: `grad_transmittance[i] = -grad_cdf[i]`.
///
/// @param layout As in the forward pass.
/// @param grad_cdf [edges] The gradient of the CDF.
/// @param grad_transmittance [bins] Receives the gradient of the transmittance.
///
/// It needs no scratch. The arrays must not overlap. Rays without bins are skipped. With no rays, nothing is
/// written.
template <class Executor>
status cdf_from_transmittance_backward(const Executor& executor, const bin_layout& layout,
                                       view_argument<const float> grad_cdf,
                                       view_argument<float> grad_transmittance) {
  return detail::run_cdf_pass(executor, "grad_cdf", "grad_transmittance",
                              {{}, layout, grad_cdf, grad_transmittance, detail::cdf_step::to_transmittance});
}

}  // namespace marchkit
