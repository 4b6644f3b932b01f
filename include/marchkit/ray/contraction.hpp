#pragma once

/// @file
/// Contractions, which map all of space into the unit cube so that a grid or a network can cover an unbounded
/// scene.

#include "intersect.hpp"

namespace marchkit {

/// How a `contraction` maps a point `x` to unit coordinates. In the formulas, `u = (x - lo) / (hi - lo)` runs
/// from 0 to 1 across the box, and `v = 2u - 1` from -1 to 1.
enum class contraction_kind {
  box,     ///< `u` itself, so points outside the box fall outside the unit cube.
  tanh,    ///< `tanh(u - 1/2) / 2 + 1/2`, on each axis.
  sphere,  ///< `w / 4 + 1/2`. With `n` the length of `v`, `w` is `v` if `n <= 1`, else `(2 - 1/n) v / n`.
  cube,    ///< The same, but `n` is the largest magnitude among the components of `v`.
};

/// A point, or the lack of one. A default one is no point.
struct maybe_point {
  vec3 point;          ///< It has meaning only if `valid` is true.
  bool valid = false;  ///< Whether there is a point.
};

/// Maps space to unit coordinates, and back. Its box must be valid.
class contraction {
 public:
  /// Has a box of no size, so it is not valid.
  contraction() = default;
  /// Contracts about `bounds`, which is the region that keeps the most detail.
  MARCHKIT_INLINE contraction(const box& bounds, contraction_kind kind)
      : bounds_(bounds), inverse_half_size_(detail::divide_exact(vec3(2.0f), bounds.size())), kind_(kind) {}

  ///@{
  /// What the constructor was given.
  MARCHKIT_INLINE const box& bounds() const { return bounds_; }
  MARCHKIT_INLINE contraction_kind kind() const { return kind_; }
  ///@}

  /// Maps a point to unit coordinates. They lie in the unit cube for every kind but `contraction_kind::box`.
  MARCHKIT_INLINE vec3 to_unit(vec3 x) const {
    if (kind_ == contraction_kind::box) return in_box(x);
    const vec3 v = centered(x);
    if (kind_ == contraction_kind::tanh) return sigmoids(v);
    const float n = norm(v);
    const float inverse = detail::reciprocal_exact(fmaxf(n, 1.0f));
    const float scale = detail::multiply_exact(detail::fma_exact(inverse, -0.25f, 0.5f), inverse);
    return detail::multiply_add(v, vec3(scale), vec3(0.5f));
  }

  /// Undoes `to_unit()`. Unit coordinates outside the map's image give no point.
  MARCHKIT_INLINE maybe_point from_unit(vec3 unit) const {
    vec3 u = unit;
    bool inside = true;
    if (kind_ == contraction_kind::tanh) {
      inside =
          unit.x > 0.0f && unit.x < 1.0f && unit.y > 0.0f && unit.y < 1.0f && unit.z > 0.0f && unit.z < 1.0f;
      u = detail::multiply_add({logit(unit.x), logit(unit.y), logit(unit.z)}, vec3(0.5f), vec3(0.5f));
    } else if (kind_ != contraction_kind::box) {
      const vec3 w = detail::multiply_add(unit, vec3(4.0f), vec3(-2.0f));
      const float m = fmaxf(norm(w), 1.0f);
      inside = m < 2.0f;
      u = detail::multiply_add(w, vec3(detail::divide_exact(0.5f, m * (2.0f - m))), vec3(0.5f));
    }
    const vec3 x = detail::multiply_add(u, bounds_.size(), bounds_.lo);
    return inside && detail::is_finite(unit) && detail::is_finite(x) ? maybe_point{x, true} : maybe_point{};
  }

  /// The backward pass of `to_unit()`. It gives the gradient with respect to `x`, from that with respect to
  /// `to_unit(x)`.
  MARCHKIT_INLINE vec3 gradient(vec3 x, vec3 grad_unit) const {
    if (kind_ == contraction_kind::box) return grad_unit * inverse_half_size_ * 0.5f;
    const vec3 v = centered(x);
    if (kind_ == contraction_kind::tanh) {
      const vec3 slope{sigmoid(v.x) * sigmoid(-v.x), sigmoid(v.y) * sigmoid(-v.y),
                       sigmoid(v.z) * sigmoid(-v.z)};
      return grad_unit * slope * inverse_half_size_;
    }
    const float n = norm(v);
    if (!(n > 1.0f)) return grad_unit * inverse_half_size_ * 0.25f;
    const float inverse = 1.0f / n;
    const vec3 direction = v * inverse;
    const vec3 grad_norm = kind_ == contraction_kind::sphere ? direction : largest_axis(v);
    const vec3 radial = grad_norm * (2.0f * (inverse - 1.0f) * dot(grad_unit, direction));
    return (grad_unit * (2.0f - inverse) + radial) * inverse_half_size_ * (0.25f * inverse);
  }

  /// By how much `to_unit()` scales lengths at `x`, on geometric average. With J the Jacobian, that is
  /// `|det J|^(1/3)`.
  MARCHKIT_INLINE float mean_stretch(vec3 x) const {
    const vec3 v = centered(x);
    const float per_unit =
        cbrtf(inverse_half_size_.x) * cbrtf(inverse_half_size_.y) * cbrtf(inverse_half_size_.z);
    if (kind_ == contraction_kind::box) return 0.5f * per_unit;
    const auto slope = [](float along) { return cbrtf(sigmoid(along) * sigmoid(-along)); };
    if (kind_ == contraction_kind::tanh) return slope(v.x) * slope(v.y) * slope(v.z) * per_unit;
    // Twice across by (2 - 1/n) / n, and once along by 1 / n^2.
    const float inverse = 1.0f / fmaxf(norm(v), 1.0f);
    return 0.25f * per_unit * inverse * cbrtf((2.0f - inverse) * (2.0f - inverse) * inverse);
  }

  /// A box that holds `to_unit(x)` for every `x` on the line from `a` to `b`, rounding included.
  MARCHKIT_INLINE box image_of_segment(vec3 a, vec3 b) const {
    box image;
    if (kind_ == contraction_kind::box) {
      image = spanned(in_box(a), in_box(b));
    } else if (kind_ == contraction_kind::tanh) {
      MARCHKIT_NO_UNROLL  // So that a kernel holds three sigmoids here, and not six.
      for (int end = 0; end < 2; ++end) image = {image.hi, sigmoids(centered(end == 0 ? a : b))};
      image = spanned(image.lo, image.hi);
    } else {
      const box w = radial_image(centered(a), centered(b));
      image = {w.lo * 0.25f + vec3(0.5f), w.hi * 0.25f + vec3(0.5f)};
    }
    // Far from the origin, floats are coarse compared with a small box.
    const float coarseness = detail::max_norm(bounds_.lo) * detail::max_norm(inverse_half_size_);
    const vec3 padding(1e-5f + 1e-6f * coarseness);
    return {image.lo - padding, image.hi + padding};
  }

 private:
  static constexpr float far_away = 1e18f;  // Its square is still finite.

  MARCHKIT_INLINE vec3 in_box(vec3 x) const { return detail::divide_exact(x - bounds_.lo, bounds_.size()); }

  /// v, shortened along its direction if its square would overflow.
  MARCHKIT_INLINE vec3 centered(vec3 x) const {
    const vec3 v = detail::multiply_add(x - bounds_.lo, inverse_half_size_, vec3(-1.0f));
    if (!(detail::max_norm(v) > far_away) || kind_ == contraction_kind::tanh) return v;
    const vec3 largest(3e38f);
    const vec3 finite = detail::lower(detail::upper(v, -largest), largest);
    const float shrink = detail::max_norm(finite) > 1e28f ? 1e-20f : 1e-10f;
    return detail::multiply_exact(finite, vec3(shrink));
  }

  MARCHKIT_INLINE float norm(vec3 v) const {
    return kind_ == contraction_kind::sphere ? length(v) : detail::max_norm(v);
  }

  /// tanh(v / 2) / 2 + 1/2.
  MARCHKIT_INLINE static float sigmoid(float v) {
    const float x = detail::clamp(-v, -80.0f, 80.0f);
    return detail::is_nan(v)
               ? v
               : detail::reciprocal_exact(1.0f + detail::exp2_of_product(x, 1.44269502f, 1.92596303e-8f));
  }
  MARCHKIT_INLINE static vec3 sigmoids(vec3 v) { return {sigmoid(v.x), sigmoid(v.y), sigmoid(v.z)}; }
  MARCHKIT_INLINE static float logit(float u) { return logf(u / (1.0f - u)); }

  MARCHKIT_INLINE static vec3 largest_axis(vec3 v) {
    const vec3 a = detail::absolute(v);
    if (a.x >= a.y && a.x >= a.z) return {copysignf(1.0f, v.x), 0.0f, 0.0f};
    return a.y >= a.z ? vec3{0.0f, copysignf(1.0f, v.y), 0.0f} : vec3{0.0f, 0.0f, copysignf(1.0f, v.z)};
  }

  MARCHKIT_INLINE static box spanned(vec3 a, vec3 b) { return {detail::lower(a, b), detail::upper(a, b)}; }
  MARCHKIT_INLINE float least_norm(const box& b) const {
    return norm(detail::upper(detail::upper(b.lo, -b.hi), vec3()));
  }

  /// Bounds w over the segment from a to b as direction times radius. The segment's directions are those
  /// of the chord between its normalised ends, which stays short however far away the segment is.
  MARCHKIT_INLINE box radial_image(vec3 a, vec3 b) const {
    const float norm_a = norm(a), norm_b = norm(b), most = fmaxf(norm_a, norm_b);
    if (most <= 1.0f) return spanned(a, b);
    const float least = least_norm(spanned(a, b));
    const box chord =
        spanned(a * detail::divide_roughly(1.0f, norm_a), b * detail::divide_roughly(1.0f, norm_b));
    const float dip = least_norm(chord);
    if (!(dip > 0.5f && least > 0.0f)) return {vec3(-2.0f), vec3(2.0f)};
    const float shortest = least <= 1.0f ? least : 2.0f - detail::divide_roughly(1.0f, least);
    const float longest = detail::divide_roughly(2.0f - detail::divide_roughly(1.0f, most), dip);
    return {detail::lower(chord.lo * shortest, chord.lo * longest),
            detail::upper(chord.hi * shortest, chord.hi * longest)};
  }

  box bounds_;
  vec3 inverse_half_size_;
  contraction_kind kind_ = contraction_kind::box;
};

/// Checks that the kind is known and that the box passes its own check. `name` is what a failure calls the
/// box.
MARCHKIT_INLINE status validate(const contraction& map, const char* name = "contraction.bounds") {
  if (static_cast<unsigned>(map.kind()) > static_cast<unsigned>(contraction_kind::cube)) {
    return detail::invalid("contraction", "must be box, tanh, sphere or cube");
  }
  return validate(map.bounds(), name);
}

}  // namespace marchkit
