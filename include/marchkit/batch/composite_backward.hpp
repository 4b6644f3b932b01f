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

/// The gradients with respect to composite()'s inputs, each stored as its input is. Each is optional.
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
template <class Executor, class Source, class Values>
status composite_backward(
    const Executor& executor, const intervals& samples, const Source& source, const Values& values,
    const composite_options& options, const composite_gradients& gradients,
    const sample_gradients<typename Source::element_type, detail::stored_in<const Values>>& output,
    const scratch_view& scratch) {
  const auto input = detail::as_view(values);
  const view<const detail::stored_in<const Values>, dynamic_channels> any = input;
  return detail::dispatch_channels(input, [&](auto count) {
    return detail::run_composite_backward<decltype(count)::value>(
        executor, samples, source, any, options.background, gradients, output, scratch);
  });
}

/// The same without values.
template <class Executor, class Source>
status composite_backward(const Executor& executor, const intervals& samples, const Source& source,
                          const composite_gradients& gradients,
                          const sample_gradients<typename Source::element_type>& output,
                          const scratch_view& scratch) {
  return detail::run_composite_backward<0>(executor, samples, source, view<const float, dynamic_channels>{},
                                           {}, gradients, output, scratch);
}

}  // namespace marchkit
