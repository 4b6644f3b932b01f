#pragma once

/// @file
/// Compositing, a loss and the backward pass in one call.

#include "composite_backward.hpp"
#include "detail/composite/fused_loss.hpp"

namespace marchkit {

/// What compositing gives for one ray, or the gradient of a loss with respect to that.
template <int Channels>
struct ray_result {
  float color[Channels] = {};  ///< The colour, with the background.
  float opacity = 0.0f;        ///< The sum of the weights.
  float depth = 0.0f;          ///< `sum(weight * midpoint)`, or 0 for alphas without distances.
};

/// The options of `composite_loss()`.
struct composite_loss_options {
  /// What shows through each ray. The default is 0.
  background_color background = {};
  /// [samples] Optional: the gradient of a further loss with respect to each sample's weight, such as the
  /// distortion loss.
  view<const float> grad_weights = {};
};

/// Returns the bytes of scratch that `composite_loss()` needs for this layout, with values of this many
/// channels.
constexpr int64_t composite_loss_scratch_bytes(const segments& layout, int channels = 3) {
  return detail::loss_scratch_bytes(layout, channels);
}

/// Runs `composite()`, a loss and `composite_backward()` in one call. With up to four channels in contiguous
/// arrays, a GPU can then read the samples from memory only once.
///
/// @param samples The layout, and each sample's interval. With alphas, a bare `segments` is enough, and the
///   depth is then 0.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`.
/// @param values [samples, C] As for `composite()`, but the number of channels `C` must be part of their
///   type, as in `interleaved<3>(array)`.
/// @param loss A functor `ray_result<C> loss(int ray, const ray_result<C>& found)`, which returns the loss's
///   gradient with respect to what the ray found. It is called exactly once for each ray, so it may also
///   store the colour or the loss itself.
/// @param options The background, and the gradient of any further loss.
/// @param output The gradients to write, each of which is optional.
///
/// The scratch is `composite_loss_scratch_bytes(samples, C)`. No output may overlap an input. The loss is
/// also called for a ray with no samples, which finds the background. With no rays, nothing is called or
/// written.
template <class Executor, class Source, class Values, class Loss,
          class SourceGradient = typename Source::element_type, class ValueGradient = detail::raw_in<Values>>
status composite_loss(const Executor& executor, const intervals& samples, const Source& source,
                      const Values& values, const Loss& loss, const composite_loss_options& options,
                      const sample_gradients<SourceGradient, ValueGradient>& output,
                      const scratch_view& scratch) {
  constexpr int channels = detail::raw_view_of<Values>::static_channels;
  static_assert(channels != dynamic_channels,
                "marchkit: give the values' channel count as in interleaved<3>(array).");
  using result = ray_result<detail::greater(channels, 1)>;
  static_assert(detail::is_callable<Loss, int, result>,
                "marchkit: a loss must have ray_result<C> operator()(int ray, const ray_result<C>&) const.");
  detail::require_functor<Executor, Loss, int, result>();
  return detail::run_composite_loss<result, composite_outputs, composite_gradients>(
      executor, samples, source, detail::as_activated(values), loss, options, output, scratch);
}

}  // namespace marchkit
