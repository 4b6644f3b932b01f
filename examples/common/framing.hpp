// Places the camera and the light.
#pragma once

#include <algorithm>
#include <cmath>
#include <marchkit/marchkit.hpp>

#include "examples/common/view_options.hpp"

namespace common {

using marchkit::vec3;

inline constexpr float degree = 3.14159265f / 180.0f;

/// From the origin towards something at these angles, with z up. An azimuth of 0 is on the side of -y.
inline vec3 direction_at(float azimuth, float elevation) {
  const float level = std::cos(elevation * degree);
  return {level * std::sin(azimuth * degree), -level * std::cos(azimuth * degree),
          std::sin(elevation * degree)};
}

/// Orbits a box that is centred on the origin. At zoom 1, the box just fits the picture.
inline marchkit::camera frame_box(const marchkit::box& bounds, const view_options& view) {
  const float roll = view.roll * degree;
  const vec3 level_right = direction_at(view.azimuth + 90, 0),
             back = direction_at(view.azimuth, view.elevation);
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

}  // namespace common
