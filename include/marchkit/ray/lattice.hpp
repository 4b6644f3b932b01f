#pragma once

// Where the edges of march_options lie, in closed form.

#include "march_options.hpp"

namespace marchkit::detail {

/// log2(1 + x) for x in [0, 16], with the same bits on every machine.
MARCHKIT_INLINE double log2_of_one_plus(double x) {
  double whole = 0.0;
  MARCHKIT_NO_UNROLL  // Ordinary cones never enter it.
  for (int i = 0; i < 5 && x > 0.5; ++i) {
    x = 0.5 * (x - 1.0);
    whole += 1.0;
  }
  const double z = x / (2.0 + x), z_squared = z * z;
  double series = 0.0;  // atanh(z) / z
  for (int n = 21; n > 0; n -= 2) series = fma(series, z_squared, 1.0 / n);
  return fma(z * series, 2.8853900817779268, whole);
}

/// The lowest k in [0, limit] at which a monotone predicate holds, else limit. A good guess ends it in two
/// probes, and a bad one changes nothing but the time.
template <class Predicate>
MARCHKIT_INLINE int search_from(float guess, int limit, Predicate holds) {
  int low = 0, high = limit, probe = floor_to_index(guess, limit - 1), stride = 1;
  while (low < high) {
    const bool found = holds(probe);
    high = found ? probe : high;
    low = found ? low : probe + 1;
    probe += found ? -stride : stride;
    stride = lesser(2 * stride, limit);
    if (probe < low || probe >= high) probe = (low + high) / 2;
  }
  return low;
}

/// What the lattices of all rays share.
struct stepping {
  float step = 0.0f, cone_angle = 0.0f, max_step = infinity;
  float growth_high = 0.0f, growth_low = 0.0f;  ///< log2(1 + cone_angle) as the sum of two floats.
  float growth_start = infinity, growth_end = infinity;
  float most_growing_steps = 0.0f;  ///< Keeps the power finite.
  float steps_per_unit = 0.0f;      ///< Of uniform steps, for jumps. It errs on the low side.
  float t_limit = 0.0f;             ///< From here on, floats are too coarse for the step.

  stepping() = default;
  MARCHKIT_INLINE explicit stepping(const march_options& options)
      : step(options.step), max_step(options.max_step) {
    constexpr float steps_in_a_float = 8388608.0f, largest = 1e36f, finest_cone = 1.0f / 2097152.0f;
    steps_per_unit = divide_roughly(1.0f - 0x1p-17f, fmaxf(step, 1e-30f));
    t_limit = fminf(step * steps_in_a_float, largest);
    if (!(options.cone_angle > 0.0f) || !(max_step > step)) return;
    // Never 0, from which nothing would grow.
    const float start = fmaxf(divide_exact(step, options.cone_angle), 0x1p-149f);
    if (options.cone_angle < finest_cone) {
      t_limit = fminf(t_limit, start);
      return;
    }
    cone_angle = options.cone_angle;
    const double growth = log2_of_one_plus(cone_angle);
    growth_high = static_cast<float>(growth);
    growth_low = static_cast<float>(growth - static_cast<double>(growth_high));
    growth_start = start;
    growth_end = divide_exact(max_step, cone_angle);
    most_growing_steps = floorf(divide_exact(125.0f, growth_high));
    t_limit = fminf(fminf(max_step * steps_in_a_float, start * 1e34f), largest);
  }

  MARCHKIT_INLINE bool uniform() const { return cone_angle == 0.0f; }
  /// Uniform steps, in a form from which the compiler can tell that they are.
  MARCHKIT_INLINE stepping as_uniform() const {
    stepping same = *this;
    same.cone_angle = 0.0f;
    return same;
  }
};

/// One ray's edges in closed form: linear, then geometric, then linear again. Edge k depends on k alone,
/// so lanes compute it independently and skipping cannot move it. Indices are floats, which hold them
/// exactly.
struct lattice {
  static constexpr float never = 2.0f * limits::steps_per_ray;

  float t_first = 0.0f;
  float k_growing = never, t_growing = infinity;
  float k_capped = never, t_capped = infinity;

  lattice() = default;
  MARCHKIT_INLINE lattice(const stepping& s, float first_edge) : t_first(first_edge) {
    if (s.uniform()) return;
    // The quotient can be a step out for a distant first edge, so the edges themselves decide. Growth from an
    // edge below the start would be too slow, or from 0 none at all.
    k_growing = ceilf(divide_exact(s.growth_start - t_first, s.step));
    if (uniform_edge(s, k_growing - 1.0f) >= s.growth_start) k_growing -= 1.0f;
    if (uniform_edge(s, k_growing) < s.growth_start) k_growing += 1.0f;
    k_growing = fminf(fmaxf(k_growing, 0.0f), never);
    t_growing = uniform_edge(s, k_growing);
    if (!(s.growth_end < s.t_limit)) return;
    const float guess = divide_roughly(log2_roughly(divide_roughly(s.growth_end, t_growing)), s.growth_high);
    const auto steps = static_cast<float>(search_from(guess, limits::steps_per_ray + 1, [&](int j) {
      return grown(s, static_cast<float>(j)) >= s.growth_end;
    }));
    k_capped = k_growing + steps;
    t_capped = grown(s, steps);
  }

  MARCHKIT_INLINE static float uniform_edge(const stepping& s, float k, float first_edge) {
    return fma_exact(k, s.step, first_edge);
  }
  MARCHKIT_INLINE float uniform_edge(const stepping& s, float k) const { return uniform_edge(s, k, t_first); }
  MARCHKIT_INLINE float cone_edge(const stepping& s, float k) const {
    const float curved = grown(s, fmaxf(k - k_growing, 0.0f));
    const float late = k > k_capped ? fma_exact(k - k_capped, s.max_step, t_capped) : curved;
    return k <= k_growing ? uniform_edge(s, k) : late;
  }
  MARCHKIT_INLINE float edge(const stepping& s, float k) const {
    return s.uniform() ? uniform_edge(s, k) : cone_edge(s, k);
  }

  MARCHKIT_INLINE static float between(float t_start, float t_end) {
    return multiply_exact(0.5f, t_start + t_end);
  }
  MARCHKIT_INLINE float midpoint(const stepping& s, int k) const {
    return between(edge(s, static_cast<float>(k)), edge(s, static_cast<float>(k + 1)));
  }

  MARCHKIT_INLINE float uniform_midpoint(const stepping& s, int k) const {
    return between(uniform_edge(s, static_cast<float>(k)), uniform_edge(s, static_cast<float>(k + 1)));
  }

  /// Roughly the step at t.
  MARCHKIT_INLINE float step_near(const stepping& s, float t) const {
    if (t > t_capped) return k_capped + divide_roughly(t - t_capped, s.max_step);
    if (t > t_growing)
      return k_growing + divide_roughly(log2_roughly(divide_roughly(t, t_growing)), s.growth_high);
    return divide_roughly(t - t_first, s.step);
  }

 private:
  MARCHKIT_INLINE float grown(const stepping& s, float steps) const {
    return multiply_exact(t_growing,
                          exp2_of_product(fminf(steps, s.most_growing_steps), s.growth_high, s.growth_low));
  }
};

}  // namespace marchkit::detail
