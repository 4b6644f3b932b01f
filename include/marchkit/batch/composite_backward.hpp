#pragma once

/// @file
/// The backward pass of compositing.

#include "composite.hpp"
#include "detail/composite/composite_gradient.hpp"

namespace marchkit {

/// The gradients of the loss with respect to the members of `composite_outputs`. One that is left out is
/// zero.
struct composite_gradients {
  view<const float, dynamic_channels> color = {};  ///< [rays, channels] The gradient of the colour.
  view<const float> opacity = {};                  ///< [rays] The gradient of the opacity.
  view<const float> depth = {};                    ///< [rays] The gradient of the depth.
  view<const float> weights = {};                  ///< [samples] The gradient of the weights.
  view<const float> transmittance = {};            ///< [samples] The gradient of the transmittance.
  view<const float> alpha = {};                    ///< [samples] The gradient of alpha.
};

/// Where the gradients with respect to the inputs of `composite()` go. An input that is `activated()` gets
/// the gradient of its raw values. Each member is optional. The two element types may be float, half or
/// bfloat16, whatever the inputs are.
template <class SourceElement = float, class ValueElement = float>
struct sample_gradients {
  view<SourceElement> source = {};                   ///< [samples] The gradient of the density or alpha.
  view<ValueElement, dynamic_channels> values = {};  ///< [samples, channels] The gradient of the values.
  view<float> t_starts = {};                         ///< [samples] The gradient of each interval's start.
  view<float> t_ends = {};                           ///< [samples] The gradient of each interval's end.
};

/// Computes the gradients of `composite()` from the same inputs. It needs nothing saved from the forward
/// pass.
///
/// The gradients stay finite for an alpha of 1. An infinite density gives no gradient to its width, nor an
/// infinite width to its density. A gradient of 0 contributes 0, even beside an infinite depth.
///
/// @param samples The layout, and each sample's interval. With alphas and no `gradients.depth`, a bare
///   `segments` is enough.
/// @param source [samples] As in the forward pass.
/// @param values [samples, channels] As in the forward pass.
/// @param options As in the forward pass.
/// @param gradients The gradients of the forward pass's outputs. One that is left out is zero.
/// @param output The gradients to write, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. Only live samples are
/// written, so a call with no rays or no samples writes nothing.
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

/// Computes the gradients of `composite()` without values. `gradients.color` and `output.values` must be left
/// out.
///
/// @param samples,source,gradients,output As in the overload with values.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Source, class SourceGradient = typename Source::element_type>
status composite_backward(const Executor& executor, const intervals& samples, const Source& source,
                          const composite_gradients& gradients,
                          const sample_gradients<SourceGradient>& output, const scratch_view& scratch) {
  return detail::run_composite_backward<0>(executor, samples, source, detail::any_values<float>{}, {},
                                           gradients, output, scratch);
}

}  // namespace marchkit
