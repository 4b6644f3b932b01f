#pragma once

#include "../segments/segment_engine.hpp"

namespace marchkit::detail {

/// A base for operations that read each sample's interval and weight.
struct weighted_intervals : segment_operation {
  static constexpr int items = 8, resident_warps = 16;

  view<const float> t_starts, t_ends, weights;

  template <int Items>
  struct rows {
    packet<float, Items> t_starts, t_ends, weights;

    MARCHKIT_INLINE float half_width(int j) const { return halfway(t_ends[j], -t_starts[j]); }
  };
  using data = rows<items>;

  template <class Executor>
  weighted_intervals(arguments<Executor>& check, const intervals& samples, view<const float> sample_weights)
      : t_starts(samples.t_starts), t_ends(samples.t_ends), weights(sample_weights) {
    check.samples(samples).at_least("weights", weights, samples.layout.capacity()).in_order(samples, weights);
  }

  template <class Group, int Items>
  MARCHKIT_INLINE rows<Items> load(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at) const {
    return {load_rows(t_starts, at), load_rows(t_ends, at), load_rows(weights, at)};
  }
  template <class Group, int Items>
  MARCHKIT_INLINE rows<Items> load_forward(const Group& group, nothing& unused, const tile<Items>& at) const {
    return load(group, unused, at);
  }
};

}  // namespace marchkit::detail
