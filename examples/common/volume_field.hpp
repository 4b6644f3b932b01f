// A scalar volume as an in-kernel field: trilinear sampling, a transfer function and shading.
#pragma once

#include <marchkit/marchkit.hpp>

namespace common {

using marchkit::ivec3;
using marchkit::vec3;

/// NaN gives 0.
MARCHKIT_INLINE float up_to(float x, float most) { return x > 0.0f ? (x < most ? x : most) : 0.0f; }
MARCHKIT_INLINE float saturate(float x) { return up_to(x, 1.0f); }

template <class T>
MARCHKIT_INLINE T mix(T a, T b, float share) {
  return a + (b - a) * share;
}

/// Voxels whose centres lie at whole coordinates, x fastest. Beyond the faces, the nearest voxel repeats.
struct voxels {
  const float* values;
  ivec3 size;

  MARCHKIT_INLINE float at(int x, int y, int z) const {
    return values[x + size.x * (y + size.y * static_cast<int64_t>(z))];
  }

  /// In plain arithmetic: texture hardware has 8-bit weights, and would not match the CPU.
  MARCHKIT_INLINE float interpolate(vec3 p) const {
    const neighbours x(p.x, size.x), y(p.y, size.y), z(p.z, size.z);
    return mix(in_slice(x, y, z.first), in_slice(x, y, z.second), z.share);
  }

  /// By central differences.
  MARCHKIT_INLINE vec3 gradient(vec3 p) const {
    vec3 sum, offset{1, 0, 0};
    MARCHKIT_NO_UNROLL  // Unrolled, its 48 loads would need too many registers.
    for (int side = 0; side < 6; ++side) {
      sum += offset * (0.5f * interpolate(p + offset));
      offset = {-offset.z, offset.x, offset.y};
    }
    return sum;
  }

  /// The two voxels of one axis that a coordinate reads.
  struct neighbours {
    int first, second;
    float share;

    MARCHKIT_INLINE neighbours(float coordinate, int count) {
      const float inside = up_to(coordinate, static_cast<float>(count - 1));
      const auto whole = static_cast<int64_t>(inside);
      first = whole < count ? static_cast<int>(whole) : count - 1;
      second = first + 1 < count ? first + 1 : first;
      share = inside - static_cast<float>(first);
    }
  };

 private:
  MARCHKIT_INLINE float in_slice(const neighbours& x, const neighbours& y, int z) const {
    return mix(mix(at(x.first, y.first, z), at(x.second, y.first, z), x.share),
               mix(at(x.first, y.second, z), at(x.second, y.second, z), x.share), y.share);
  }
};

/// The volume holds levels: 0 at the window's low end and 1 at its high end. It is centred on the origin.
struct volume_field {
  voxels levels;
  vec3 spacing;
  float unit;     ///< The length that slopes and opacity are measured over: about a voxel.
  float opacity;  ///< Scales the density.
  vec3 light;     ///< A unit vector towards it.

  MARCHKIT_INLINE marchkit::radiance operator()(const marchkit::sample& s) const {
    const vec3 p = s.position / spacing + 0.5f * (vec3(levels.size) - vec3(1.0f));
    const float level = saturate(levels.interpolate(p));
    if (level == 0.0f) return {};

    // The normal shrinks to nothing with the gradient, rather than following rounding errors.
    constexpr float flat_slope = 0.06f;
    const vec3 slope = levels.gradient(p) * (vec3(unit) / spacing);
    const vec3 normal = slope * (-1.0f / sqrtf(dot(slope, slope) + flat_slope * flat_slope));
    const float surface = dot(normal, normal);

    // Boundaries are denser than the insides of things, which leaves inner structure visible.
    marchkit::radiance result;
    result.density =
        opacity * (0.3f * saturate(8.0f * level) + 2.5f * level * level) * (0.05f + surface) / unit;
    result.color = shade(palette(level), normal, surface, s.direction);
    return result;
  }

 private:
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

/// Whether trilinear sampling can give a positive level anywhere in a cell of a grid over the volume.
struct cell_is_visible {
  voxels levels;
  ivec3 resolution;

  MARCHKIT_INLINE bool operator()(marchkit::grid_cell cell) const {
    // In voxel coordinates, and a little wider for rounding.
    const vec3 per_cell = vec3(levels.size) / vec3(resolution);
    const vec3 margin = vec3(0.01f) + vec3(levels.size) * 1e-6f;
    const vec3 lo = vec3(cell.index) * per_cell - vec3(0.5f) - margin, hi = lo + per_cell + 2.0f * margin;
    const ivec3 first{read(lo, 0).first, read(lo, 1).first, read(lo, 2).first};
    const ivec3 last{read(hi, 0).second, read(hi, 1).second, read(hi, 2).second};
    MARCHKIT_NO_UNROLL
    for (int z = first.z; z <= last.z; ++z) {
      MARCHKIT_NO_UNROLL
      for (int y = first.y; y <= last.y; ++y) {
        MARCHKIT_NO_UNROLL
        for (int x = first.x; x <= last.x; ++x) {
          if (levels.at(x, y, z) > 0.0f) return true;
        }
      }
    }
    return false;
  }

 private:
  MARCHKIT_INLINE voxels::neighbours read(vec3 p, int axis) const { return {p[axis], levels.size[axis]}; }
};

}  // namespace common
