#pragma once

/// @file
/// Transmittance, weights and visibility alone, on packed or dense layouts. `composite()` gives the formulas,
/// and any mix of these outputs in one pass.

#include "composite_backward.hpp"
#include "detail/composite/visibility.hpp"

namespace marchkit {

/// Says which samples are visible: those that pass both thresholds.
struct visibility_options {
  float early_stop_eps = 1e-4f;  ///< The least transmittance of a visible sample.
  float alpha_threshold = 0.0f;  ///< The least alpha of a visible sample.
  /// Optional, in the executor's memory: an upper bound on `alpha_threshold`. Point it at the occupancy
  /// grid's mean, so that the threshold cannot prune every sample of a field that is still faint everywhere.
  const float* alpha_threshold_cap = nullptr;
};

/// Computes the share of the light that reaches each sample. The alphas (0.5, 0.5, 0.5) give (1, 0.5, 0.25).
///
/// @param samples The layout, and each sample's interval. With alphas, a bare `segments` is enough.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`.
/// @param transmittance [samples] The output.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output may not overlap an input. With no samples,
/// nothing is written.
template <class Executor, class Source>
status compute_transmittance(const Executor& executor, const intervals& samples, const Source& source,
                             view_argument<float> transmittance, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "transmittance", transmittance));
  composite_outputs output;
  output.transmittance = transmittance;
  return composite(executor, samples, source, output, scratch);
}

/// Computes each sample's transmittance times its alpha. The alphas (0.5, 0.5, 0.5) give (0.5, 0.25, 0.125).
///
/// @param samples The layout, and each sample's interval. With alphas, a bare `segments` is enough.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`.
/// @param weights [samples] The output.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output may not overlap an input. With no samples,
/// nothing is written.
template <class Executor, class Source>
status compute_weights(const Executor& executor, const intervals& samples, const Source& source,
                       view_argument<float> weights, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "weights", weights));
  composite_outputs output;
  output.weights = weights;
  return composite(executor, samples, source, output, scratch);
}

/// Computes the gradient of `compute_transmittance()` with respect to the density or alpha, or to its raw
/// value if it is activated.
///
/// @param samples As in the forward pass.
/// @param source [samples] As in the forward pass.
/// @param grad_transmittance [samples] The gradient of the transmittance.
/// @param grad_source [samples] The output, in float or in the source's own type.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output may not overlap an input. With no samples,
/// nothing is written.
template <class Executor, class Source, class Array = view_argument<typename Source::element_type>>
status compute_transmittance_backward(const Executor& executor, const intervals& samples,
                                      const Source& source, view_argument<const float> grad_transmittance,
                                      Array&& grad_source, const scratch_view& scratch) {
  using element = detail::source_gradient<Source, Array>;
  const view_argument<element> output = static_cast<Array&&>(grad_source);
  MARCHKIT_TRY(detail::check_required(executor, samples, "grad_transmittance", grad_transmittance,
                                      "grad_source", output));
  composite_gradients gradients;
  gradients.transmittance = grad_transmittance;
  return composite_backward(executor, samples, source, gradients, sample_gradients<element>{output}, scratch);
}

/// Computes the gradient of `compute_weights()` with respect to the density or alpha, or to its raw value if
/// it is activated.
///
/// @param samples As in the forward pass.
/// @param source [samples] As in the forward pass.
/// @param grad_weights [samples] The gradient of the weights.
/// @param grad_source [samples] The output, in float or in the source's own type.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output may not overlap an input. With no samples,
/// nothing is written.
template <class Executor, class Source, class Array = view_argument<typename Source::element_type>>
status compute_weights_backward(const Executor& executor, const intervals& samples, const Source& source,
                                view_argument<const float> grad_weights, Array&& grad_source,
                                const scratch_view& scratch) {
  using element = detail::source_gradient<Source, Array>;
  const view_argument<element> output = static_cast<Array&&>(grad_source);
  MARCHKIT_TRY(
      detail::check_required(executor, samples, "grad_weights", grad_weights, "grad_source", output));
  composite_gradients gradients;
  gradients.weights = grad_weights;
  return composite_backward(executor, samples, source, gradients, sample_gradients<element>{output}, scratch);
}

/// Marks the samples that contribute to their pixel.
///
/// @param samples The layout, and each sample's interval. With alphas, a bare `segments` is enough.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`.
/// @param options The two thresholds.
/// @param visible [samples] The output: 1 for a visible sample, and 0 for another.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output may not overlap an input. With no samples,
/// nothing is written.
template <class Executor, class Source>
status compute_visibility(const Executor& executor, const intervals& samples, const Source& source,
                          const visibility_options& options, view_argument<uint8_t> visible,
                          const scratch_view& scratch) {
  detail::arguments check(executor);
  detail::check_visibility(check, samples, source, options);
  check.at_least("visible", visible, samples.layout.capacity());
  const detail::visibility_operation<Source, visibility_options> op{
      {{}, {}, {samples, source, false}, options}, visible};
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

}  // namespace marchkit
