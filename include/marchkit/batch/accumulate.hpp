#pragma once

/// @file
/// Weighted sums from samples to rays, and copies from rays to samples, for any number of channels.

#include "detail/composite/accumulation.hpp"
#include "detail/composite/ray_spreading.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// Sums weighted values along each ray: `output[ray] = sum(weights[i] * values[i])` over its samples.
///
/// @param layout Which samples belong to which ray.
/// @param weights [samples] Pass `{}` for weights of 1. A weight of 0 adds 0, whatever the value.
/// @param values [samples, channels] What to sum, as float, half or bfloat16.
/// @param output [rays, channels] Receives the sums.
///
/// The scratch is `segment_scratch_bytes(layout)`. No output may overlap an input. A ray with no samples gets
/// 0. With no rays, nothing is written.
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

/// Computes the gradients of `accumulate()` with respect to its weights and values.
///
/// @param layout Which samples belong to which ray.
/// @param weights [samples] As in the forward pass, so `{}` for weights of 1.
/// @param values [samples, channels] As in the forward pass.
/// @param grad_output [rays, channels] The gradient of the sums.
/// @param grad_weights [samples] Receives `dot(values[i], grad_output[ray])`. It may be `{}`.
/// @param grad_values [samples, channels] Receives `weights[i] * grad_output[ray]`, in the type of `values`.
///   It may be `{}`.
///
/// It needs no scratch. No output may overlap an input. Only live samples are written, so a call with no rays
/// or no samples writes nothing.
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

/// Copies each ray's row to all of its samples: `output[i] = ray_values[ray]`. Its gradient is `accumulate()`
/// with no weights.
///
/// @param layout Which samples belong to which ray.
/// @param ray_values [rays, channels] The rows to copy.
/// @param output [samples, channels] Receives them, as float, half or bfloat16.
///
/// It needs no scratch. The arrays must not overlap. Only live samples are written, so a call with no rays or
/// no samples writes nothing.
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
