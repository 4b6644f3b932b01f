#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/proposal.hpp>

#include "bin_words.hpp"

namespace native {

/// Rays, whether the spacing is in disparity, t_min and t_max (see take_per_ray).
inline mk::ray_spacing take(word_reader& in, as<mk::ray_spacing> /*type*/) {
  const int64_t rays = in.integer();
  mk::ray_spacing along;
  along.function.kind = in.integer() != 0 ? mk::spacing_kind::disparity : mk::spacing_kind::uniform;
  along.t_min = take_per_ray(in, rays);
  along.t_max = take_per_ray(in, rays);
  return along;
}

/// Rays and their bins, edges, the CDF, the proposal's edges with their layout, and its CDF.
inline mk::interlevel_inputs take(word_reader& in, as<mk::interlevel_inputs> /*type*/) {
  const int64_t rays = in.integer(), bins = in.integer(), edges = rays * (bins + 1);
  mk::interlevel_inputs inputs;
  inputs.layout = mk::bin_layout::dense(rays, bins);
  inputs.edges = rows(in.pointer<const float>(), edges);
  inputs.cdf = rows(in.pointer<const float>(), edges);
  inputs.proposal_edges = take(in, as<mk::ray_values>{});
  inputs.proposal_cdf = rows(in.pointer<const float>(), inputs.proposal_edges.layout.capacity());
  return inputs;
}

/// The first level has no `cdf`.
template <class Executor>
mk::status propose(const Executor& executor, const mk::ray_values& edges, const float* cdf,
                   const mk::ray_spacing& along, const mk::resample_options& options,
                   const mk::ray_bins& output) {
  if (cdf == nullptr) return mk::first_proposal(executor, along, options, output);
  return mk::next_proposal(executor, edges, rows(cdf, edges.layout.capacity()), along, options, output);
}

template <class Executor>
mk::status interlevel(const Executor& executor, const mk::interlevel_inputs& inputs, float* loss) {
  return mk::interlevel_loss(executor, inputs, rows(loss, inputs.layout.bins.capacity()));
}

template <class Executor>
mk::status interlevel_backward(const Executor& executor, const mk::interlevel_inputs& inputs,
                               const float* grad_loss, float* grad_cdf) {
  return mk::interlevel_loss_backward(executor, inputs, rows(grad_loss, inputs.layout.bins.capacity()),
                                      rows(grad_cdf, inputs.proposal_edges.layout.capacity()));
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(propose)
MARCHKIT_TORCH_EXPORT(interlevel)
MARCHKIT_TORCH_EXPORT(interlevel_backward)
