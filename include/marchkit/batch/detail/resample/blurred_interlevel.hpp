#pragma once

// Zip-NeRF's interlevel loss. A group takes a ray, and a lane sums what each nearby final bin gives to one
// proposal bin.
//
// Invariant: every term is a share of one bin's weight, between 0 and 1. Running sums of the blurred density,
// as published, cancel in float when a bin is narrow.

#include "bin_arguments.hpp"
#include "ray_search.hpp"

namespace marchkit::detail {

/// The share of the bin [a, b] that lies left of x, once it is blurred by a box of half-width `radius`.
MARCHKIT_INLINE float blurred_share(float a, float b, float x, float radius) {
  // From a, so that a narrow bin far from 0 keeps its digits.
  const float width = b - a, high = (x - a) + radius;
  const float lo = clamp((x - a) - radius, 0.0f, width), hi = clamp(high, 0.0f, width);
  const float partly = hi > lo ? (hi - lo) * (((high - lo) + (high - hi)) / (4.0f * radius)) : 0.0f;
  return (lo + partly) / width;
}

template <class Inputs>
struct blurred_interlevel : without_shared_memory {
  Inputs in;
  bool is_backward;
  per_ray<float> grad_loss;  ///< Indexed by proposal bin.
  view<float> output;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t index) const {
    const auto ray = static_cast<int>(index);
    const view<const float> keys = ray_rows(in.proposal_layout.edges, ray).of(in.proposal_edges);
    const int first = in.proposal_layout.bins.offset(ray);
    MARCHKIT_NO_UNROLL
    for (int i = group.rank(); i < in.proposal_layout.count(ray); i += Group::size) {
      const float weight = in.proposal_weights(first + i);
      const float excess = greater(mass_between(ray, keys(i), keys(i + 1)) - weight, 0.0f);
      const float relative = excess / (greater(weight, 0.0f) + 0x1p-23f);
      output(first + i) =
          is_backward ? weigh(grad_loss[first + i], -relative * (2.0f + relative)) : excess * relative;
    }
  }

 private:
  MARCHKIT_INLINE float mass_between(int ray, float from, float to) const {
    const int bins = in.layout.count(ray);
    if (bins == 0) return 0.0f;
    const view<const float> edges = ray_rows(in.layout.edges, ray).of(in.edges),
                            weights = ray_rows(in.layout.bins, ray).of(in.weights);
    int start[1];
    last_not_above(edges, bins, {from - in.radius}, start);
    double mass = 0.0;  // A float would drift over many bins.
    MARCHKIT_NO_UNROLL
    for (int k = start[0]; k < bins && edges(k) - in.radius <= to; ++k) {
      const float a = edges(k), b = edges(k + 1);
      if (b > a)
        mass += weigh(blurred_share(a, b, to, in.radius) - blurred_share(a, b, from, in.radius), weights(k));
    }
    return static_cast<float>(mass);
  }
};

template <class Inputs, class Executor>
status run_blurred_interlevel(const Executor& executor, const blurred_interlevel<Inputs>& pass) {
  const Inputs& in = pass.in;
  const int64_t rays = in.layout.bins.rays(), n = in.proposal_layout.bins.capacity();
  arguments check(executor);
  check_bin_layout(check, in.layout);
  check_edges(check, "edges", {in.layout.edges, in.edges}, rays);
  check.at_least("weights", in.weights, in.layout.bins.capacity());
  check_rays(check, "proposal_layout.bins", in.proposal_layout.bins, rays);
  check_edge_layout(check, "proposal_layout.edges", in.proposal_layout);
  check_edges(check, "proposal_edges", {in.proposal_layout.edges, in.proposal_edges}, rays);
  check.at_least("proposal_weights", in.proposal_weights, n)
      .require(is_finite(in.radius) && in.radius >= 0.0f, "radius", "must be finite and not negative");
  if (pass.grad_loss.is_array()) check.at_least("grad_loss", pass.grad_loss.array(), n);
  MARCHKIT_TRY(check.at_least(pass.is_backward ? "grad_proposal_weights" : "loss", pass.output, n).result());
  return executor.for_each_group(rays, pass);
}

}  // namespace marchkit::detail
