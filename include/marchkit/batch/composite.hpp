#pragma once

#include "background.hpp"
#include "detail/composite/composite_operation.hpp"
#include "opacity_source.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

struct composite_options {
  background_color background = {};
};

/// Each is optional.
struct composite_outputs {
  // For each ray.
  view<float, dynamic_channels> color = {};
  view<float> opacity = {}, depth = {};
  // For each sample.
  view<float> weights = {}, transmittance = {}, alpha = {};
};

/// Composites each ray front to back, in one pass:
///
///   T[i] = product of (1 - alpha[j]) over j < i      opacity = sum(w)
///   w[i] = T[i] * alpha[i]                           depth   = sum(w * midpoint)
///                                                    color   = sum(w * values) + (1 - opacity) * background
///
/// So alpha (0.5, 0.5) gives the weights (0.5, 0.25). A ray with no samples gets the background, opacity 0
/// and depth 0. The last interval may end at infinity, and a weight of 0 contributes 0 even there. `source`
/// is from_density(...) or from_alpha(...). `values` is float, half or bfloat16 with any number of channels,
/// such as an array of vec3, and may be activated(). No output may overlap an input. The scratch is
/// segment_scratch_bytes(samples).
template <class Executor, class Source, class Values>
status composite(const Executor& executor, const intervals& samples, const Source& source,
                 const Values& values, const composite_options& options, const composite_outputs& output,
                 const scratch_view& scratch) {
  return detail::composite_values(executor, samples, source, values, options.background, output, scratch);
}

/// The same without values, for every output but the colour.
template <class Executor, class Source>
status composite(const Executor& executor, const intervals& samples, const Source& source,
                 const composite_outputs& output, const scratch_view& scratch) {
  return detail::run_composite<0>(executor, samples, source, detail::any_values<float>{}, {}, output,
                                  scratch);
}

}  // namespace marchkit
