#pragma once

// Mip-NeRF 360's distortion loss. Its accuracy does not depend on how far along the ray the samples lie.

#include "detail/composite/distortion.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// loss[ray] = sum over i and j of w[i] w[j] |m[i] - m[j]|, plus the sum of w[i]^2 width[i] / 3, where m is
/// the midpoint; 0 for an empty ray. So weights (0.5, 0.5) on [0, 1] and [1, 2] give 2/3. The samples of a
/// ray must be in order of m, except those of weight 0. The output may not overlap an input. The scratch is
/// segment_scratch_bytes(samples).
template <class Executor>
status distortion_loss(const Executor& executor, const intervals& samples, view_argument<const float> weights,
                       view_argument<float> loss, const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::distortion_operation op{{check, samples, weights}, {}, loss};
  check.exactly("loss", loss, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// grad_weights[i] = grad_loss[ray] * 2 (sum over j of w[j] |m[i] - m[j]| + w[i] width[i] / 3). It needs
/// nothing saved from the forward pass. For one value of grad_loss for all rays, pass strided(&value, rays,
/// 0).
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
