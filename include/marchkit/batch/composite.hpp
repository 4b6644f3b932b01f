#pragma once

/// @file
/// Front-to-back compositing of packed samples.

#include "background.hpp"
#include "detail/composite/composite_operation.hpp"
#include "opacity_source.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// The options of `composite()` and of its backward pass.
struct composite_options {
  background_color background = {};  ///< What shows through each ray. The default is 0.
};

/// Where `composite()` writes. Each member is optional.
struct composite_outputs {
  view<float, dynamic_channels> color = {};  ///< [rays, channels] The colour, with the background.
  view<float> opacity = {};                  ///< [rays] The sum of the weights.
  view<float> depth = {};                    ///< [rays] `sum(weight * midpoint)`, not divided by the opacity.
  view<float> weights = {};                  ///< [samples] `transmittance * alpha`.
  view<float> transmittance = {};            ///< [samples] The share of the light that reaches the sample.
  view<float> alpha = {};                    ///< [samples] The share of that light which the sample stops.
};

/// Composites each ray's samples from front to back, in one pass.
///
///     T[i]    = product of (1 - alpha[j]) over j < i
///     w[i]    = T[i] * alpha[i]
///     opacity = sum(w)
///     depth   = sum(w * midpoint)
///     color   = sum(w * values) + (1 - opacity) * background
///
/// So the alphas (0.5, 0.5) give the weights (0.5, 0.25). The last interval may end at infinity, and a weight
/// of 0 contributes 0 even there.
///
/// @param samples The layout, and each sample's interval. With alphas and no depth, a bare `segments` is
///   enough.
/// @param source [samples] How opaque each sample is: `from_density(array)` or `from_alpha(array)`.
/// @param values [samples, channels] What to blend, such as an array of `vec3`, in float, half or bfloat16.
///   They may be `activated()`.
/// @param options The background.
/// @param output The arrays to fill, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. A ray with no samples
/// gets the background, opacity 0 and depth 0. With no rays, nothing is written.
template <class Executor, class Source, class Values>
status composite(const Executor& executor, const intervals& samples, const Source& source,
                 const Values& values, const composite_options& options, const composite_outputs& output,
                 const scratch_view& scratch) {
  return detail::composite_values(executor, samples, source, values, options.background, output, scratch);
}

/// Composites without values, for every output but the colour. `output.color` must be left out.
///
/// @param samples,source,output As in the overload with values.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Source>
status composite(const Executor& executor, const intervals& samples, const Source& source,
                 const composite_outputs& output, const scratch_view& scratch) {
  return detail::run_composite<0>(executor, samples, source, detail::any_values<float>{}, {}, output,
                                  scratch);
}

}  // namespace marchkit
