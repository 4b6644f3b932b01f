#pragma once

/// @file
/// What the marchers of one ray hand over: samples, hits, and why the ray ended.

#include "../core/limits.hpp"
#include "../core/vec3.hpp"

namespace marchkit {

/// Says whether a ray has all the samples that its grid and bounds give it, or why it may have fewer.
enum class ray_end {
  complete,         ///< Nothing cut it short.
  sample_cap,       ///< It has more samples than `max_samples_per_ray`.
  step_limit,       ///< It reached `limits::steps_per_ray`, or a search used up its steps or rounds.
  precision_limit,  ///< Its step is too small for a float at that distance.
  invalid,          ///< The ray or the options are not valid.
};

/// One interval of a ray, as a marcher hands it over.
struct sample {
  ///@{
  /// Where the interval starts and ends along the ray.
  float t_start = 0.0f, t_end = 0.0f;
  ///@}
  vec3 position;   ///< The point at the midpoint, in the world, where the field is to be evaluated.
  vec3 direction;  ///< The ray's direction, which is not normalised.

  /// The length of the interval, in units of t.
  MARCHKIT_INLINE float width() const { return t_end - t_start; }
  /// The t halfway between the two ends.
  MARCHKIT_INLINE float midpoint() const { return detail::halfway(t_start, t_end); }
};

/// An interval of cell mode: the part of a ray in one cell, or in one run of cells.
struct cell_sample : sample {
  int cell = -1;  ///< The cell's place in the interchange layout, which is [levels, x, y, z].
  /// The face by which the ray entered the cell: `2 * axis`, plus 1 for the upper face. It is -1 at the ray's
  /// own start.
  int face = -1;
};

/// Where a ray first enters an occupied cell. A default one is a miss.
struct cell_hit {
  float t = infinity;  ///< The distance along the ray; infinite for a miss.
  ///@{
  /// The cell and the face by which the ray entered it, as in `cell_sample`. Both are -1 for a miss.
  int cell = -1, face = -1;
  ///@}

  /// Whether the ray hit.
  MARCHKIT_INLINE explicit operator bool() const { return cell >= 0; }
};

}  // namespace marchkit
