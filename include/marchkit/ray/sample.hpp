#pragma once

#include "../core/limits.hpp"
#include "../core/vec3.hpp"

namespace marchkit {

/// Why a ray may have fewer samples than its grid and bounds would give it.
enum class ray_end {
  complete,
  sample_cap,       ///< It has more than max_samples_per_ray.
  step_limit,       ///< It reached limits::steps_per_ray.
  precision_limit,  ///< Its step is too small for a float at that distance.
  invalid,          ///< The ray or the options are not valid.
};

/// One interval of a ray, as a marcher hands it over.
struct sample {
  float t_start = 0.0f, t_end = 0.0f;
  vec3 position;  ///< At the midpoint.
  vec3 direction;

  MARCHKIT_INLINE float width() const { return t_end - t_start; }
  MARCHKIT_INLINE float midpoint() const { return detail::halfway(t_start, t_end); }
};

/// An interval of cell mode.
struct cell_sample : sample {
  int cell = -1;  ///< Its place in the interchange layout.
  /// By which the ray entered: 2 * axis, plus 1 for the upper face. It is -1 at the ray's own start.
  int face = -1;
};

/// Where a ray first enters an occupied cell, as in cell_sample. A default one is a miss.
struct cell_hit {
  float t = infinity;
  int cell = -1, face = -1;

  MARCHKIT_INLINE explicit operator bool() const { return cell >= 0; }
};

}  // namespace marchkit
