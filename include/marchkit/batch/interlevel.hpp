#pragma once

// The losses that teach a proposal's histogram to bound the final one from above. Both are given as ascending
// edges, in the same coordinate. No output may overlap an input.

#include "detail/resample/blurred_interlevel.hpp"
#include "detail/resample/interlevel.hpp"

namespace marchkit {

struct interlevel_inputs {
  bin_layout layout;             ///< Of the final bins.
  view<const float> edges, cdf;  ///< A row per final edge.
  ray_values proposal_edges;
  view<const float> proposal_cdf;  ///< A row per proposal edge.
};

/// For each final bin, loss = max(0, w - bound)^2 / (w + 1e-7), where w is its mass and `bound` that of every
/// proposal bin [a, b) that it touches. So w = 0.5 inside a proposal bin of mass 0.25 gives 0.125. Without
/// proposal bins the bound is 0.
template <class Executor>
status interlevel_loss(const Executor& executor, const interlevel_inputs& inputs, view_argument<float> loss) {
  detail::arguments check(executor);
  detail::check_interlevel(check, inputs);
  MARCHKIT_TRY(check.at_least("loss", loss, inputs.layout.bins.capacity()).result());
  return executor.for_each_group(inputs.layout.bins.rays(),
                                 detail::interlevel_forward<interlevel_inputs>{{}, inputs, loss});
}

/// The gradient of interlevel_loss(), which only the proposal's CDF gets. It is written, not added, and needs
/// nothing saved from the forward pass. `grad_loss` has a row per final bin.
template <class Executor>
status interlevel_loss_backward(const Executor& executor, const interlevel_inputs& inputs,
                                view_argument<const float> grad_loss,
                                view_argument<float> grad_proposal_cdf) {
  return detail::run_interlevel_backward<interlevel_inputs>(executor,
                                                            {{}, inputs, grad_loss, grad_proposal_cdf});
}

/// The same with one gradient for every bin, such as 1 / bins for the mean.
template <class Executor>
status interlevel_loss_backward(const Executor& executor, const interlevel_inputs& inputs, float grad_loss,
                                view_argument<float> grad_proposal_cdf) {
  return detail::run_interlevel_backward<interlevel_inputs>(executor,
                                                            {{}, inputs, grad_loss, grad_proposal_cdf});
}

struct blurred_interlevel_inputs {
  bin_layout layout;  ///< Of the final bins.
  view<const float> edges, weights;
  bin_layout proposal_layout;
  view<const float> proposal_edges, proposal_weights;
  float radius = 0.0f;  ///< Half the width of the blur, in the edges' coordinate.
};

/// Zip-NeRF's loss, for each proposal bin: max(0, u - w)^2 / (w + 2^-23), where w is its weight and u the
/// final weight that falls in it, once each final bin's is spread evenly over that bin and blurred by a box.
/// So a weight of 1 on [0.4, 0.6] with the radius 0.2 puts (0.015625, 0.484375, 0.5) into the bins (0, 0.25,
/// 0.5, 1). A final bin of no width is skipped.
template <class Executor>
status blurred_interlevel_loss(const Executor& executor, const blurred_interlevel_inputs& inputs,
                               view_argument<float> loss) {
  return detail::run_blurred_interlevel<blurred_interlevel_inputs>(executor, {{}, inputs, false, {}, loss});
}

/// Its gradient, which only the proposal's weights get. `grad_loss` is an array with a row for each proposal
/// bin, or one number for all, such as 1 / bins for the mean.
template <class Executor>
status blurred_interlevel_loss_backward(const Executor& executor, const blurred_interlevel_inputs& inputs,
                                        const per_ray<float>& grad_loss,
                                        view_argument<float> grad_proposal_weights) {
  return detail::run_blurred_interlevel<blurred_interlevel_inputs>(
      executor, {{}, inputs, true, grad_loss, grad_proposal_weights});
}

}  // namespace marchkit
