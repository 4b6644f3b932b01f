#pragma once

// The loss that teaches a proposal's histogram to bound the final one from above. Both are given as ascending
// edges, in the same coordinate, with a CDF at each. No output may overlap an input.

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
status interlevel_loss(const Executor& executor, const interlevel_inputs& inputs, view<float> loss) {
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
                                view<const float> grad_loss, view<float> grad_proposal_cdf) {
  return detail::run_interlevel_backward<interlevel_inputs>(executor,
                                                            {{}, inputs, grad_loss, grad_proposal_cdf});
}

/// The same with one gradient for every bin, such as 1 / bins for the mean.
template <class Executor>
status interlevel_loss_backward(const Executor& executor, const interlevel_inputs& inputs, float grad_loss,
                                view<float> grad_proposal_cdf) {
  return detail::run_interlevel_backward<interlevel_inputs>(executor,
                                                            {{}, inputs, grad_loss, grad_proposal_cdf});
}

}  // namespace marchkit
