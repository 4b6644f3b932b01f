#pragma once

/// @file
/// Cameras and their poses: the ray through a pixel, and the pixel of a point.

#include "lens.hpp"
#include "ray.hpp"

namespace marchkit {

/// Which way a camera's own axes point. In both conventions, +x is to the right.
enum class camera_axes {
  opengl,  ///< Forward is -z and up is +y, as in transforms.json.
  opencv,  ///< Forward is +z and down is +y.
};

namespace detail {

/// normalize() for a vector of any length, whose square may be outside float's range.
MARCHKIT_INLINE vec3 direction_of(vec3 v) { return normalize(divide_exact(v, vec3(max_norm(v)))); }

}  // namespace detail

/// Where a camera is and which way it faces, as a camera-to-world transform.
struct pose {
  ///@{
  /// The four columns of the 3x4 matrix: the camera's three axes and its position, in the world.
  vec3 x_axis{1.0f, 0.0f, 0.0f}, y_axis{0.0f, 1.0f, 0.0f}, z_axis{0.0f, 0.0f, 1.0f}, position;
  ///@}
  camera_axes axes = camera_axes::opengl;  ///< Which of those axes point forward and up.

  /// Reads a pose from the first 12 floats of a row-major 3x4 or 4x4 camera-to-world matrix.
  MARCHKIT_INLINE static pose from_matrix(const float* m, camera_axes convention) {
    return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}, convention};
  }

  /// The pose at `eye` that faces `target`, which must differ from it. Where `up` is parallel to the view, as
  /// from straight above, the image's right is as near to +x as it can be, or to -z for a view along x.
  MARCHKIT_INLINE static pose look_at(vec3 eye, vec3 target, vec3 up = {0.0f, 1.0f, 0.0f}) {
    const vec3 back = detail::direction_of(0.5f * eye - 0.5f * target);
    vec3 right = cross(detail::direction_of(up), back);
    // Any shorter, it is rounding alone. It is NaN if there is no `up`.
    if (!detail::is_finite(right) || length(right) < 1e-6f)
      right = fabsf(back.x) < 0.9f ? vec3(1.0f, 0.0f, 0.0f) : vec3(0.0f, 0.0f, -1.0f);
    right = normalize(right - back * dot(right, back));
    return {right, cross(back, right), back, eye, camera_axes::opengl};
  }

  /// Takes a direction that is given as (right, down, forward) into the world, under either convention.
  MARCHKIT_INLINE vec3 to_world(vec3 v) const {
    const float flip = axes == camera_axes::opengl ? -1.0f : 1.0f;
    const vec3 along_z = detail::multiply_exact(z_axis, vec3(flip * v.z));
    return detail::multiply_add(x_axis, vec3(v.x), detail::multiply_add(y_axis, vec3(flip * v.y), along_z));
  }

  /// Takes a direction in the world to (right, down, forward), which undoes `to_world()`. The axes need not
  /// be orthonormal.
  MARCHKIT_INLINE vec3 from_world(vec3 v) const {
    const float flip = axes == camera_axes::opengl ? -1.0f : 1.0f;
    const vec3 across_x = cross(y_axis, z_axis);
    const vec3 scaled{dot(v, across_x), flip * dot(v, cross(z_axis, x_axis)),
                      flip * dot(v, cross(x_axis, y_axis))};
    return scaled * detail::reciprocal_exact(dot(x_axis, across_x));
  }
};

/// Where a camera sees a point, as `camera::project()` gives it.
struct projection {
  ///@{
  /// The pixel coordinates, which may lie outside the image.
  float x = 0.0f, y = 0.0f;
  ///@}
  float depth = 0.0f;  ///< The distance along the forward axis; negative behind the camera.
  bool valid = false;  ///< Whether the lens images the point. If not, only the depth has meaning.
};

/// A perspective camera, with an optional lens. Pixel coordinates start at the image's top left corner, with
/// x to the right and y down, so the first pixel's centre is (0.5, 0.5).
struct camera {
  ///@{
  /// The size of the image, in pixels.
  int width = 0, height = 0;
  ///@}
  ///@{
  /// The focal lengths, in pixels. They must be positive.
  float focal_x = 0.0f, focal_y = 0.0f;
  ///@}
  ///@{
  /// The principal point, where the forward axis meets the image, in pixel coordinates.
  float center_x = 0.0f, center_y = 0.0f;
  ///@}
  pose to_world;             ///< Where the camera is, and which way it faces.
  marchkit::lens lens = {};  ///< The distortion. The default has none, which makes a pinhole.

  /// A camera with no lens, square pixels and the principal point in the middle. `focal` is in pixels.
  MARCHKIT_INLINE static camera pinhole(int width, int height, float focal, const pose& to_world) {
    return {
        width,   height, focal, focal, 0.5f * static_cast<float>(width), 0.5f * static_cast<float>(height),
        to_world};
  }

  /// The number of pixels, and so of rays, in the image.
  MARCHKIT_INLINE int64_t pixels() const { return static_cast<int64_t>(width) * height; }

  /// The ray through the pixel coordinates (x, y), with a direction of unit length. Where the lens has no
  /// inverse, the direction is zero, so the ray is not valid.
  MARCHKIT_INLINE ray ray_through(float x, float y) const {
    const vec3 local = lens.unproject(detail::divide_exact(x - center_x, focal_x),
                                      detail::divide_exact(y - center_y, focal_y));
    return {to_world.position, local == vec3() ? local : normalize(to_world.to_world(local))};
  }

  /// The radius at t = 1 of the cone about that ray which has a pixel's variance. For a pinhole of focal
  /// length f, the radius at a depth of 1 is `2 / (sqrt(12) f)`. Through a lens it follows the distance to
  /// the neighbouring rays, and is 0 if there are none.
  MARCHKIT_INLINE float radius_through(float x, float y) const {
    constexpr float per_width = 0.57735027f;
    const float right = (x - center_x) / focal_x, down = (y - center_y) / focal_y;
    if (lens.model == lens_model::none)
      return per_width * detail::halfway(1.0f / focal_x, 1.0f / focal_y) / length(vec3{right, down, 1.0f});
    const vec3 own = lens.unproject(right, down);
    float widths = 0.0f;
    MARCHKIT_NO_UNROLL
    for (int axis = 0; axis < 2; ++axis) {
      // Towards the centre, where a lens has its inverse.
      const vec3 next = axis == 0 ? lens.unproject(right - copysignf(1.0f / focal_x, right), down)
                                  : lens.unproject(right, down - copysignf(1.0f / focal_y, down));
      if (own == vec3() || next == vec3()) return 0.0f;
      widths += length(
          next * (lens.model == lens_model::fisheye ? length(own) / length(next) : own.z / next.z) - own);
    }
    return per_width * 0.5f * widths / length(own);
  }

  /// Finds the pixel coordinates of a point in the world, which undoes `ray_through()`.
  MARCHKIT_INLINE projection project(vec3 point) const {
    const vec3 local = to_world.from_world(point - to_world.position);
    const lens_point p = lens.project(local);
    return {detail::fma_exact(p.x, focal_x, center_x), detail::fma_exact(p.y, focal_y, center_y), local.z,
            p.valid};
  }
};

/// A camera whose rays are parallel to the forward axis. They start on a rectangle that is centred on the
/// pose's position.
struct orthographic_camera {
  ///@{
  /// The size of the image, in pixels.
  int width = 0, height = 0;
  ///@}
  ///@{
  /// The size of one pixel, in units of the pose's axes. It must be positive.
  float pixel_width = 0.0f, pixel_height = 0.0f;
  ///@}
  pose to_world;  ///< Where the rectangle's centre is, and which way the rays go.

  /// The number of pixels, and so of rays, in the image.
  MARCHKIT_INLINE int64_t pixels() const { return static_cast<int64_t>(width) * height; }

  /// The ray from the pixel coordinates (x, y), with a direction of unit length.
  MARCHKIT_INLINE ray ray_through(float x, float y) const {
    using detail::multiply_exact;
    const vec3 offset{multiply_exact(x - 0.5f * static_cast<float>(width), pixel_width),
                      multiply_exact(y - 0.5f * static_cast<float>(height), pixel_height), 0.0f};
    return {to_world.position + to_world.to_world(offset),
            detail::direction_of(to_world.to_world({0.0f, 0.0f, 1.0f}))};
  }
};

/// A panorama of 360 degrees across and 180 down, with forward at its centre.
struct equirectangular_camera {
  ///@{
  /// The size of the image, in pixels. Twice as wide as high gives equal angles on both axes.
  int width = 0, height = 0;
  ///@}
  pose to_world;  ///< Where the camera is, and which way the image's centre faces.

  /// The number of pixels, and so of rays, in the image.
  MARCHKIT_INLINE int64_t pixels() const { return static_cast<int64_t>(width) * height; }

  /// The ray through the pixel coordinates (x, y), with a direction of unit length.
  MARCHKIT_INLINE ray ray_through(float x, float y) const {
    constexpr float pi = 3.14159265f;
    const float right = 2.0f * pi * (x / static_cast<float>(width) - 0.5f),
                down = pi * (y / static_cast<float>(height) - 0.5f);
    const vec3 local{cosf(down) * sinf(right), sinf(down), cosf(down) * cosf(right)};
    return {to_world.position, detail::direction_of(to_world.to_world(local))};
  }
};

namespace detail {

template <class Camera>
using if_lensless =
    enable_if<is_same<Camera, orthographic_camera> || is_same<Camera, equirectangular_camera>>;

template <class Camera>
MARCHKIT_INLINE status validate_frame(const Camera& view) {
  if (view.width < 0 || view.height < 0) return invalid("camera", "must not have a negative width or height");
  const pose& p = view.to_world;
  const float volume = dot(cross(p.x_axis, p.y_axis), p.z_axis);
  if (!is_finite(volume) || volume == 0.0f || !is_finite(p.position))
    return invalid("camera.to_world", "must be finite and invertible");
  return {};
}

MARCHKIT_INLINE bool are_lengths(float a, float b) {
  return is_finite(a) && is_finite(b) && a > 0.0f && b > 0.0f;
}

}  // namespace detail

/// Checks that the size is not negative, the pose is finite and invertible, the focal lengths are positive
/// and finite, the principal point is finite, and the lens is valid.
MARCHKIT_INLINE status validate(const camera& view) {
  using detail::invalid, detail::is_finite;
  MARCHKIT_TRY(detail::validate_frame(view));
  if (!detail::are_lengths(view.focal_x, view.focal_y))
    return invalid("camera", "must have positive, finite focal lengths");
  if (!is_finite(view.center_x) || !is_finite(view.center_y))
    return invalid("camera", "must have a finite centre");
  return validate(view.lens);
}

/// Checks that the size is not negative, the pose is finite and invertible, and the pixels have a positive,
/// finite size.
MARCHKIT_INLINE status validate(const orthographic_camera& view) {
  if (!detail::are_lengths(view.pixel_width, view.pixel_height))
    return detail::invalid("camera", "must have pixels of a positive, finite size");
  return detail::validate_frame(view);
}

/// Checks that the size is not negative, and the pose is finite and invertible.
MARCHKIT_INLINE status validate(const equirectangular_camera& view) { return detail::validate_frame(view); }

}  // namespace marchkit
