#pragma once

// Mip-NeRF 360's distortion loss. A stretch of samples carries its sums relative to its own two ends, so
// every term is a product of weights and gaps: nothing cancels, however far along the ray it lies.

#include "detail/weighted_intervals.hpp"

namespace marchkit {
namespace detail {

/// The end of an empty stretch. It is finite, since gaps to it are multiplied by a weight of zero.
inline constexpr float no_edge = -1e37f;

/// A stretch's weight, and the sum of weight times distance from one of its ends.
struct lever {
  float weight = 0.0f, edge = no_edge, moment = 0.0f;
};

/// Measures from the end of the last sample.
struct about_last_edge {
  MARCHKIT_INLINE lever operator()(const lever& front, const lever& back) const {
    const float edge = back.edge == no_edge ? front.edge : back.edge;
    return {front.weight + back.weight, edge,
            fmaf(front.weight, edge - front.edge, front.moment + back.moment)};
  }
};

/// Measures from the start of the first sample.
struct about_first_edge {
  MARCHKIT_INLINE lever operator()(const lever& front, const lever& back) const {
    const float edge = front.edge == no_edge ? back.edge : front.edge;
    return {front.weight + back.weight, edge,
            fmaf(back.weight, back.edge - edge, front.moment + back.moment)};
  }
};

struct distortion_sums {
  float weight = 0.0f, first = no_edge, last = no_edge, from_first = 0.0f, to_last = 0.0f, half_loss = 0.0f;

  friend MARCHKIT_INLINE distortion_sums operator+(const distortion_sums& a, const distortion_sums& b) {
    const lever front =
        about_first_edge{}({a.weight, a.first, a.from_first}, {b.weight, b.first, b.from_first});
    const lever back = about_last_edge{}({a.weight, a.last, a.to_last}, {b.weight, b.last, b.to_last});
    const float behind = fmaf(b.weight, b.first - a.last, b.from_first);
    const float loss = fmaf(a.weight, behind, fmaf(b.weight, a.to_last, a.half_loss + b.half_loss));
    return {front.weight, front.edge, back.edge, front.moment, back.moment, loss};
  }
};

struct distortion_operation : weighted_intervals {
  static constexpr bool finishes = true;
  static constexpr int resident_warps = 24;

  monoid<distortion_sums, plus> forward;
  view<float> loss;

  MARCHKIT_INLINE distortion_sums forward_term(const data& d, int j) const {
    const float w = d.weights[j], moment = d.moment(j);
    return {w, d.t_starts[j], d.t_ends[j], moment, moment, w * moment * (1.0f / 3.0f)};
  }
  MARCHKIT_INLINE void finish(int ray, const distortion_sums& total) const {
    loss(ray) = 2.0f * total.half_loss;
  }
};

struct distortion_gradient_operation : weighted_intervals {
  static constexpr bool stores = true, needs_rays = true;
  static constexpr int resident_warps = 24;

  monoid<lever, about_last_edge> forward;
  monoid<lever, about_first_edge> backward;
  view<const float> grad_loss;
  view<float> grad_weights;

  MARCHKIT_INLINE lever forward_term(const data& d, int j) const {
    return {d.weights[j], d.t_ends[j], d.moment(j)};
  }
  MARCHKIT_INLINE lever backward_term(const data& d, int j) const {
    return {d.weights[j], d.t_starts[j], d.moment(j)};
  }

  template <class Group>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const data& d, const lever (&before)[items], const lever (&after)[items]) const {
    store_rows(grad_weights, at, [&](int j, int /*channel*/) {
      float sum = fmaf(d.moment(j), 2.0f / 3.0f, before[j].moment + after[j].moment);
      sum = fmaf(before[j].weight, (d.t_starts[j] - before[j].edge) + d.half_width(j), sum);
      sum = fmaf(after[j].weight, (after[j].edge - d.t_ends[j]) + d.half_width(j), sum);
      return 2.0f * sum * grad_loss(at.rays[j]);
    });
  }
};

}  // namespace detail

/// loss[ray] = sum over i and j of w[i] w[j] |m[i] - m[j]|, plus the sum of w[i]^2 width[i] / 3, where m is
/// the midpoint; 0 for an empty ray. So weights (0.5, 0.5) on [0, 1] and [1, 2] give 2/3. The samples of a
/// ray must be in order of m, except those of weight 0. The output may not overlap an input. The scratch is
/// segment_scratch_bytes(samples).
template <class Executor>
status distortion_loss(const Executor& executor, const intervals& samples, view<const float> weights,
                       view<float> loss, const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::distortion_operation op{{check, samples, weights}, {}, loss};
  check.exactly("loss", loss, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// grad_weights[i] = grad_loss[ray] * 2 (sum over j of w[j] |m[i] - m[j]| + w[i] width[i] / 3). It needs
/// nothing saved from the forward pass. For one value of grad_loss for all rays, pass strided(&value, rays,
/// 0).
template <class Executor>
status distortion_loss_backward(const Executor& executor, const intervals& samples, view<const float> weights,
                                view<const float> grad_loss, view<float> grad_weights,
                                const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::distortion_gradient_operation op{{check, samples, weights}, {}, {}, grad_loss, grad_weights};
  check.exactly("grad_loss", grad_loss, samples.layout.rays())
      .at_least("grad_weights", grad_weights, samples.layout.capacity());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

}  // namespace marchkit
