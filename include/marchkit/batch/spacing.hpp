#pragma once

// The spacings of ray/spacing.hpp for whole arrays. The output has a row for each of the input's, and may be
// the same array. Rays without values are skipped.

#include "../ray/spacing.hpp"
#include "detail/resample/spacing_pass.hpp"

namespace marchkit {

/// A spacing, and the bounds of each ray. Constant bounds that the spacing does not allow are refused; a ray
/// whose own bounds are such shrinks to a point, as spacing_map says.
struct ray_spacing {
  spacing function;
  per_ray<float> t_min = 0.0f, t_max = 1.0f;

  MARCHKIT_INLINE spacing_map operator[](int64_t ray) const { return {function, t_min[ray], t_max[ray]}; }
};

/// t[i] = along[ray].to_t(s[i]).
template <class Executor>
status spacing_to_t(const Executor& executor, const ray_values& s, const ray_spacing& along,
                    view_argument<float> t) {
  return detail::run_spacing<ray_spacing>(executor, {{}, s, along, t, true});
}

/// s[i] = along[ray].to_s(t[i]).
template <class Executor>
status spacing_to_s(const Executor& executor, const ray_values& t, const ray_spacing& along,
                    view_argument<float> s) {
  return detail::run_spacing<ray_spacing>(executor, {{}, t, along, s, false});
}

}  // namespace marchkit
