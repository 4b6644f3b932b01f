#pragma once

/// @file
/// The formulas of compositing for one sample or one stretch of a ray, for use in your own kernel.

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

/// What a stretch of a ray does to light. A default one lets all light through. The two members sum to 1, and
/// both are kept because a float holds either precisely only while it is small.
struct attenuation {
  float transmittance = 1.0f;  ///< The share of the light that passes.
  float opacity = 0.0f;        ///< The share that is stopped, which for one sample is its alpha.

  /// The attenuation of one sample with this alpha, which is not clamped.
  MARCHKIT_INLINE static attenuation of_alpha(float alpha) { return {1.0f - alpha, alpha}; }

  /// The attenuation of one sample, whose alpha is `-expm1(-density * width)`. If either argument is 0, so is
  /// alpha, even if the other is infinite.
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

/// Joins two stretches in a row into one, whose transmittance is the product of theirs.
MARCHKIT_INLINE attenuation over(attenuation front, attenuation back) {
  const float opacity = detail::add_product(front.transmittance, back.opacity, front.opacity);
  // A product of many factors near 1 would drift.
  return {opacity < 0.5f ? 1.0f - opacity : front.transmittance * back.transmittance, opacity};
}

/// The sums over a stretch of a ray, before the background. A default one is an empty stretch. A sample's
/// weight is its alpha times the transmittance in front of it.
template <int Channels>
struct composited {
  attenuation light;                              ///< The transmittance and opacity of the whole stretch.
  float depth = 0.0f;                             ///< The sum of weight times midpoint.
  float color[Channels > 0 ? Channels : 1] = {};  ///< The sum of weight times value, for each channel.

  /// The sums of one sample, whose `values` are `Channels` floats. A transparent sample gives zeros, even at
  /// an infinite distance.
  MARCHKIT_INLINE static composited of_sample(attenuation light, float midpoint, const float* values) {
    composited result{light, detail::weigh(light.opacity, midpoint)};
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) result.color[c] = detail::weigh(light.opacity, values[c]);
    return result;
  }
};

/// Joins two stretches in a row into one. Each sum becomes the front's, plus the back's times the front's
/// transmittance.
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

/// Compositing as the operator of a scan or a reduction, over `attenuation` or `composited`.
struct front_to_back {
  /// Gives `over(front, back)`.
  template <class T>
  MARCHKIT_INLINE T operator()(const T& front, const T& back) const {
    return over(front, back);
  }
};

/// What a field that runs inside a kernel returns for a sample, with any number of channels.
template <int Channels>
struct field_values {
  static constexpr int channels = Channels;  ///< How many values a sample has.

  float density = 0.0f;         ///< The optical depth per unit of t.
  float values[Channels] = {};  ///< What is composited, such as a colour or features.
};

/// What a field that runs inside a kernel returns for a sample, if its values are an RGB colour.
struct radiance {
  static constexpr int channels = 3;  ///< How many values a sample has.

  float density = 0.0f;  ///< The optical depth per unit of t.
  vec3 color;            ///< The colour, not multiplied by any alpha.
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
