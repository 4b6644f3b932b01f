// The view direction's encoding.
#pragma once

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

constexpr int harmonic_count = 16;

/// The real spherical harmonics of degrees 0 to 3 at a unit direction, orthonormal over the sphere. Each is a
/// polynomial in z times the real or imaginary part of (x + iy)^m.
struct encode_direction {
  const vec3* directions;
  planes out;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const vec3 d = directions[i];
    const float real2 = d.x * d.x - d.y * d.y, imaginary2 = 2 * d.x * d.y;
    const float real3 = real2 * d.x - imaginary2 * d.y, imaginary3 = real2 * d.y + imaginary2 * d.x;
    const float zz = d.z * d.z;
    out(0, i) = 0.28209479F;  // being constant, it also serves the next layer as a bias
    out(1, i) = 0.48860251F * d.z;
    out(2, i) = 0.31539157F * (3 * zz - 1);
    out(3, i) = 0.37317633F * (5 * zz - 3) * d.z;
    pair(4, i, 0.48860251F, d.x, d.y);
    pair(6, i, 1.09254843F * d.z, d.x, d.y);
    pair(8, i, 0.45704580F * (5 * zz - 1), d.x, d.y);
    pair(10, i, 0.54627422F, real2, imaginary2);
    pair(12, i, 1.44530572F * d.z, real2, imaginary2);
    pair(14, i, 0.59004359F, real3, imaginary3);
  }

  MARCHKIT_HOST_DEVICE void pair(int row, int64_t i, float factor, float real, float imaginary) const {
    out(row, i) = factor * real;
    out(row + 1, i) = factor * imaginary;
  }
};

}  // namespace nerf
