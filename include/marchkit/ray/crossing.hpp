#pragma once

/// @file
/// Says which crossings of a level a search along a ray looks for.

#include "../core/math.hpp"
#include "../core/status.hpp"

namespace marchkit {

/// Which way a field must cross a level. A field is above the level where `value - level > 0`.
enum class crossing_kind {
  any,      ///< Either way.
  falling,  ///< From above the level, as a signed distance does where a ray enters a solid.
  rising    ///< To above the level, as a density does there.
};

/// The level that a search looks for, and from which side.
struct crossing_options {
  float level = 0.0f;                       ///< The value of the field on the surface. It must be finite.
  crossing_kind kind = crossing_kind::any;  ///< Crossings the other way are passed over.
};

/// Checks that the level is finite and the kind is known.
MARCHKIT_INLINE status validate(const crossing_options& options) {
  if (!detail::is_finite(options.level)) return detail::invalid("options.level", "must be finite");
  if (options.kind < crossing_kind::any || options.kind > crossing_kind::rising)
    return detail::invalid("options.kind", "must be any, falling or rising");
  return {};
}

namespace detail {

/// False if either value is NaN.
MARCHKIT_INLINE bool crosses_level(float before, float after, const crossing_options& options) {
  const bool falls = before > options.level && after <= options.level;
  const bool rises = before <= options.level && after > options.level;
  return (falls && options.kind != crossing_kind::rising) ||
         (rises && options.kind != crossing_kind::falling);
}

/// The line between two values on either side of a level. In double, where their difference cannot overflow.
struct level_chord {
  double f0, f1;

  MARCHKIT_INLINE level_chord(float before, float after, float level)
      : f0(static_cast<double>(before) - level), f1(static_cast<double>(after) - level) {}

  MARCHKIT_INLINE bool is_finite() const { return fabs(f0 - f1) < 1e300; }
  /// How far from the first value to the second it meets the level. Two infinities meet it halfway.
  MARCHKIT_INLINE double share() const {
    if (fabs(f0) < 1e300) return f0 / (f0 - f1);
    return fabs(f1) < 1e300 ? 1.0 : 0.5;
  }
  MARCHKIT_INLINE float root_between(float t0, float t1) const {
    return static_cast<float>(t0 + weigh(share(), static_cast<double>(t1) - t0));
  }
};

}  // namespace detail
}  // namespace marchkit
