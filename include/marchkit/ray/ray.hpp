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
    // One comparison, since each short-circuit would wait for a load. The bounds alone may be infinite.
    using detail::greater, detail::magnitude_bits;
    const uint32_t placed = greater(detail::largest_bits(origin), detail::largest_bits(direction)) + 1u;
    const uint32_t worst = greater(placed, greater(magnitude_bits(t_min), magnitude_bits(t_max)));
    return (detail::max_norm(direction) == 0.0f ? ~0u : worst) <= detail::infinity_bits;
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
