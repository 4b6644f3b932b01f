#pragma once

/// @file
/// The spacings of ray/spacing.hpp for whole arrays.

#include "../ray/spacing.hpp"
#include "detail/resample/spacing_pass.hpp"

namespace marchkit {

/// A spacing with the bounds of each ray, which maps `s` from 0 to 1 onto `t` from `t_min` to `t_max`.
/// Constant bounds that the spacing does not allow are refused. A ray whose own bounds are such shrinks to a
/// point, as `spacing_map` says.
struct ray_spacing {
  spacing function;             ///< How `t` grows with `s`.
  per_ray<float> t_min = 0.0f;  ///< [rays] The distance at `s = 0`, or one number for all.
  per_ray<float> t_max = 1.0f;  ///< [rays] The distance at `s = 1`, or one number for all.

  /// Returns the map of one ray. If a bound is an array, call this where its memory can be read.
  MARCHKIT_INLINE spacing_map operator[](int64_t ray) const { return {function, t_min[ray], t_max[ray]}; }
};

/// Maps each ray's values from `s` to distances: `t[i] = along[ray].to_t(s[i])`.
///
/// @param s The values to map, with their layout.
/// @param along The spacing, and each ray's bounds.
/// @param t [values] Receives the distances. It may be the same array as the input.
///
/// It needs no scratch. Rays without values are skipped. With no rays, nothing is written.
template <class Executor>
status spacing_to_t(const Executor& executor, const ray_values& s, const ray_spacing& along,
                    view_argument<float> t) {
  return detail::run_spacing<ray_spacing>(executor, {{}, s, along, t, true});
}

/// Maps each ray's distances to `s`: `s[i] = along[ray].to_s(t[i])`.
///
/// @param t The distances to map, with their layout.
/// @param along The spacing, and each ray's bounds.
/// @param s [values] Receives the results. It may be the same array as the input.
///
/// It needs no scratch. Rays without values are skipped. With no rays, nothing is written.
template <class Executor>
status spacing_to_s(const Executor& executor, const ray_values& t, const ray_spacing& along,
                    view_argument<float> s) {
  return detail::run_spacing<ray_spacing>(executor, {{}, t, along, s, false});
}

}  // namespace marchkit
