#pragma once

#include "../core/view.hpp"

namespace marchkit {

/// The points origin + t * direction for t in [t_min, t_max]. The direction is never normalised, so t is in
/// units of its length.
struct ray {
  vec3 origin, direction;
  float t_min = 0.0f, t_max = infinity;

  MARCHKIT_INLINE vec3 at(float t) const { return detail::multiply_add(direction, vec3(t), origin); }

  /// A ray that is not valid hits nothing and has no samples.
  MARCHKIT_INLINE bool valid() const {
    return detail::is_finite(origin) && detail::is_finite(direction) && direction != vec3() &&
           !detail::is_nan(t_min) && !detail::is_nan(t_max);
  }
};

/// Rays in the executor's memory.
struct ray_batch {
  view<const float, 3> origins, directions;
  per_ray<float> t_min = 0.0f, t_max = infinity;
  /// Optional bools. A ray whose entry is false has no samples.
  view<const uint8_t> mask = {};

  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(ray_batch)
  MARCHKIT_INLINE int64_t size() const { return origins.rows(); }
  MARCHKIT_INLINE bool enabled(int64_t i) const { return !mask.present() || mask(i) != 0; }
  MARCHKIT_INLINE ray operator[](int64_t i) const {
    return {origins.load3(i), directions.load3(i), t_min[i], t_max[i]};
  }
};

}  // namespace marchkit
