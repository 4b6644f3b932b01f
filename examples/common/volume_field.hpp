// A scalar volume as an in-kernel field: a transfer function and shading.
#pragma once

#include <marchkit/marchkit.hpp>

namespace common {

using marchkit::vec3;

/// NaN gives 0.
MARCHKIT_INLINE float saturate(float x) { return x > 0.0f ? (x < 1.0f ? x : 1.0f) : 0.0f; }

template <class T>
MARCHKIT_INLINE T mix(T a, T b, float share) {
  return a + (b - a) * share;
}

/// The volume holds levels: 0 at the window's low end and 1 at its high end.
struct volume_field {
  marchkit::volume_view<const float> levels;
  float unit;     ///< The length that slopes and opacity are measured over: about a voxel.
  float opacity;  ///< Scales the density.
  vec3 light;     ///< A unit vector towards it.

  MARCHKIT_INLINE marchkit::radiance operator()(const marchkit::sample& s) const {
    const float level = saturate(levels.trilinear(s.position));
    if (level == 0.0f) return {};

    const vec3 normal = normal_at(s.position, 0.06f);
    const float surface = dot(normal, normal);

    // Boundaries are denser than the insides of things, which leaves inner structure visible.
    marchkit::radiance result;
    result.density =
        opacity * (0.3f * saturate(8.0f * level) + 2.5f * level * level) * (0.05f + surface) / unit;
    result.color = shade(palette(level), normal, surface, s.direction);
    return result;
  }

  /// Of an opaque surface.
  MARCHKIT_INLINE vec3 solid_color(vec3 p, vec3 direction) const {
    const vec3 normal = normal_at(p, 1e-4f);
    return shade({0.86f, 0.80f, 0.68f}, normal, dot(normal, normal), direction);
  }

 private:
  /// It shrinks to nothing below `flat_slope`, rather than following rounding errors.
  MARCHKIT_INLINE vec3 normal_at(vec3 p, float flat_slope) const {
    const vec3 slope = levels.smooth_gradient(p) * unit;
    return slope * (-1.0f / sqrtf(dot(slope, slope) + flat_slope * flat_slope));
  }

  MARCHKIT_INLINE static vec3 palette(float level) {
    const vec3 rust{0.80f, 0.25f, 0.18f}, amber{0.96f, 0.70f, 0.42f}, ice{0.90f, 0.96f, 1.0f};
    return level < 0.3f ? mix(rust, amber, level / 0.3f) : mix(amber, ice, saturate((level - 0.3f) / 0.4f));
  }

  /// Blinn-Phong on both sides of a surface.
  MARCHKIT_INLINE vec3 shade(vec3 color, vec3 normal, float surface, vec3 direction) const {
    const float diffuse = mix(0.6f, 0.25f, surface) + 0.85f * fabsf(dot(normal, light));
    const vec3 between = light - direction;
    const float aligned = dot(normal, between);
    float highlight = aligned * aligned / ((surface + 1e-3f) * (dot(between, between) + 1e-3f));
    for (int i = 0; i < 4; ++i) highlight *= highlight;
    return color * diffuse + vec3(0.35f * surface * highlight);
  }
};

}  // namespace common
