#pragma once

// Between samples and rays, for any number of channels. Per-sample values are float, half or bfloat16.
// No output may overlap an input.

#include "detail/composite/accumulation.hpp"
#include "detail/composite/ray_spreading.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// output[ray] = sum(weights[i] * values[i]) over the ray's samples; 0 for an empty ray. Pass {} for weights
/// of 1. The scratch is segment_scratch_bytes(layout).
template <class Executor, class Values>
status accumulate(const Executor& executor, const segments& layout, view_argument<const float> weights,
                  const Values& values, view_argument<float, dynamic_channels> output,
                  const scratch_view& scratch) {
  using stored = detail::stored_in<const Values>;
  const auto input = detail::as_view(values);
  const view<const stored, dynamic_channels> any = input;
  detail::arguments check(executor);
  check.layout(layout)
      .absent_or_at_least("weights", weights, layout.capacity())
      .at_least("values", any, layout.capacity());
  check.exactly("output", output, layout.rays(), any.channels());
  return detail::dispatch_channels(input, [&](auto count) {
    constexpr int channels = decltype(count)::value;
    if constexpr (channels == dynamic_channels) {
      return detail::accumulate_wide(executor, check, layout, weights, any, output);
    } else {
      const detail::narrow_accumulation<stored, channels> op{
          {{}, {}, weights, detail::with_channels<channels>(any), detail::with_channels<channels>(output)}};
      return detail::run_segments(executor, check, layout, op, scratch);
    }
  });
}

/// grad_weights[i] = dot(values[i], grad_output[ray]) and grad_values[i] = weights[i] * grad_output[ray].
/// Either may be {}.
template <class Executor, class Values>
status accumulate_backward(const Executor& executor, const segments& layout,
                           view_argument<const float> weights, const Values& values,
                           view_argument<const float, dynamic_channels> grad_output,
                           view_argument<float> grad_weights,
                           view_argument<detail::stored_in<const Values>, dynamic_channels> grad_values) {
  using any_view = view<const detail::stored_in<const Values>, dynamic_channels>;
  const any_view any = values;
  const int64_t n = layout.capacity();
  detail::arguments check(executor);
  check.layout(layout).absent_or_at_least("weights", weights, n).at_least("values", any, n);
  check.exactly("grad_output", grad_output, layout.rays(), any.channels())
      .absent_or_at_least("grad_weights", grad_weights, n);
  check.absent_or_at_least("grad_values", grad_values, n, any.channels());
  return detail::spread_rays(executor, check, layout, detail::as_view(values), grad_output, weights,
                             grad_weights.present() ? any : any_view{}, grad_values, grad_weights);
}

/// output[i] = ray_values[ray]. Its gradient is accumulate() with no weights.
template <class Executor, class Output>
status broadcast(const Executor& executor, const segments& layout,
                 view_argument<const float, dynamic_channels> ray_values, Output&& output) {
  using stored = detail::stored_in<Output>;
  const view<stored, dynamic_channels> any = output;
  detail::arguments check(executor);
  check.layout(layout)
      .at_least("output", any, layout.capacity())
      .exactly("ray_values", ray_values, layout.rays(), any.channels());
  return detail::spread_rays(executor, check, layout, detail::as_view(output), ray_values, {},
                             view<const stored, dynamic_channels>{}, any, {});
}

}  // namespace marchkit
