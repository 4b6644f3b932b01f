#pragma once

#include "composite.hpp"
#include "detail/composite/composite_gradient.hpp"

namespace marchkit {

/// The gradients of the loss with respect to composite_outputs. An absent one is zero.
struct composite_gradients {
  // For each ray.
  view<const float, dynamic_channels> color = {};
  view<const float> opacity = {}, depth = {};
  // For each sample.
  view<const float> weights = {}, transmittance = {}, alpha = {};
};

/// The gradients with respect to composite()'s inputs, or to their raw values if they are activated. Each is
/// optional, and may be float, half or bfloat16 whatever its input is.
template <class SourceElement = float, class ValueElement = float>
struct sample_gradients {
  view<SourceElement> source = {};  ///< Density or alpha.
  view<ValueElement, dynamic_channels> values = {};
  view<float> t_starts = {}, t_ends = {};
};

/// The gradients of composite(), from the same inputs; it needs nothing saved from the forward pass. They
/// stay finite for alpha = 1. An infinite density gives no gradient to its width, nor an infinite width to
/// its density, and a gradient of 0 contributes 0 even beside an infinite depth. No output may overlap an
/// input. The scratch is segment_scratch_bytes(samples).
template <class Executor, class Source, class Values, class SourceGradient = typename Source::element_type,
          class ValueGradient = detail::raw_in<Values>>
status composite_backward(const Executor& executor, const intervals& samples, const Source& source,
                          const Values& values, const composite_options& options,
                          const composite_gradients& gradients,
                          const sample_gradients<SourceGradient, ValueGradient>& output,
                          const scratch_view& scratch) {
  const auto input = detail::as_activated(values);
  const detail::any_values<detail::raw_in<Values>, decltype(input.activation)> any{input.raw,
                                                                                   input.activation};
  return detail::dispatch_channels(input.raw, [&](auto count) {
    return detail::run_composite_backward<decltype(count)::value>(
        executor, samples, source, any, options.background, gradients, output, scratch);
  });
}

/// The same without values.
template <class Executor, class Source, class SourceGradient = typename Source::element_type>
status composite_backward(const Executor& executor, const intervals& samples, const Source& source,
                          const composite_gradients& gradients,
                          const sample_gradients<SourceGradient>& output, const scratch_view& scratch) {
  return detail::run_composite_backward<0>(executor, samples, source, detail::any_values<float>{}, {},
                                           gradients, output, scratch);
}

}  // namespace marchkit
