#pragma once

/// @file
/// Affine maps, which take rays into an object's own coordinates.

#include "../core/status.hpp"
#include "ray.hpp"

namespace marchkit {

/// A linear map followed by a translation. It takes the point `p` to
/// `p.x * x_axis + p.y * y_axis + p.z * z_axis + translation`. A default one moves nothing.
struct affine_map {
  ///@{
  /// The four columns of the 3x4 matrix: the images of the three axes, and that of the origin.
  vec3 x_axis{1.0f, 0.0f, 0.0f}, y_axis{0.0f, 1.0f, 0.0f}, z_axis{0.0f, 0.0f, 1.0f}, translation;
  ///@}

  /// Reads a map from the first 12 floats of a row-major 3x4 or 4x4 matrix.
  MARCHKIT_INLINE static affine_map from_matrix(const float* m) {
    return {{m[0], m[4], m[8]}, {m[1], m[5], m[9]}, {m[2], m[6], m[10]}, {m[3], m[7], m[11]}};
  }

  /// Maps a point, with the translation.
  MARCHKIT_INLINE vec3 map_point(vec3 p) const { return plus_vector(translation, p); }
  /// Maps a direction or an offset, without the translation.
  MARCHKIT_INLINE vec3 map_vector(vec3 v) const { return plus_vector(vec3(), v); }
  /// Maps a ray. The direction is not normalised, so every t keeps its meaning, and so do the bounds.
  MARCHKIT_INLINE ray map_ray(const ray& r) const {
    return {map_point(r.origin), map_vector(r.direction), r.t_min, r.t_max};
  }

  /// The transpose of the linear part, with no translation. It takes gradients back through the map.
  MARCHKIT_INLINE affine_map transposed() const {
    return {
        {x_axis.x, y_axis.x, z_axis.x}, {x_axis.y, y_axis.y, z_axis.y}, {x_axis.z, y_axis.z, z_axis.z}, {}};
  }
  /// The map that undoes this one. If there is none, the result is not finite, and so not valid.
  MARCHKIT_INLINE affine_map inverse() const {
    // Scaled so that the determinant stays within float's range.
    const vec3 scale(
        detail::max_norm({detail::max_norm(x_axis), detail::max_norm(y_axis), detail::max_norm(z_axis)}));
    const vec3 x = x_axis / scale, y = y_axis / scale, z = z_axis / scale;
    const vec3 volume = dot(x, cross(y, z)) * scale;
    affine_map back =
        affine_map{cross(y, z) / volume, cross(z, x) / volume, cross(x, y) / volume, {}}.transposed();
    back.translation = -back.map_vector(translation);
    return back;
  }

 private:
  MARCHKIT_INLINE vec3 plus_vector(vec3 start, vec3 v) const {
    using detail::multiply_add;
    return multiply_add(x_axis, vec3(v.x),
                        multiply_add(y_axis, vec3(v.y), multiply_add(z_axis, vec3(v.z), start)));
  }
};

/// Checks that every entry of the map is finite. It need not have an inverse.
MARCHKIT_INLINE status validate(const affine_map& map) {
  using detail::is_finite;
  if (!is_finite(map.x_axis) || !is_finite(map.y_axis) || !is_finite(map.z_axis) ||
      !is_finite(map.translation))
    return detail::invalid("map", "must be finite");
  return {};
}

}  // namespace marchkit
