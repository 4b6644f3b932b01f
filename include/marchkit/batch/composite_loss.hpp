#pragma once

#include "composite_backward.hpp"
#include "detail/composite/fused_loss.hpp"

namespace marchkit {

/// What compositing gives for one ray, background included, or the gradient of a loss with respect to that.
template <int Channels>
struct ray_result {
  float color[Channels] = {};
  float opacity = 0.0f, depth = 0.0f;
};

struct composite_loss_options {
  background_color background = {};
  /// Optional: the gradient of a further loss with respect to each sample's weight, such as the distortion
  /// loss.
  view<const float> grad_weights = {};
};

/// The scratch of composite_loss().
constexpr int64_t composite_loss_scratch_bytes(const segments& layout, int channels = 3) {
  return detail::loss_scratch_bytes(layout, channels);
}

/// composite(), a loss and composite_backward() in one call, which reads the samples from memory only once.
///
/// `ray_result<C> loss(int ray, const ray_result<C>& found)` returns the loss's gradient with respect to what
/// the ray found. It is called exactly once for each ray, empty ones included, so it may also store the
/// colour or the loss itself. The number of channels C must be part of the values' type, as in
/// interleaved<3>(). The depth is 0 for alpha without distances. No output may overlap an input.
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
