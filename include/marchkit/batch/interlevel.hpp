#pragma once

/// @file
/// The losses that teach a proposal's histogram to bound the final one from above.

#include "detail/resample/blurred_interlevel.hpp"
#include "detail/resample/interlevel.hpp"

namespace marchkit {

/// The two histograms of `interlevel_loss()`, on the same rays. The edges of both ascend, and are in the same
/// coordinate.
struct interlevel_inputs {
  bin_layout layout;               ///< Each ray's final bins and edges.
  view<const float> edges;         ///< [final edges] The final edges.
  view<const float> cdf;           ///< [final edges] The final CDF at each.
  ray_values proposal_edges;       ///< The proposal's edges, with their layout.
  view<const float> proposal_cdf;  ///< [proposal edges] The proposal's CDF at each.
};

/// Computes `max(0, w - bound)^2 / (w + 1e-7)` for each final bin. Here `w` is the bin's mass, and `bound` is
/// that of every proposal bin `[a, b)` that it touches. So `w = 0.5` inside a proposal bin of mass 0.25 gives
/// 0.125.
///
/// @param inputs The final histogram and the proposal's.
/// @param loss [final bins] Receives the losses.
///
/// It needs no scratch. The output must not overlap an input. On a ray without proposal bins, the bound is 0.
/// With no rays or no final bins, nothing is written.
template <class Executor>
status interlevel_loss(const Executor& executor, const interlevel_inputs& inputs, view_argument<float> loss) {
  detail::arguments check(executor);
  detail::check_interlevel(check, inputs);
  MARCHKIT_TRY(check.at_least("loss", loss, inputs.layout.bins.capacity()).result());
  return executor.for_each_group(inputs.layout.bins.rays(),
                                 detail::interlevel_forward<interlevel_inputs>{{}, inputs, loss});
}

/// Computes the gradient of `interlevel_loss()`, which only the proposal's CDF gets. It needs nothing saved
/// from the forward pass.
///
/// @param inputs As in the forward pass.
/// @param grad_loss [final bins] The gradient of the losses.
/// @param grad_proposal_cdf [proposal edges] Receives the gradient, which replaces what it held.
///
/// It needs no scratch. The output must not overlap an input. A ray without final bins gets zeros. With no
/// rays, nothing is written.
template <class Executor>
status interlevel_loss_backward(const Executor& executor, const interlevel_inputs& inputs,
                                view_argument<const float> grad_loss,
                                view_argument<float> grad_proposal_cdf) {
  return detail::run_interlevel_backward<interlevel_inputs>(executor,
                                                            {{}, inputs, grad_loss, grad_proposal_cdf});
}

/// Computes that gradient from one `grad_loss` for every bin, such as `1 / bins` for the mean.
///
/// @param grad_loss The gradient of every loss.
/// @param inputs,grad_proposal_cdf As in the overload with an array.
///
/// It needs no scratch. Overlap and empty input are as in that overload.
template <class Executor>
status interlevel_loss_backward(const Executor& executor, const interlevel_inputs& inputs, float grad_loss,
                                view_argument<float> grad_proposal_cdf) {
  return detail::run_interlevel_backward<interlevel_inputs>(executor,
                                                            {{}, inputs, grad_loss, grad_proposal_cdf});
}

/// The two histograms of `blurred_interlevel_loss()`, on the same rays. The edges of both ascend, and are in
/// the same coordinate.
struct blurred_interlevel_inputs {
  bin_layout layout;                   ///< Each ray's final bins and edges.
  view<const float> edges;             ///< [final edges] The final edges.
  view<const float> weights;           ///< [final bins] Each final bin's weight.
  bin_layout proposal_layout;          ///< Each ray's proposal bins and edges.
  view<const float> proposal_edges;    ///< [proposal edges] The proposal's edges.
  view<const float> proposal_weights;  ///< [proposal bins] Each proposal bin's weight.
  float radius = 0.0f;                 ///< Half the blur's width, in the edges' coordinate; 0 or more.
};

/// Computes Zip-NeRF's loss for each proposal bin: `max(0, u - w)^2 / (w + 2^-23)`.
///
/// Here `w` is the bin's weight. `u` is the final weight that falls in it, once each final bin's is spread
/// evenly over that bin and blurred by a box. So a weight of 1 on [0.4, 0.6], with the radius 0.2, puts
/// (0.015625, 0.484375, 0.5) into the bins with the edges (0, 0.25, 0.5, 1). A final bin of no width is
/// skipped.
///
/// @param inputs The final histogram, the proposal's, and the blur's radius.
/// @param loss [proposal bins] Receives the losses.
///
/// It needs no scratch. The output must not overlap an input. On a ray without final bins, `u` is 0. With no
/// rays or no proposal bins, nothing is written.
template <class Executor>
status blurred_interlevel_loss(const Executor& executor, const blurred_interlevel_inputs& inputs,
                               view_argument<float> loss) {
  return detail::run_blurred_interlevel<blurred_interlevel_inputs>(executor, {{}, inputs, false, {}, loss});
}

/// Computes the gradient of `blurred_interlevel_loss()`, which only the proposal's weights get.
///
/// @param inputs As in the forward pass.
/// @param grad_loss [proposal bins] The gradient of the losses, or one number for all, such as `1 / bins` for
///   the mean.
/// @param grad_proposal_weights [proposal bins] Receives the gradient, which replaces what it held.
///
/// It needs no scratch. The output must not overlap an input. With no rays or no proposal bins, nothing is
/// written.
template <class Executor>
status blurred_interlevel_loss_backward(const Executor& executor, const blurred_interlevel_inputs& inputs,
                                        const per_ray<float>& grad_loss,
                                        view_argument<float> grad_proposal_weights) {
  return detail::run_blurred_interlevel<blurred_interlevel_inputs>(
      executor, {{}, inputs, true, grad_loss, grad_proposal_weights});
}

}  // namespace marchkit
