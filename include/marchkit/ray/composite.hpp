#pragma once

#include "../core/vec3.hpp"

namespace marchkit {

namespace detail {

/// exp(-x).
MARCHKIT_INLINE float decay(float x) {
#if defined(__CUDA_ARCH__)
  float result;
  asm("ex2.approx.ftz.f32 %0, %1;" : "=f"(result) : "f"(x * -1.44269504f));
  return result;
#else
  return expf(-x);
#endif
}

/// 0 for no density or no width, even if the other is infinite. The edges may both be.
MARCHKIT_INLINE float optical_depth(float density, float t_start, float t_end) {
  return density == 0.0f || t_end == t_start ? 0.0f : density * (t_end - t_start);
}

/// Below this, 1 - exp(-x) would lose digits.
inline constexpr float thin_optical_depth = 0.125f;

/// -expm1(-x), given `through` = exp(-x).
MARCHKIT_INLINE float opacity_of(float x, float through) {
  float series = add_product(x, 1.0f / 120.0f, -1.0f / 24.0f);
  series = add_product(x, series, 1.0f / 6.0f);
  series = x * add_product(x, add_product(x, series, -0.5f), 1.0f);
  return fabsf(x) < thin_optical_depth ? series : 1.0f - through;
}

}  // namespace detail

/// What a stretch of a ray does to light. The two members sum to 1; both are kept, since a float holds
/// either precisely only while it is small.
struct attenuation {
  float transmittance = 1.0f;
  float opacity = 0.0f;

  /// Of one sample. Alpha is not clamped.
  MARCHKIT_INLINE static attenuation of_alpha(float alpha) { return {1.0f - alpha, alpha}; }

  /// Of one sample: alpha = -expm1(-density * width), and 0 if either is 0, even if the other is infinite.
  MARCHKIT_INLINE static attenuation of_density(float density, float width);
};

namespace detail {

MARCHKIT_INLINE attenuation light_of(float optical_depth) {
#if !defined(__CUDA_ARCH__)
  // A CPU saves a library call.
  if (fabsf(optical_depth) < thin_optical_depth)
    return attenuation::of_alpha(opacity_of(optical_depth, 1.0f));
#endif
  const float through = decay(optical_depth);
  return {through, opacity_of(optical_depth, through)};
}

}  // namespace detail

MARCHKIT_INLINE attenuation attenuation::of_density(float density, float width) {
  return detail::light_of(detail::optical_depth(density, 0.0f, width));
}

/// Two stretches in a row.
MARCHKIT_INLINE attenuation over(attenuation front, attenuation back) {
  const float opacity = detail::add_product(front.transmittance, back.opacity, front.opacity);
  // A product of many factors near 1 would drift.
  return {opacity < 0.5f ? 1.0f - opacity : front.transmittance * back.transmittance, opacity};
}

/// The sums over a stretch of a ray, before the background. A default one is an empty stretch.
template <int Channels>
struct composited {
  attenuation light;
  float depth = 0.0f;                             ///< The sum of weight times midpoint.
  float color[Channels > 0 ? Channels : 1] = {};  ///< The sum of weight times value.

  /// Of one sample with `Channels` values. A transparent one gives zeros, even at an infinite distance.
  MARCHKIT_INLINE static composited of_sample(attenuation light, float midpoint, const float* values) {
    composited result{light, detail::weigh(light.opacity, midpoint)};
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) result.color[c] = detail::weigh(light.opacity, values[c]);
    return result;
  }
};

/// Two stretches in a row: each sum becomes front + T_front * back.
template <int Channels>
MARCHKIT_INLINE composited<Channels> over(const composited<Channels>& front,
                                          const composited<Channels>& back) {
  const float through = front.light.transmittance;
  composited<Channels> result{over(front.light, back.light),
                              detail::add_weighed(through, back.depth, front.depth)};
  MARCHKIT_UNROLL
  for (int c = 0; c != Channels; ++c)
    result.color[c] = detail::add_weighed(through, back.color[c], front.color[c]);
  return result;
}

/// over() as an operator for scans and reductions.
struct front_to_back {
  template <class T>
  MARCHKIT_INLINE T operator()(const T& front, const T& back) const {
    return over(front, back);
  }
};

/// What an in-kernel field returns for a sample, with any number of channels.
template <int Channels>
struct field_values {
  static constexpr int channels = Channels;

  float density = 0.0f;
  float values[Channels] = {};
};

/// The same for RGB.
struct radiance {
  static constexpr int channels = 3;

  float density = 0.0f;
  vec3 color;
};

namespace detail {

/// For products of very many, from whichever member holds it precisely.
MARCHKIT_INLINE double precise_transmittance(attenuation light) {
  return light.opacity < 0.5f ? 1.0 - static_cast<double>(light.opacity)
                              : static_cast<double>(light.transmittance);
}

template <int Channels>
MARCHKIT_INLINE field_values<Channels> as_field_values(const field_values<Channels>& result) {
  return result;
}
MARCHKIT_INLINE field_values<3> as_field_values(const radiance& result) {
  return {result.density, {result.color.x, result.color.y, result.color.z}};
}

}  // namespace detail
}  // namespace marchkit
