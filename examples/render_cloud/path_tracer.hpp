// Multiple scattering. Delta tracking finds where a path next collides, and ratio tracking how much sunlight
// gets there.
#pragma once

#include <marchkit/marchkit.hpp>

namespace cloud {

using marchkit::vec3;

inline constexpr float pi = 3.14159265f;

struct medium {
  marchkit::volume_view<const float> volume;
  float scale;

  MARCHKIT_INLINE float operator()(vec3 p) const { return scale * volume.trilinear(p); }
};

/// Henyey and Greenstein's phase function, whose mean cosine is g.
struct phase_function {
  float g;

  MARCHKIT_INLINE float operator()(float cosine) const {
    const float spread = 1 + g * g - 2 * g * cosine;
    return (1 - g * g) / (4 * pi * spread * sqrtf(spread));
  }

  /// A new direction with that density, from two draws.
  MARCHKIT_INLINE vec3 scatter(vec3 ahead, float u, float v) const {
    // The inverse of the distribution, in a form that also holds for g = 0.
    const float x = 2 * u - 1, stretch = 1 + g * x;
    const float cosine = (x + g) / stretch + 0.5f * g * (1 - g * g) * (1 - x * x) / (stretch * stretch);
    const float sine = sqrtf(fmaxf(1 - cosine * cosine, 0.0f));
    const vec3 side = normalize(cross(ahead, fabsf(ahead.x) < 0.5f ? vec3{1, 0, 0} : vec3{0, 1, 0}));
    return normalize(ahead * cosine +
                     (side * cosf(2 * pi * v) + cross(ahead, side) * sinf(2 * pi * v)) * sine);
  }
};

/// In a furnace, light of 1 comes from everywhere. Half of it is the sky's, and half that of a sun which
/// stands somewhere else for every collision, so both kinds of tracking must be right for it to add up.
struct lighting {
  vec3 sun_direction;
  bool furnace;

  MARCHKIT_INLINE vec3 sky(vec3 direction, bool scattered) const {
    if (furnace) return vec3(scattered ? 0.5f : 1.0f);
    const vec3 horizon{0.30f, 0.47f, 0.72f}, zenith{0.03f, 0.13f, 0.48f}, ground{0.16f, 0.19f, 0.22f};
    const float height = fminf(fmaxf(2.5f * direction.z + 0.6f, -1.0f), 1.0f);
    return horizon + ((height > 0 ? zenith : ground) - horizon) * fabsf(height);
  }
  MARCHKIT_INLINE vec3 towards_sun(float u, float v) const {
    return furnace ? phase_function{0}.scatter({0, 0, 1}, u, v) : sun_direction;
  }
  MARCHKIT_INLINE vec3 sun_irradiance() const { return furnace ? vec3(2 * pi) : vec3{5.2f, 4.6f, 3.6f}; }
};

/// Adds one path to each pixel.
struct path_tracer {
  marchkit::camera camera;
  medium density;
  marchkit::majorant_grid majorants;
  phase_function phase;
  lighting light;
  float albedo;
  int bounces;
  uint64_t seed;  ///< Another for each path.
  vec3* sums;

  MARCHKIT_INLINE void operator()(int64_t pixel) const {
    // Every use of chance gets a counter of its own.
    uint64_t counter = 0;
    const auto draw = [&] { return marchkit::random_uniform(seed, counter++, pixel); };
    const auto fresh = [&] { return marchkit::tracking_options{{seed, counter++}}; };

    const int64_t row = pixel / camera.width;
    const float x = static_cast<float>(pixel % camera.width) + draw(), y = static_cast<float>(row) + draw();
    marchkit::ray path = camera.ray_through(x, y);
    vec3 gathered;
    for (int bounce = 0;; ++bounce) {
      const float t = delta_track(path, majorants, density, fresh(), pixel).t;
      if (t == marchkit::infinity) gathered += light.sky(path.direction, bounce > 0);
      if (t == marchkit::infinity || bounce == bounces || draw() >= albedo) break;

      const float u[4] = {draw(), draw(), draw(), draw()};
      const marchkit::ray shadow{path.at(t), light.towards_sun(u[0], u[1])};
      const float sunlit = ratio_track(shadow, majorants, density, fresh(), pixel).transmittance;
      gathered += light.sun_irradiance() * (sunlit * phase(dot(path.direction, shadow.direction)));
      path = {shadow.origin, phase.scatter(path.direction, u[2], u[3])};
    }
    sums[pixel] += gathered;
  }
};

}  // namespace cloud
