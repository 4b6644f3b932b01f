#pragma once

/// @file
/// One ray, and a batch of them.

#include "../core/view.hpp"

namespace marchkit {

/// The points `origin + t * direction`, for t from `t_min` to `t_max`. The direction is never normalised, so
/// t is in units of its length.
struct ray {
  ///@{
  /// The point at t = 0, and the way that the ray moves per unit of t. Both must be finite, and the direction
  /// must not be zero.
  vec3 origin, direction;
  ///@}
  ///@{
  /// The bounds of t. They may be infinite, but not NaN.
  float t_min = 0.0f, t_max = infinity;
  ///@}

  /// The point at `t`, whether or not that is within the bounds.
  MARCHKIT_INLINE vec3 at(float t) const { return detail::multiply_add(direction, vec3(t), origin); }

  /// Whether the origin and direction are finite, the direction is not zero, and no bound is NaN. A ray that
  /// is not valid hits nothing and has no samples.
  MARCHKIT_INLINE bool valid() const {
    // One comparison, since each short-circuit would wait for a load. The bounds alone may be infinite.
    using detail::greater, detail::magnitude_bits;
    const uint32_t placed = greater(detail::largest_bits(origin), detail::largest_bits(direction)) + 1u;
    const uint32_t worst = greater(placed, greater(magnitude_bits(t_min), magnitude_bits(t_max)));
    return (detail::max_norm(direction) == 0.0f ? ~0u : worst) <= detail::infinity_bits;
  }
};

/// Rays as input, in arrays in the executor's memory. It does not own them.
struct ray_batch {
  ///@{
  /// [rays, 3] Where each ray starts, and which way it points. An array of `vec3` or `float3` converts to
  /// this.
  view<const float, 3> origins, directions;
  ///@}
  ///@{
  /// The bounds of t, each as one number for all rays or as an array of [rays].
  per_ray<float> t_min = 0.0f, t_max = infinity;
  ///@}
  /// [rays] Optional bools. A ray whose entry is false has no samples.
  view<const uint8_t> mask = {};

  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(ray_batch)
  /// The number of rays, masked ones included.
  MARCHKIT_INLINE int64_t size() const { return origins.rows(); }
  /// Whether the mask lets ray `i` through, as it does if there is none. Call it where the memory is.
  MARCHKIT_INLINE bool enabled(int64_t i) const { return !mask.present() || mask(i) != 0; }
  /// Reads ray `i` with its bounds, whatever the mask says. Call it where the memory is.
  MARCHKIT_INLINE ray operator[](int64_t i) const {
    return {origins.load3(i), directions.load3(i), t_min[i], t_max[i]};
  }
};

}  // namespace marchkit
