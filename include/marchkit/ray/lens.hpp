#pragma once

/// @file
/// The lens models of OpenCV and nerfstudio. Points are normalised: they are (right, down) divided by
/// forward, before the focal lengths apply.

#include "../core/status.hpp"
#include "../core/vec3.hpp"

namespace marchkit {

/// Which formula a `lens` uses, and so which of its coefficients may differ from 0.
enum class lens_model {
  none,               ///< A pinhole, with no coefficients.
  radial_tangential,  ///< OpenCV's standard model, with k1, k2, p1, p2, k3, k4, k5 and k6.
  fisheye,            ///< OpenCV's fisheye, with k1, k2, k3 and k4.
  polynomial,         ///< The model that nerfstudio calls OPENCV, with k1, k2, k3, k4, p1 and p2.
};

/// A normalised point, which a lens may have failed to find.
struct lens_point {
  ///@{
  /// The distances to the right and down, at a depth of 1.
  float x = 0.0f, y = 0.0f;
  ///@}
  bool valid = false;  ///< If this is false, the point is a best effort and may be anything.
};

/// When Newton's method stops in its search for the inverse of a lens.
struct undistort_options {
  /// How far the answer's image may be from the given point `p`, in units of `max(1, |p|)`.
  float tolerance = 1e-6f;
  int max_iterations = 32;  ///< A point that has not converged after this many is not valid.
};

/// The distortion of a camera's lens. With `s = x^2 + y^2`, the radial-tangential model moves (x, y) to
///
///     x' = f x + 2 p1 x y + p2 (s + 2 x^2)
///     y' = f y + 2 p2 x y + p1 (s + 2 y^2)
///     f  = (1 + k1 s + k2 s^2 + k3 s^3) / (1 + k4 s + k5 s^2 + k6 s^3)
///
/// The polynomial model, which nerfstudio calls OPENCV, is the same with
/// `f = 1 + k1 s + k2 s^2 + k3 s^3 + k4 s^4`. A fisheye puts a direction at the angle `a` from the axis at
/// the radius `a (1 + k1 a^2 + k2 a^4 + k3 a^6 + k4 a^8)`.
///
/// Far from the axis, such polynomials fold back over the image. Points past the fold are not valid.
struct lens {
  lens_model model = lens_model::none;  ///< Which formula applies.
  ///@{
  /// The radial (k) and tangential (p) coefficients. Those that the model does not use must be 0.
  float k1 = 0.0f, k2 = 0.0f, p1 = 0.0f, p2 = 0.0f, k3 = 0.0f, k4 = 0.0f, k5 = 0.0f, k6 = 0.0f;
  ///@}

  /// A lens of OpenCV's standard model, with the coefficients in OpenCV's order.
  MARCHKIT_INLINE static lens radial_tangential(float k1, float k2 = 0.0f, float p1 = 0.0f, float p2 = 0.0f,
                                                float k3 = 0.0f, float k4 = 0.0f, float k5 = 0.0f,
                                                float k6 = 0.0f) {
    return {lens_model::radial_tangential, k1, k2, p1, p2, k3, k4, k5, k6};
  }
  /// A fisheye. With no coefficients, the radius in the image is the angle from the axis.
  MARCHKIT_INLINE static lens fisheye(float k1 = 0.0f, float k2 = 0.0f, float k3 = 0.0f, float k4 = 0.0f) {
    return {lens_model::fisheye, k1, k2, 0.0f, 0.0f, k3, k4, 0.0f, 0.0f};
  }
  /// A lens of nerfstudio's model. All four radial coefficients come before the tangential ones.
  MARCHKIT_INLINE static lens polynomial(float k1, float k2 = 0.0f, float k3 = 0.0f, float k4 = 0.0f,
                                         float p1 = 0.0f, float p2 = 0.0f) {
    return {lens_model::polynomial, k1, k2, p1, p2, k3, k4, 0.0f, 0.0f};
  }

  /// Finds where a direction (right, down, forward) lands in the image. Only a fisheye sees sideways and
  /// backwards.
  MARCHKIT_INLINE lens_point project(vec3 direction) const;
  /// Undoes `project()`. It gives a direction of any length, or zero if there is none or it was not found.
  MARCHKIT_INLINE vec3 unproject(float x, float y, const undistort_options& options = {}) const;

  /// Finds where the lens moves the point that a pinhole would see at (x, y).
  MARCHKIT_INLINE lens_point distort(float x, float y) const { return project({x, y, 1.0f}); }
  /// Undoes `distort()`, by Newton's method. The result is not valid unless that converged to a point in
  /// front of the camera.
  MARCHKIT_INLINE lens_point undistort(float x, float y, const undistort_options& options = {}) const;
};

/// Checks that the model is known, that the coefficients are finite, and that those which the model does not
/// use are 0.
MARCHKIT_INLINE status validate(const lens& l) {
  using detail::invalid, detail::is_finite;
  if (l.model < lens_model::none || l.model > lens_model::polynomial)
    return invalid("lens.model", "is not a lens_model");
  const vec3 shared{l.k1, l.k2, l.k3}, tangential{l.p1, l.p2, 0.0f}, higher{l.k4, l.k5, l.k6};
  if (!is_finite(shared) || !is_finite(tangential) || !is_finite(higher))
    return invalid("lens", "must have finite coefficients");
  const bool beyond_fisheye = tangential != vec3() || l.k5 != 0.0f || l.k6 != 0.0f;
  if (l.model == lens_model::fisheye && beyond_fisheye)
    return invalid("lens", "is a fisheye, which has only k1, k2, k3 and k4");
  if (l.model == lens_model::polynomial && (l.k5 != 0.0f || l.k6 != 0.0f))
    return invalid("lens", "is a polynomial, which has no k5 or k6");
  if (l.model == lens_model::none && (beyond_fisheye || shared != vec3() || l.k4 != 0.0f))
    return invalid("lens", "has coefficients but no model");
  return {};
}

namespace detail {

inline constexpr float half_turn = 3.14159265f;

/// The polynomial part of a lens at one point, and its Jacobian, which is symmetric. A fisheye's acts on
/// points whose radius is the angle from the axis.
struct lens_warp {
  float x, y, xx, xy, yy;

  MARCHKIT_INLINE float determinant() const { return xx * yy - xy * xy; }
  MARCHKIT_INLINE bool upright() const { return xx > 0.0f && determinant() > 0.0f; }
};

struct radial_factor {
  float value, slope;  ///< f, and df/ds.
};

MARCHKIT_INLINE radial_factor radial_factor_at(const lens& l, float s) {
  if (l.model != lens_model::radial_tangential) {
    return {1.0f + s * (l.k1 + s * (l.k2 + s * (l.k3 + s * l.k4))),
            l.k1 + s * (2.0f * l.k2 + s * (3.0f * l.k3 + s * 4.0f * l.k4))};
  }
  const float scale = reciprocal_exact(1.0f + s * (l.k4 + s * (l.k5 + s * l.k6)));
  const float value = (1.0f + s * (l.k1 + s * (l.k2 + s * l.k3))) * scale;
  const float above = l.k1 + s * (2.0f * l.k2 + s * 3.0f * l.k3);
  const float below = l.k4 + s * (2.0f * l.k5 + s * 3.0f * l.k6);
  return {value, (above - value * below) * scale};
}

MARCHKIT_INLINE lens_warp warp_at(const lens& l, float x, float y) {
  const bool tangential = l.model != lens_model::fisheye;
  const float p1 = tangential ? l.p1 : 0.0f, p2 = tangential ? l.p2 : 0.0f, s = x * x + y * y;
  const radial_factor f = radial_factor_at(l, s);
  const float scale = f.value + 2.0f * (p1 * y + p2 * x);
  return {scale * x + p2 * s, scale * y + p1 * s, scale + 2.0f * x * (f.slope * x + 2.0f * p2),
          2.0f * (f.slope * x * y + p1 * x + p2 * y), scale + 2.0f * y * (f.slope * y + 2.0f * p1)};
}

/// Whether the image's radius grows all the way from the axis to (x, y), judged at 16 radii.
MARCHKIT_INLINE bool before_fold(const lens& l, float x, float y) {
  constexpr int probes = 16;
  const float radius = sqrtf(x * x + y * y), reach = radius / (1.0f + radius);
  bool growing = is_finite(radius) && warp_at(l, x, y).upright();
  MARCHKIT_NO_UNROLL
  for (int i = 1; i < probes && growing; ++i) {
    const float u = reach * static_cast<float>(i) / probes, r = divide_roughly(u, 1.0f - u);
    const radial_factor f = radial_factor_at(l, r * r);
    growing = f.value > 0.0f && f.value + 2.0f * r * r * f.slope > 0.0f;
  }
  return growing;
}

/// Starts on the axis, and halves any step that crosses a fold or lands further from the target.
MARCHKIT_INLINE lens_point unwarp(const lens& l, float x, float y, const undistort_options& options) {
  float error = x * x + y * y, step_x = x, step_y = y;
  if (!is_finite(error)) return {x, y, false};
  const float allowed = options.tolerance * options.tolerance * greater(error, 1.0f);
  lens_point best;
  MARCHKIT_NO_UNROLL
  for (int i = 0; i < options.max_iterations && (i == 0 || error > allowed); ++i) {
    const lens_warp at = warp_at(l, best.x + step_x, best.y + step_y);
    const float miss_x = x - at.x, miss_y = y - at.y, miss = miss_x * miss_x + miss_y * miss_y;
    if (!at.upright() || !is_finite(miss) || miss >= error) {
      step_x *= 0.5f;
      step_y *= 0.5f;
      continue;
    }
    best = {best.x + step_x, best.y + step_y, false};
    error = miss;
    const float scale = reciprocal_exact(at.determinant());
    step_x = (at.yy * miss_x - at.xy * miss_y) * scale;
    step_y = (at.xx * miss_y - at.xy * miss_x) * scale;
  }
  return {best.x, best.y, error <= allowed && before_fold(l, best.x, best.y)};
}

}  // namespace detail

MARCHKIT_INLINE lens_point lens::project(vec3 direction) const {
  const float sideways = sqrtf(direction.x * direction.x + direction.y * direction.y);
  const bool by_angle = model == lens_model::fisheye && sideways > 0.0f;
  const float scale =
      by_angle ? atan2f(sideways, direction.z) / sideways : detail::reciprocal_exact(direction.z);
  const float x = scale * direction.x, y = scale * direction.y;
  const bool seen = (by_angle || direction.z > 0.0f) && detail::is_finite(vec3(x, y, sideways));
  if (model == lens_model::none) return {x, y, seen};
  const detail::lens_warp at = detail::warp_at(*this, x, y);
  return {at.x, at.y, seen && detail::is_finite(at.x + at.y) && detail::before_fold(*this, x, y)};
}

MARCHKIT_INLINE vec3 lens::unproject(float x, float y, const undistort_options& options) const {
  if (model == lens_model::none) return {x, y, 1.0f};
  const lens_point p = detail::unwarp(*this, x, y, options);
  if (!p.valid) return {};
  const float angle = sqrtf(p.x * p.x + p.y * p.y);
  if (model != lens_model::fisheye || angle == 0.0f) return {p.x, p.y, 1.0f};
  const float scale = sinf(angle) / angle;
  return angle < detail::half_turn ? vec3(scale * p.x, scale * p.y, cosf(angle)) : vec3();
}

MARCHKIT_INLINE lens_point lens::undistort(float x, float y, const undistort_options& options) const {
  if (model == lens_model::none) return {x, y, detail::is_finite(x) && detail::is_finite(y)};
  const lens_point p = detail::unwarp(*this, x, y, options);
  const float angle = sqrtf(p.x * p.x + p.y * p.y);
  if (model != lens_model::fisheye || angle == 0.0f) return p;
  if (!(angle < 0.5f * detail::half_turn)) return {p.x, p.y, false};
  const float scale = tanf(angle) / angle;
  return {scale * p.x, scale * p.y, p.valid};
}

}  // namespace marchkit
