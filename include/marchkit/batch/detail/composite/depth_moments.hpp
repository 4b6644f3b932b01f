#pragma once

// The mean and variance of where a ray ends, by Chan's pairwise merging of central moments.

#include "weighted_intervals.hpp"

namespace marchkit::detail {

/// Sums of w, w (m - centre) and w (m - centre)^2. The centre follows the mean, so the sums stay small
/// however far away the samples are; it need not be exact, since `first` holds what it misses.
/// Weight on an endless interval makes `first` infinite, and leaves `second` without meaning.
struct central_moments {
  float weight = 0.0f, centre = 0.0f, first = 0.0f, second = 0.0f;

  MARCHKIT_INLINE central_moments about(float point) const {
    const float shift = centre - point, moved = fma_exact(weight, shift, first);
    return {weight, point, moved, fma_exact(shift, first + moved, second)};
  }

  friend MARCHKIT_INLINE central_moments operator+(central_moments a, central_moments b) {
    const float share = divide_roughly(fabsf(b.weight), fabsf(a.weight) + fabsf(b.weight) + 1e-30f);
    const float middle = share < 0.5f ? fma_exact(share, b.centre - a.centre, a.centre)
                                      : fma_exact(1.0f - share, a.centre - b.centre, b.centre);
    a = a.about(middle);
    b = b.about(middle);
    return {a.weight + b.weight, middle, a.first + b.first, a.second + b.second};
  }
};

struct ray_depth {
  bool faint, endless;
  float scale, expected, from_centre, variance;

  MARCHKIT_INLINE ray_depth(const central_moments& sums, float min_opacity)
      : faint(sums.weight < min_opacity),
        endless(fabsf(sums.first) == infinity),
        scale(1.0f / (faint ? min_opacity : sums.weight)),
        expected(fma_exact(sums.first, scale, faint ? sums.weight * scale * sums.centre : sums.centre)),
        from_centre(faint ? expected - sums.centre : sums.first * scale),
        variance(endless ? infinity
                         : fma_exact(from_centre, fma_exact(sums.weight, from_centre, -2.0f * sums.first),
                                     sums.second) *
                               scale) {}
};

struct moment_operation : weighted_intervals {
  monoid<central_moments, plus> forward;
  float min_opacity;

  template <class Executor>
  moment_operation(arguments<Executor>& check, const intervals& samples, view<const float> sample_weights,
                   float least_opacity)
      : weighted_intervals(check, samples, sample_weights), min_opacity(least_opacity) {
    check.require(is_finite(min_opacity) && min_opacity >= 1e-20f, "options.min_opacity",
                  "must be finite and at least 1e-20");
  }

  MARCHKIT_INLINE central_moments forward_term(const data& d, int j) const {
    const float weight = d.weights[j];
    if (weight == 0.0f) return {};
    if (d.t_ends[j] == infinity) return {weight, 0.0f, weight * infinity, 0.0f};
    // The midpoint is rounded, and `first` makes up for that.
    const float centre = d.t_starts[j] + d.half_width(j), rest = (d.t_starts[j] - centre) + d.half_width(j);
    return {weight, centre, weight * rest, weight * rest * rest};
  }
};

struct depth_operation : moment_operation {
  view<float> expected, variance;

  MARCHKIT_INLINE void finish(int ray, const central_moments& total) const {
    const ray_depth depth(total, min_opacity);
    if (expected.present()) expected(ray) = depth.expected;
    if (variance.present()) variance(ray) = depth.variance < 0.0f ? 0.0f : depth.variance;
  }
};

/// A scan each way gives every sample its ray's totals, with nothing stored for each ray.
struct depth_gradient_operation : moment_operation {
  static constexpr bool needs_rays = true;
  static constexpr int resident_warps = 12;

  monoid<central_moments, plus> backward;
  view<const float> grad_expected, grad_variance;
  view<float> grad_weights, grad_t_starts, grad_t_ends;

  MARCHKIT_INLINE central_moments backward_term(const data& d, int j) const { return forward_term(d, j); }

  template <class Group>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const data& d, const central_moments (&before)[items],
                             const central_moments (&after)[items]) const {
    float by_weight[items], by_edge[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const central_moments total = before[j] + forward_term(d, j) + after[j];
      const ray_depth depth(total, min_opacity);
      // A faint ray's expected depth is pulled towards 0, far from the centre.
      const float radius = d.t_ends[j] == infinity ? infinity : d.half_width(j);
      const float deviation = depth.faint ? (d.t_starts[j] + radius) - depth.expected
                                          : ((d.t_starts[j] - total.centre) + radius) - depth.from_centre;
      const float by_variance = grad_variance.present() ? grad_variance(at.rays[j]) : 0.0f;
      float by_expected = grad_expected.present() ? grad_expected(at.rays[j]) : 0.0f;
      float common = -weigh(by_variance, depth.variance);
      if (depth.faint) {
        // The divisor is constant, and the deviations no longer sum to zero.
        by_expected -=
            2.0f * by_variance * depth.scale * fma_exact(-total.weight, depth.from_centre, total.first);
        common = by_expected * depth.expected;
      }
      const float slope = add_weighed(add_weighed(by_variance, deviation, by_expected), deviation, common);
      const float edge_slope = add_weighed(by_variance, deviation, 0.5f * by_expected);
      by_weight[j] = depth.endless ? 0.0f : slope * depth.scale;
      by_edge[j] = depth.endless ? 0.0f : weigh(d.weights[j] * depth.scale, edge_slope);
    }
    store_rows(grad_weights, at, [&](int j, int /*channel*/) { return by_weight[j]; });
    store_rows(grad_t_starts, at, [&](int j, int /*channel*/) { return by_edge[j]; });
    store_rows(grad_t_ends, at, [&](int j, int /*channel*/) { return by_edge[j]; });
  }
};

}  // namespace marchkit::detail
