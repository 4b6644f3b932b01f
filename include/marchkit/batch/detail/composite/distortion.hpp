#pragma once

// The distortion loss and its gradient in linear time, by segmented scans of weight and first moment. A
// stretch of samples carries its sums relative to one of its own edges, so accuracy does not depend on how
// far along the ray it lies.

#include "weighted_intervals.hpp"

namespace marchkit::detail {

/// A stretch's weight, and the sum of weight times the distance from a midpoint up to `anchor`. The anchor is
/// the start of a sample in the stretch's heavier part, so it lies among the weight. Only the moment can be
/// infinite, and no sum of levers multiplies it.
struct lever {
  float weight = 0.0f, anchor = 0.0f, moment = 0.0f;

  /// The sum of weight times the distance from a midpoint up to t.
  MARCHKIT_INLINE float moment_about(float t) const { return add_product(weight, t - anchor, moment); }

  friend MARCHKIT_INLINE lever operator+(const lever& a, const lever& b) {
    const bool moves = fabsf(b.weight) > fabsf(a.weight);
    return {a.weight + b.weight, moves ? b.anchor : a.anchor,
            add_product(moves ? a.weight : -b.weight, b.anchor - a.anchor, a.moment + b.moment)};
  }
};

/// Nothing for a sample of no weight, whose edges may be infinite.
template <int Items>
MARCHKIT_INLINE lever mass_of(const weighted_intervals::rows<Items>& d, int j) {
  const float weight = d.weights[j];
  return {weight, weight == 0.0f ? 0.0f : d.t_starts[j], weigh(weight, -d.half_width(j))};
}

struct distortion_sums {
  lever mass;
  float half_loss = 0.0f;

  friend MARCHKIT_INLINE distortion_sums operator+(const distortion_sums& a, const distortion_sums& b) {
    const float behind = add_product(b.mass.weight, b.mass.anchor - a.mass.anchor, -b.mass.moment);
    return {a.mass + b.mass,
            add_product(a.mass.weight, behind,
                        add_product(b.mass.weight, a.mass.moment, a.half_loss + b.half_loss))};
  }
};

struct distortion_operation : weighted_intervals {
  static constexpr bool zeros_are_neutral = true;
  static constexpr int ray_items = 4;

  monoid<distortion_sums, plus> forward;
  view<float> loss;

  bool all_tight() const { return tight_or_absent(t_starts, t_ends, weights); }

  template <int Items>
  MARCHKIT_INLINE distortion_sums forward_term(const rows<Items>& d, int j) const {
    const lever mass = mass_of(d, j);
    return {mass, mass.weight * mass.moment * (-1.0f / 3.0f)};
  }
  MARCHKIT_INLINE void finish(int ray, const distortion_sums& total) const {
    // Weight on an endless interval may have left a NaN in the loss, which is cheaper to mend here.
    loss(ray) = fabsf(total.mass.moment) == infinity ? infinity : 2.0f * total.half_loss;
  }
};

struct distortion_gradient_operation : weighted_intervals {
  static constexpr bool needs_rays = true, zeros_are_neutral = true;
  static constexpr int ray_items = 4;

  monoid<lever, plus> forward, backward;
  view<const float> grad_loss;
  view<float> grad_weights;

  bool all_tight() const { return tight_or_absent(t_starts, t_ends, weights, grad_weights); }

  template <int Items>
  MARCHKIT_INLINE lever forward_term(const rows<Items>& d, int j) const {
    return mass_of(d, j);
  }
  template <int Items>
  MARCHKIT_INLINE lever backward_term(const rows<Items>& d, int j) const {
    return mass_of(d, j);
  }

  template <class Group, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const rows<Items>& d, const lever (&before)[Items],
                             const lever (&after)[Items]) const {
    store_rows(grad_weights, at, [&](int j, int /*channel*/) {
      // The distances to the sample's start, and then what its midpoint adds to them.
      const float t = d.t_starts[j];
      const float pull = add_product(d.weights[j], 2.0f / 3.0f, before[j].weight - after[j].weight);
      const float sum =
          add_weighed(pull, d.half_width(j), before[j].moment_about(t) - after[j].moment_about(t));
      return weigh(2.0f * grad_loss(at.rays[j]), t == infinity ? t : sum);
    });
  }
};

}  // namespace marchkit::detail
