#pragma once

/// @file
/// Opacity from a signed distance, as NeuS and VolSDF define it, for one sample.
///
/// The distance is positive outside the surface. The sharpness is the inverse of the surface's thickness, and
/// must be positive. Values and gradients stay finite at any distance.

#include "../core/math.hpp"

namespace marchkit {

/// The value of `neus_alpha()` with its partial derivatives.
struct neus_derivatives {
  float alpha = 0.0f;  ///< The sample's opacity, in [0, 1].
  ///@{
  /// The derivative of alpha with respect to the argument of that name.
  float by_distance = 0.0f, by_slope = 0.0f, by_width = 0.0f, by_sharpness = 0.0f;
  ///@}
};

/// The value of `volsdf_density()` with its partial derivatives.
struct volsdf_derivatives {
  float density = 0.0f;  ///< From 0 far outside the surface to the sharpness deep inside.
  ///@{
  /// The derivative of the density with respect to the argument of that name.
  float by_distance = 0.0f, by_sharpness = 0.0f;
  ///@}
};

namespace detail {

/// sigmoid(x) and 1 - sigmoid(x), each to full precision.
struct logistic {
  float value, complement;

  MARCHKIT_INLINE explicit logistic(float x) {
    const float e = expf(-fabsf(x)), larger = divide_roughly(1.0f, 1.0f + e);
    value = x < 0.0f ? e * larger : larger;
    complement = x < 0.0f ? larger : e * larger;
  }
};

}  // namespace detail

/// Gives `neus_alpha()` with its derivatives, which are 0 where alpha is clamped. An infinite width gives no
/// gradient to the slope.
MARCHKIT_INLINE neus_derivatives differentiate_neus_alpha(float distance, float slope, float width,
                                                          float sharpness) {
  constexpr float epsilon = 1e-5f;
  // Kept finite, so that an endless sample's zero derivatives stay zero.
  const float change = detail::clamp(detail::weigh(0.5f * slope, width), -3e38f, 3e38f);
  const detail::logistic p(sharpness * (distance - change)), n(sharpness * (distance + change));
  // P - N as a product, since the two are nearly equal for a thin sample.
  const float fall = expm1f(-2.0f * fabsf(sharpness * change)) *
                     (sharpness * change > 0.0f ? n.value * p.complement : -p.value * n.complement);
  const float scale = detail::divide_roughly(1.0f, p.value + epsilon), alpha = (fall + epsilon) * scale;
  if (alpha < 0.0f) return {};

  // The slopes in sharpness * distance and in sharpness * change.
  const float through = n.value * scale;
  const float by_shift = -through * scale * detail::fma_exact(p.value, fall, epsilon * n.complement);
  const float by_spread = -through * detail::fma_exact(p.value * scale, p.complement, n.complement);
  return {alpha > 1.0f ? 1.0f : alpha, sharpness * by_shift,
          detail::is_finite(width) ? 0.5f * sharpness * by_spread * width : 0.0f,
          0.5f * sharpness * by_spread * slope,
          detail::fma_exact(change, by_spread, detail::weigh(by_shift, distance))};
}

/// Gives the alpha of one sample as NeuS defines it, from the signed distance at its midpoint:
///
///     P     = sigmoid(sharpness * (distance - slope * width / 2))
///     N     = sigmoid(sharpness * (distance + slope * width / 2))
///     alpha = clamp((P - N + 1e-5) / (P + 1e-5), 0, 1)
///
/// `slope` is the distance's derivative along the ray, which callers limit to 0 or below. `width` is the
/// sample's length.
MARCHKIT_INLINE float neus_alpha(float distance, float slope, float width, float sharpness) {
  return differentiate_neus_alpha(distance, slope, width, sharpness).alpha;
}

/// Gives `volsdf_density()` with its derivatives.
MARCHKIT_INLINE volsdf_derivatives differentiate_volsdf_density(float distance, float sharpness) {
  const float x = sharpness * distance, tail = 0.5f * expf(-fabsf(x));
  const float inside = x < 0.0f ? 1.0f - tail : tail;
  return {sharpness * inside, -sharpness * (sharpness * tail), inside - detail::weigh(tail, x)};
}

/// Gives the density at a signed distance, as VolSDF defines it. With the sharpness s, which is the paper's
/// `1 / beta`, that is `s (1/2 + sign(distance) expm1(-s |distance|) / 2)`.
MARCHKIT_INLINE float volsdf_density(float distance, float sharpness) {
  return differentiate_volsdf_density(distance, sharpness).density;
}

}  // namespace marchkit
