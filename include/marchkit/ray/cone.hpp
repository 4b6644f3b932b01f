#pragma once

/// @file
/// Samples as pieces of a cone, for rendering without aliasing.
///
/// A pixel sees a cone, and a sample is a frustum of it. Mip-NeRF describes that frustum by a Gaussian, and
/// Zip-NeRF by six points. A ray's radius is its cone's at t = 1. Distances must be finite and not negative.

#include "../core/random.hpp"
#include "contraction.hpp"

namespace marchkit {

/// A normal distribution in three dimensions.
struct gaussian {
  vec3 mean;           ///< Its centre.
  vec3 covariance[3];  ///< The rows of its symmetric covariance matrix.
};

/// The mean and the variances of a frustum, for a cone whose radius is 1 at t = 1.
struct cone_moments {
  float t = 0.0f;       ///< The mean of t, which lies beyond the midpoint because the cone widens.
  float along = 0.0f;   ///< The variance of t.
  float across = 0.0f;  ///< The variance on each axis across the ray. It grows with the radius squared.

  /// The moments of the frustum from `t_start` to `t_end`. For example, [2, 3] gives t = 2.5657895, along =
  /// 0.0798823 and across = 1.6657895.
  MARCHKIT_INLINE static cone_moments of(float t_start, float t_end) {
    const float sum = t_start + t_end, width = t_end - t_start, ratio = sum != 0.0f ? width / sum : 0.0f;
    const float q = ratio * ratio / (3.0f + ratio * ratio);
    // q^2 sum^2 is written with the width, so that far and thin frusta keep their digits.
    const float along = 1.0f / 12.0f - q * (12.0f - ratio * ratio) / (15.0f * (3.0f + ratio * ratio));
    return {sum * (0.5f + q), width * width * along,
            sum * sum / 16.0f + width * width * (5.0f / 48.0f - q / 15.0f)};
  }
};

/// The Gaussian, in the world, with the mean and covariance of a frustum. The frustum runs from `t_start` to
/// `t_end` along `r`, in a cone that has `radius` at t = 1.
MARCHKIT_INLINE gaussian cone_gaussian(const ray& r, float radius, float t_start, float t_end) {
  const cone_moments moments = cone_moments::of(t_start, t_end);
  const vec3 d = r.direction, squares = d * d;
  const float across = radius * radius * moments.across, size = squares.x + squares.y + squares.z;
  const float per_square = size > 0.0f ? across / size : 0.0f, mixed = moments.along - per_square;
  // The diagonal adds two positive terms, so it cannot cancel.
  const vec3 diagonal =
      squares * moments.along +
      vec3{squares.y + squares.z, squares.x + squares.z, squares.x + squares.y} * per_square;
  const float xy = mixed * d.x * d.y, xz = mixed * d.x * d.z, yz = mixed * d.y * d.z;
  return {r.at(moments.t), {{diagonal.x, xy, xz}, {xy, diagonal.y, yz}, {xz, yz, diagonal.z}}};
}

namespace detail {

struct jacobian {
  vec3 rows[3];

  MARCHKIT_INLINE jacobian(const contraction& map, vec3 p)
      : rows{map.gradient(p, {1.0f, 0.0f, 0.0f}), map.gradient(p, {0.0f, 1.0f, 0.0f}),
             map.gradient(p, {0.0f, 0.0f, 1.0f})} {}
};

MARCHKIT_INLINE vec3 times(const vec3 (&rows)[3], vec3 v) {
  return {dot(rows[0], v), dot(rows[1], v), dot(rows[2], v)};
}

}  // namespace detail

/// Takes a Gaussian into a contraction's unit coordinates. With J the Jacobian at the mean, the covariance C
/// becomes `J C J^T`.
MARCHKIT_INLINE gaussian contract_gaussian(const contraction& map, const gaussian& world) {
  const detail::jacobian j(map, world.mean);
  gaussian result{map.to_unit(world.mean), {}};
  MARCHKIT_UNROLL
  for (int i = 0; i < 3; ++i)
    result.covariance[i] = detail::times(j.rows, detail::times(world.covariance, j.rows[i]));
  return result;
}

/// A point with the standard deviation of a round Gaussian about it.
struct blurred_point {
  vec3 position;           ///< The Gaussian's centre.
  float deviation = 0.0f;  ///< Its standard deviation on every axis, in the units of the position.
};

/// Takes a blurred point into a contraction's unit coordinates. With J the Jacobian there, the deviation is
/// multiplied by `|det J|^(1/3)`.
MARCHKIT_INLINE blurred_point contract_point(const contraction& map, const blurred_point& world) {
  return {map.to_unit(world.position), world.deviation * map.mean_stretch(world.position)};
}

/// How the six points of `cone_point()` are arranged about the ray.
struct cone_pattern {
  float angle = 0.0f;     ///< By how many radians the pattern is turned about the ray.
  bool reversed = false;  ///< Whether the points take their six angles in the opposite order.

  /// The pattern for rendering, from a sample's place on its ray. Odd samples are reversed, and turned by 30
  /// degrees.
  MARCHKIT_INLINE static cone_pattern alternating(int sample) {
    return {sample % 2 != 0 ? 0.52359878f : 0.0f, sample % 2 != 0};
  }
  /// The pattern for training, from 64 random bits. It has any angle, and is reversed half the time.
  MARCHKIT_INLINE static cone_pattern drawn(uint64_t random_bits) {
    return {6.2831853f * detail::to_uniform(random_bits), (random_bits & 1u) != 0};
  }
};

/// How many points `cone_point()` places in one frustum.
inline constexpr int points_per_cone = 6;

/// Point `j` of a frustum's six, which are numbered from 0, near to far. The frustum is given as for
/// `cone_gaussian()`. Together the points have that Gaussian's mean and variances, and each one's deviation
/// is half its distance from the axis.
MARCHKIT_INLINE blurred_point cone_point(const ray& r, float radius, float t_start, float t_end, int j,
                                         cone_pattern pattern = {}) {
  // In units of the midpoint, so that no fourth power leaves float's range.
  const float middle = detail::halfway(t_start, t_end), half = 0.5f * (t_end - t_start),
              h = middle != 0.0f ? half / middle : 0.0f;
  const float spread =
      1.1338934f * (0.4f * static_cast<float>(j) - 1.0f) * sqrtf((h * h - 1.0f) * (h * h - 1.0f) + 4.0f);
  const float t = t_start + half * ((1.0f + h) * (1.0f + h) + 2.0f + spread) / (h * h + 3.0f);

  constexpr uint32_t sixths_of_a_turn = 0x153420;  // 0, 2, 4, 3, 5, 1.
  const auto sixths = static_cast<float>(sixths_of_a_turn >> 4 * (pattern.reversed ? 5 - j : j) & 7u);
  const float angle = pattern.angle + 1.0471976f * sixths, distance = 0.70710678f * radius * t;
  const float longest = detail::max_norm(r.direction);
  const vec3 ahead = longest > 0.0f ? normalize(r.direction / vec3(longest)) : vec3{0.0f, 0.0f, 1.0f};
  const vec3 side =
      normalize(cross(ahead, fabsf(ahead.x) < 0.5f ? vec3{1.0f, 0.0f, 0.0f} : vec3{0.0f, 1.0f, 0.0f}));
  return {r.at(t) + (side * cosf(angle) + cross(ahead, side) * sinf(angle)) * distance, 0.5f * distance};
}

}  // namespace marchkit
