#pragma once

// Transmittance, weights and visibility alone, on packed or dense layouts. `source` is from_density(...) or
// from_alpha(...); composite() gives the formulas, and any mix of these outputs in one pass. No output may
// overlap an input. The scratch is segment_scratch_bytes(samples).

#include "composite_backward.hpp"
#include "detail/composite/visibility.hpp"

namespace marchkit {

/// A sample is visible if its transmittance is at least early_stop_eps and its alpha at least
/// alpha_threshold.
struct visibility_options {
  float early_stop_eps = 1e-4f;
  float alpha_threshold = 0.0f;
  /// Optional, in the executor's memory: an upper bound on alpha_threshold. Point it at the occupancy grid's
  /// mean, so that the threshold cannot prune every sample of a field that is still faint everywhere.
  const float* alpha_threshold_cap = nullptr;
};

/// Alpha (0.5, 0.5, 0.5) gives (1, 0.5, 0.25).
template <class Executor, class Source>
status compute_transmittance(const Executor& executor, const intervals& samples, const Source& source,
                             view_argument<float> transmittance, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "transmittance", transmittance));
  composite_outputs output;
  output.transmittance = transmittance;
  return composite(executor, samples, source, output, scratch);
}

/// Alpha (0.5, 0.5, 0.5) gives (0.5, 0.25, 0.125).
template <class Executor, class Source>
status compute_weights(const Executor& executor, const intervals& samples, const Source& source,
                       view_argument<float> weights, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "weights", weights));
  composite_outputs output;
  output.weights = weights;
  return composite(executor, samples, source, output, scratch);
}

template <class Executor, class Source>
status compute_transmittance_backward(const Executor& executor, const intervals& samples,
                                      const Source& source, view_argument<const float> grad_transmittance,
                                      view_argument<typename Source::element_type> grad_source,
                                      const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "grad_transmittance", grad_transmittance,
                                      "grad_source", grad_source));
  composite_gradients gradients;
  gradients.transmittance = grad_transmittance;
  return composite_backward(executor, samples, source, gradients, {grad_source}, scratch);
}

template <class Executor, class Source>
status compute_weights_backward(const Executor& executor, const intervals& samples, const Source& source,
                                view_argument<const float> grad_weights,
                                view_argument<typename Source::element_type> grad_source,
                                const scratch_view& scratch) {
  MARCHKIT_TRY(
      detail::check_required(executor, samples, "grad_weights", grad_weights, "grad_source", grad_source));
  composite_gradients gradients;
  gradients.weights = grad_weights;
  return composite_backward(executor, samples, source, gradients, {grad_source}, scratch);
}

/// One bool per sample.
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
