// Places the camera and the light.
#pragma once

#include <algorithm>
#include <cmath>
#include <marchkit/marchkit.hpp>

#include "examples/render_volume/options.hpp"

namespace viewer {

using marchkit::vec3;

/// Orbits a box that is centred on the origin, with z up. At zoom 1, the box just fits the picture.
inline marchkit::camera frame_box(const marchkit::box& bounds, const options& view) {
  constexpr float degree = 3.14159265f / 180.0f;
  const float azimuth = view.azimuth * degree, elevation = view.elevation * degree, roll = view.roll * degree;
  const vec3 level_right{std::cos(azimuth), std::sin(azimuth), 0.0f};
  const vec3 back =
      vec3{level_right.y, -level_right.x, 0.0f} * std::cos(elevation) + vec3{0.0f, 0.0f, std::sin(elevation)};
  const vec3 right = level_right * std::cos(roll) + cross(back, level_right) * std::sin(roll);
  marchkit::pose pose;
  pose.x_axis = right;
  pose.y_axis = cross(back, right);
  pose.z_axis = back;
  pose.position = back * (2.5f * length(bounds.size()));

  float focal = marchkit::infinity;
  for (int i = 0; i < 8; ++i) {
    const vec3 corner = bounds.hi * vec3{i & 1 ? 1.0f : -1.0f, i & 2 ? 1.0f : -1.0f, i & 4 ? 1.0f : -1.0f};
    const float reach = std::max(std::fabs(dot(corner, pose.x_axis)) / static_cast<float>(view.width),
                                 std::fabs(dot(corner, pose.y_axis)) / static_cast<float>(view.height));
    focal = std::min(focal, 0.5f * dot(pose.position - corner, back) / reach);
  }
  return marchkit::camera::pinhole(view.width, view.height, focal * view.zoom, pose);
}

/// From above the camera's left shoulder.
inline vec3 key_light(const marchkit::pose& camera) {
  return camera.z_axis + 0.55f * camera.y_axis - 0.5f * camera.x_axis;
}

}  // namespace viewer
