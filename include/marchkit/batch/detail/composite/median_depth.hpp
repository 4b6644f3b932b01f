#pragma once

// The median of where a ray ends, by a segmented scan of the weights in fixed point.

#include "../segments/segment_engine.hpp"

namespace marchkit::detail {

/// A sum of weights and the largest value it has had, in fixed point. Integers add alike in any order, so
/// exactly one sample of a ray sees the sum first reach one half.
struct running_weight {
  static constexpr int fraction_bits = 40;
  static constexpr int64_t half = int64_t{1} << (fraction_bits - 1);

  int64_t sum = 0, peak = 0;

  MARCHKIT_INLINE static running_weight of_sample(float weight) {
    const float bounded = is_nan(weight) ? 0.0f : clamp(weight, -16.0f, 16.0f);
    const auto fixed = static_cast<int64_t>(rintf(bounded * power_of_two(fraction_bits)));
    return {fixed, greater<int64_t>(fixed, 0)};
  }
  MARCHKIT_INLINE static int64_t wrapping_add(int64_t a, int64_t b) {
    return static_cast<int64_t>(static_cast<uint64_t>(a) + static_cast<uint64_t>(b));
  }
  friend MARCHKIT_INLINE running_weight operator+(running_weight front, running_weight back) {
    return {wrapping_add(front.sum, back.sum), greater(front.peak, wrapping_add(front.sum, back.peak))};
  }
};

/// It reads the interval of one sample a ray.
struct median_operation : segment_operation {
  static constexpr int resident_warps = 20;
  using data = packet<float, items>;

  monoid<running_weight, plus> forward;
  intervals samples;
  view<const float> weights;
  view<float> median;

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return load_rows(weights, at);
  }
  MARCHKIT_INLINE running_weight forward_term(const data& d, int j) const {
    return running_weight::of_sample(d[j]);
  }
  MARCHKIT_INLINE float midpoint(int i) const { return halfway(samples.t_starts(i), samples.t_ends(i)); }

  template <class Group>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const data& d, const running_weight (&before)[items],
                             const nothing (& /*after*/)[items]) const {
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const bool crosses = before[j].peak < running_weight::half &&
                           (before[j] + forward_term(d, j)).peak >= running_weight::half;
      if (at.has(j) && crosses) median(at.rays[j]) = midpoint(at.first + j);
    }
  }
  MARCHKIT_INLINE void finish(int ray, const running_weight& total) const {
    if (total.peak >= running_weight::half) return;
    median(ray) = samples.layout.count(ray) > 0 ? midpoint(samples.layout.offset(ray + 1) - 1) : 0.0f;
  }
};

}  // namespace marchkit::detail
