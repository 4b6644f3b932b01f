// The scene that the examples use when they are given none.
#pragma once

#include <cmath>
#include <marchkit/core/vec3.hpp>

#include "examples/io/nrrd.hpp"

namespace common {

/// Over [-1, 1]^3: a porous ball of value 0.5 inside three interlocked rings of value 1. Surfaces are
/// `blur` wide.
inline float built_in_value(marchkit::vec3 p, float blur) {
  const auto inside = [blur](float distance) {
    const float x = std::fmin(std::fmax(0.5f - distance / blur, 0.0f), 1.0f);
    return x * x * (3.0f - 2.0f * x);
  };
  const auto ring = [](float along, float across, float off_plane) {
    const float radial = (std::hypot(along / 0.88f, across / 0.66f) - 1.0f) * 0.75f;
    return std::hypot(radial, off_plane) - 0.055f;
  };
  const float rings = std::fmin(ring(p.x, p.y, p.z), std::fmin(ring(p.y, p.z, p.x), ring(p.z, p.x, p.y)));

  constexpr float frequency = 13.0f;
  const marchkit::vec3 q = p * frequency;
  const float gyroid =
      std::sin(q.x) * std::cos(q.y) + std::sin(q.y) * std::cos(q.z) + std::sin(q.z) * std::cos(q.x);
  const float ball = std::fmax(length(p) - 0.54f, (std::fabs(gyroid) - 0.6f) / (1.4f * frequency));
  return std::fmax(inside(rings), 0.5f * inside(ball));
}

/// That function at side^3 voxel centres.
inline io::volume built_in_volume(int side) {
  io::volume result;
  result.sizes = {side, side, side};
  const float spacing = 2.0f / static_cast<float>(side);
  const auto centre = [spacing](int i) { return (static_cast<float>(i) + 0.5f) * spacing - 1.0f; };
  for (int z = 0; z < side; ++z) {
    for (int y = 0; y < side; ++y) {
      for (int x = 0; x < side; ++x)
        result.values.push_back(built_in_value({centre(x), centre(y), centre(z)}, 3.0f * spacing));
    }
  }
  return result;
}

}  // namespace common
