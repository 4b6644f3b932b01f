#pragma once

/// @file
/// Boxes and spheres, and where one ray crosses them.

#include "../core/status.hpp"
#include "ray.hpp"

namespace marchkit {

/// An axis-aligned box, which includes its faces.
struct box {
  ///@{
  /// The lowest corner and the highest.
  vec3 lo, hi;
  ///@}

  /// The box that is all of space.
  MARCHKIT_INLINE static constexpr box unbounded() { return {vec3(-infinity), vec3(infinity)}; }
  /// The box that holds no point at all.
  MARCHKIT_INLINE static constexpr box empty() { return {vec3(infinity), vec3(-infinity)}; }

  /// The length of each side, `hi - lo`.
  MARCHKIT_INLINE vec3 size() const { return hi - lo; }
  /// The point halfway between the corners.
  MARCHKIT_INLINE vec3 center() const { return detail::multiply_add(size(), vec3(0.5f), lo); }
  /// Whether `p` is inside or on a face. A point with a NaN is not.
  MARCHKIT_INLINE bool contains(vec3 p) const {
    const bool above = detail::all_at_most(lo, p), below = detail::all_at_most(p, hi);
    return above && below;
  }
  /// Whether the box is finite, with `lo < hi` on every axis.
  MARCHKIT_INLINE bool valid() const {
    return detail::is_finite(size()) && lo.x < hi.x && lo.y < hi.y && lo.z < hi.z;
  }
};

/// Checks that the box is valid, and that its sides are between 1e-30 and 1e30. `name` is what a failure
/// calls it.
MARCHKIT_INLINE status validate(const box& bounds, const char* name = "box") {
  if (!bounds.valid()) return detail::invalid(name, "must be finite, with lo < hi on every axis");
  const vec3 size = bounds.size();
  if (fminf(fminf(size.x, size.y), size.z) < 1e-30f || detail::max_norm(size) > 1e30f) {
    return detail::invalid(name, "must have sides between 1e-30 and 1e30");
  }
  return {};
}

/// A solid ball, which by default is the unit ball about the origin.
struct sphere {
  vec3 center;          ///< In the same coordinates as the rays.
  float radius = 1.0f;  ///< It must be positive.

  /// Whether the centre is finite, and the radius positive and finite.
  MARCHKIT_INLINE bool valid() const {
    return detail::is_finite(center) && detail::is_finite(radius) && radius > 0.0f;
  }
};

/// Where a ray enters and leaves a shape. A default one is a miss.
struct hit {
  ///@{
  /// The distances along the ray at which it enters and leaves. Both are infinite for a miss.
  float t_enter = infinity, t_exit = infinity;
  ///@}

  /// Whether the ray hit.
  MARCHKIT_INLINE explicit operator bool() const { return t_enter < infinity; }
};

namespace detail {

/// Narrows [enter, exit] to where one coordinate is in [lo, hi]. An inverted slab holds nothing.
MARCHKIT_INLINE void clip_to_slab(float origin, float direction, float lo, float hi, float& enter,
                                  float& exit) {
  if (direction == 0.0f) {
    if (!(origin >= lo && origin <= hi)) enter = infinity;
    return;
  }
  const bool ascending = direction > 0.0f;
  enter = fmaxf(enter, divide_exact((ascending ? lo : hi) - origin, direction));
  exit = fminf(exit, divide_exact((ascending ? hi : lo) - origin, direction));
}

/// Where the whole line, behind the origin too, crosses a box.
MARCHKIT_INLINE hit cross_box(vec3 origin, vec3 direction, const box& bounds) {
  float enter = -infinity, exit = infinity;
  clip_to_slab(origin.x, direction.x, bounds.lo.x, bounds.hi.x, enter, exit);
  clip_to_slab(origin.y, direction.y, bounds.lo.y, bounds.hi.y, enter, exit);
  clip_to_slab(origin.z, direction.z, bounds.lo.z, bounds.hi.z, enter, exit);
  return {enter, exit};
}

MARCHKIT_INLINE hit unless_missed(const ray& r, hit crossing) {
  const bool reached = crossing.t_enter <= crossing.t_exit && crossing.t_exit >= r.t_min &&
                       crossing.t_enter <= r.t_max && r.t_min <= r.t_max;
  return r.valid() && reached && crossing.t_enter < infinity ? crossing : hit{};
}

}  // namespace detail

/// Finds where a ray crosses a box. The result is not clamped to the ray's bounds, so from inside the box
/// `t_enter` is negative. A box wholly outside those bounds, such as one behind the origin, is a miss. A ray
/// that lies in a face hits.
MARCHKIT_INLINE hit intersect(const ray& r, const box& bounds) {
  return detail::unless_missed(r, detail::cross_box(r.origin, r.direction, bounds));
}

/// Finds where a ray crosses a sphere, by the same rules as for a box.
MARCHKIT_INLINE hit intersect(const ray& r, const sphere& ball) {
  // Scaled so that no square overflows, and measured from the closest point, which keeps far spheres
  // accurate.
  const float scale = detail::max_norm(r.direction);
  const vec3 direction = detail::divide_exact(r.direction, vec3(scale));
  const float speed = length(direction);
  const vec3 offset = r.origin - ball.center;
  const float closest = -detail::divide_exact(dot(offset, direction), dot(direction, direction));
  const float distance = length(detail::multiply_add(direction, vec3(closest), offset));
  if (!(distance <= ball.radius)) return {};
  const float half_chord = detail::divide_exact(
      detail::sqrt_exact(ball.radius - distance) * detail::sqrt_exact(ball.radius + distance), speed);
  return detail::unless_missed(r, {detail::divide_exact(closest - half_chord, scale),
                                   detail::divide_exact(closest + half_chord, scale)});
}

}  // namespace marchkit
