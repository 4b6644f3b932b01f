#pragma once

/// @file
/// Mip-NeRF 360's distortion loss.

#include "detail/composite/distortion.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// Computes each ray's distortion loss, from the weights `w` and the midpoints `m`.
///
///     loss = sum over i and j of w[i] * w[j] * |m[i] - m[j]|  +  sum over i of w[i]^2 * width[i] / 3
///
/// So the weights (0.5, 0.5) on [0, 1] and [1, 2] give 2/3. The accuracy does not depend on how far along the
/// ray the samples lie.
///
/// @param samples The layout, and each sample's interval. A ray's midpoints must ascend, except those of
///   weight 0.
/// @param weights [samples] The weights from compositing.
/// @param loss [rays] Receives the losses.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output must not overlap an input. A ray with no
/// samples gets 0. With no rays, nothing is written.
template <class Executor>
status distortion_loss(const Executor& executor, const intervals& samples, view_argument<const float> weights,
                       view_argument<float> loss, const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::distortion_operation op{{check, samples, weights}, {}, loss};
  check.exactly("loss", loss, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// Computes the gradient of `distortion_loss()` with respect to the weights. It needs nothing saved from the
/// forward pass.
///
///     grad_weights[i] = grad_loss[ray] * 2 * (sum over j of w[j] * |m[i] - m[j]|  +  w[i] * width[i] / 3)
///
/// @param samples As in the forward pass.
/// @param weights [samples] As in the forward pass.
/// @param grad_loss [rays] The gradient of the losses. For one value for all rays, pass
///   `strided(&value, rays, 0)`, with the value in the executor's memory.
/// @param grad_weights [samples] Receives the gradient.
///
/// The scratch is `segment_scratch_bytes(samples)`. The output must not overlap an input. Only live samples
/// are written, so a call with no rays or no samples writes nothing.
template <class Executor>
status distortion_loss_backward(const Executor& executor, const intervals& samples,
                                view_argument<const float> weights, view_argument<const float> grad_loss,
                                view_argument<float> grad_weights, const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::distortion_gradient_operation op{{check, samples, weights}, {}, {}, grad_loss, grad_weights};
  check.exactly("grad_loss", grad_loss, samples.layout.rays())
      .at_least("grad_weights", grad_weights, samples.layout.capacity());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

}  // namespace marchkit
