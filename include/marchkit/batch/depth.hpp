#pragma once

// Statistics of where a ray ends, from its weights w and midpoints m. An empty ray gets 0. No output may
// overlap an input. The scratch is segment_scratch_bytes(samples).

#include "detail/composite/weighted_intervals.hpp"

namespace marchkit {

struct depth_options {
  /// Sums are divided by the larger of this and the opacity, sum(w). The default is float's epsilon.
  float min_opacity = 1.1920929e-7f;
};

/// For each ray: depth_moments()'s outputs, or their gradients if T is const. Each is optional.
template <class T = float>
struct depth_arrays {
  view<T> expected = {}, variance = {};
};

/// For each sample. Each is optional.
struct weight_gradients {
  view<float> weights = {}, t_starts = {}, t_ends = {};
};

namespace detail {

/// Sums of w, w (m - centre) and w (m - centre)^2. The centre follows the mean, so the sums stay small
/// however far away the samples are; it need not be exact, since `first` holds what it misses.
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
  bool faint;
  float scale, expected, from_centre, variance;

  MARCHKIT_INLINE ray_depth(const central_moments& sums, float min_opacity)
      : faint(sums.weight < min_opacity),
        scale(1.0f / (faint ? min_opacity : sums.weight)),
        expected(fma_exact(sums.first, scale, faint ? sums.weight * scale * sums.centre : sums.centre)),
        from_centre(faint ? expected - sums.centre : sums.first * scale),
        variance(
            fma_exact(from_centre, fma_exact(sums.weight, from_centre, -2.0f * sums.first), sums.second) *
            scale) {}
};

struct moment_operation : weighted_intervals {
  monoid<central_moments, plus> forward;
  float min_opacity;

  template <class Executor>
  moment_operation(arguments<Executor>& check, const intervals& samples, view<const float> sample_weights,
                   const depth_options& options)
      : weighted_intervals(check, samples, sample_weights), min_opacity(options.min_opacity) {
    check.require(is_finite(min_opacity) && min_opacity >= 1e-20f, "options.min_opacity",
                  "must be finite and at least 1e-20");
  }

  MARCHKIT_INLINE central_moments forward_term(const data& d, int j) const {
    // The midpoint is rounded, and `first` makes up for that.
    const float centre = d.t_starts[j] + d.half_width(j), rest = (d.t_starts[j] - centre) + d.half_width(j);
    return {d.weights[j], centre, d.weights[j] * rest, d.weights[j] * rest * rest};
  }
};

struct depth_operation : moment_operation {
  static constexpr bool finishes = true;

  depth_arrays<float> out;

  MARCHKIT_INLINE void finish(int ray, const central_moments& total) const {
    const ray_depth depth(total, min_opacity);
    if (out.expected.present()) out.expected(ray) = depth.expected;
    if (out.variance.present()) out.variance(ray) = depth.variance < 0.0f ? 0.0f : depth.variance;
  }
};

/// A scan each way gives every sample its ray's totals, with nothing stored for each ray.
struct depth_gradient_operation : moment_operation {
  static constexpr bool stores = true, needs_rays = true;

  monoid<central_moments, plus> backward;
  depth_arrays<const float> upstream;
  weight_gradients out;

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
      const float deviation = ((d.t_starts[j] - total.centre) + d.half_width(j)) - depth.from_centre;
      const float by_variance = upstream.variance.present() ? upstream.variance(at.rays[j]) : 0.0f;
      float by_expected = upstream.expected.present() ? upstream.expected(at.rays[j]) : 0.0f;
      if (depth.faint) {
        // The divisor is constant, and the deviations no longer sum to zero.
        by_expected -=
            2.0f * by_variance * depth.scale * fma_exact(-total.weight, depth.from_centre, total.first);
        by_weight[j] = by_expected * (d.t_starts[j] + d.half_width(j)) + by_variance * deviation * deviation;
      } else {
        by_weight[j] = by_expected * deviation + by_variance * (deviation * deviation - depth.variance);
      }
      by_weight[j] *= depth.scale;
      by_edge[j] = d.weights[j] * depth.scale * fma_exact(by_variance, deviation, 0.5f * by_expected);
    }
    store_rows(out.weights, at, [&](int j, int /*channel*/) { return by_weight[j]; });
    store_rows(out.t_starts, at, [&](int j, int /*channel*/) { return by_edge[j]; });
    store_rows(out.t_ends, at, [&](int j, int /*channel*/) { return by_edge[j]; });
  }
};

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
  static constexpr bool stores = true, finishes = true;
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
  MARCHKIT_INLINE float midpoint(int i) const { return 0.5f * (samples.t_starts(i) + samples.t_ends(i)); }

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

}  // namespace detail

/// expected = sum(w m) / z and variance = sum(w (m - expected)^2) / z, where z = max(sum(w), min_opacity). So
/// weights (0.25, 0.25) at midpoints (1, 3) give 2 and 1. The variance is as accurate far along a ray as near
/// its origin, and never negative.
template <class Executor>
status depth_moments(const Executor& executor, const intervals& samples, view<const float> weights,
                     const depth_options& options, const depth_arrays<float>& output,
                     const scratch_view& scratch) {
  detail::arguments check(executor);
  const detail::depth_operation op{{check, samples, weights, options}, output};
  check.absent_or_exactly("output.expected", output.expected, samples.layout.rays())
      .absent_or_exactly("output.variance", output.variance, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// Its gradients, from the same inputs; it needs nothing saved from the forward pass.
template <class Executor>
status depth_moments_backward(const Executor& executor, const intervals& samples, view<const float> weights,
                              const depth_options& options, const depth_arrays<const float>& gradients,
                              const weight_gradients& output, const scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  detail::arguments check(executor);
  const detail::depth_gradient_operation op{{check, samples, weights, options}, {}, gradients, output};
  check.absent_or_exactly("gradients.expected", gradients.expected, samples.layout.rays())
      .absent_or_exactly("gradients.variance", gradients.variance, samples.layout.rays())
      .absent_or_at_least("output.weights", output.weights, n)
      .absent_or_at_least("output.t_starts", output.t_starts, n)
      .absent_or_at_least("output.t_ends", output.t_ends, n);
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// The midpoint of the first sample at which the running sum of w reaches 1/2, else that of the last. The sum
/// is exact in multiples of 2^-40, so every executor picks the same sample. A NaN weight counts as 0.
template <class Executor>
status median_depth(const Executor& executor, const intervals& samples, view<const float> weights,
                    view<float> median, const scratch_view& scratch) {
  detail::arguments check(executor);
  check.samples(samples)
      .at_least("weights", weights, samples.layout.capacity())
      .exactly("median", median, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout,
                              detail::median_operation{{}, {}, samples, weights, median}, scratch);
}

}  // namespace marchkit
