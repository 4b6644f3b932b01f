#pragma once

#include "ray.hpp"

namespace marchkit {

/// Which way a camera's own axes point. +x is right in both.
enum class camera_axes {
  opengl,  ///< -z forward and +y up, as in transforms.json.
  opencv,  ///< +z forward and +y down.
};

/// A camera-to-world transform: the camera's axes and position in the world.
struct pose {
  vec3 x_axis{1.0f, 0.0f, 0.0f}, y_axis{0.0f, 1.0f, 0.0f}, z_axis{0.0f, 0.0f, 1.0f}, position;
  camera_axes axes = camera_axes::opengl;

  /// From the first 12 floats of a row-major 3x4 or 4x4 matrix.
  MARCHKIT_INLINE static pose from_matrix(const float* m, camera_axes convention) {
    return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}, convention};
  }

  /// At `eye`, facing `target`. `up` must not be parallel to the view.
  MARCHKIT_INLINE static pose look_at(vec3 eye, vec3 target, vec3 up = {0.0f, 1.0f, 0.0f}) {
    const vec3 back = normalize(eye - target), right = normalize(cross(up, back));
    return {right, cross(back, right), back, eye, camera_axes::opengl};
  }

  /// A direction given as (right, down, forward), in the world.
  MARCHKIT_INLINE vec3 to_world(vec3 v) const {
    const float flip = axes == camera_axes::opengl ? -1.0f : 1.0f;
    const vec3 along_z = detail::multiply_exact(z_axis, vec3(flip * v.z));
    return detail::multiply_add(x_axis, vec3(v.x), detail::multiply_add(y_axis, vec3(flip * v.y), along_z));
  }
};

/// Pixel coordinates start at the image's top left corner, so the first pixel's centre is (0.5, 0.5).
struct camera {
  int width = 0, height = 0;
  float focal_x = 0.0f, focal_y = 0.0f;    ///< In pixels.
  float center_x = 0.0f, center_y = 0.0f;  ///< The principal point.
  pose to_world;

  /// With square pixels and the principal point in the middle.
  MARCHKIT_INLINE static camera pinhole(int width, int height, float focal, const pose& to_world) {
    return {
        width,   height, focal, focal, 0.5f * static_cast<float>(width), 0.5f * static_cast<float>(height),
        to_world};
  }

  MARCHKIT_INLINE int64_t pixels() const { return static_cast<int64_t>(width) * height; }

  /// The ray of unit length through (x, y).
  MARCHKIT_INLINE ray ray_through(float x, float y) const {
    const vec3 local{detail::divide_exact(x - center_x, focal_x), detail::divide_exact(y - center_y, focal_y),
                     1.0f};
    return {to_world.position, normalize(to_world.to_world(local))};
  }
};

}  // namespace marchkit
