#pragma once

/// @file
/// Vectors of three floats or three integers.

#include "math.hpp"
#include "traits.hpp"

namespace marchkit {

/// A point, a direction or a colour, as three floats with no padding. It converts from anything with members
/// `x`, `y` and `z`, such as `float3`.
struct vec3 {
  ///@{
  /// The components, which are red, green and blue in a colour.
  float x = 0.0f, y = 0.0f, z = 0.0f;
  ///@}

  /// The zero vector.
  vec3() = default;
  /// From x, y and z.
  MARCHKIT_INLINE constexpr vec3(float first, float second, float third) : x(first), y(second), z(third) {}
  /// The same value in all three components.
  MARCHKIT_INLINE constexpr explicit vec3(float all) : x(all), y(all), z(all) {}
  /// From anything with members `x`, `y` and `z`, each cast to float.
  template <class Other, class = decltype(static_cast<float>(detail::declval<const Other&>().z))>
  MARCHKIT_INLINE constexpr vec3(const Other& other)
      : x(static_cast<float>(other.x)), y(static_cast<float>(other.y)), z(static_cast<float>(other.z)) {}

  /// The component along axis 0, 1 or 2, by value.
  MARCHKIT_INLINE constexpr float operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }

  // Hidden friends, so that they never compete with a user's own float3 operators.
  ///@{
  /// Arithmetic, component by component. A float applies to all three.
  friend MARCHKIT_INLINE constexpr vec3 operator-(vec3 a) { return {-a.x, -a.y, -a.z}; }
  friend MARCHKIT_INLINE constexpr vec3 operator+(vec3 a, vec3 b) {
    return {a.x + b.x, a.y + b.y, a.z + b.z};
  }
  friend MARCHKIT_INLINE constexpr vec3 operator-(vec3 a, vec3 b) {
    return {a.x - b.x, a.y - b.y, a.z - b.z};
  }
  friend MARCHKIT_INLINE constexpr vec3 operator*(vec3 a, vec3 b) {
    return {a.x * b.x, a.y * b.y, a.z * b.z};
  }
  friend MARCHKIT_INLINE constexpr vec3 operator/(vec3 a, vec3 b) {
    return {a.x / b.x, a.y / b.y, a.z / b.z};
  }
  friend MARCHKIT_INLINE constexpr vec3 operator*(vec3 a, float s) { return a * vec3(s); }
  friend MARCHKIT_INLINE constexpr vec3 operator*(float s, vec3 a) { return a * vec3(s); }
  friend MARCHKIT_INLINE constexpr vec3 operator/(vec3 a, float s) { return a / vec3(s); }
  friend MARCHKIT_INLINE constexpr vec3& operator+=(vec3& a, vec3 b) { return a = a + b; }
  friend MARCHKIT_INLINE constexpr vec3& operator-=(vec3& a, vec3 b) { return a = a - b; }
  friend MARCHKIT_INLINE constexpr vec3& operator*=(vec3& a, float s) { return a = a * s; }
  ///@}
  ///@{
  /// Two vectors are equal if all three components are.
  friend MARCHKIT_INLINE constexpr bool operator==(vec3 a, vec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend MARCHKIT_INLINE constexpr bool operator!=(vec3 a, vec3 b) { return !(a == b); }
  ///@}
};

/// Three integers, such as a grid's resolution or a cell's coordinates.
struct ivec3 {
  ///@{
  /// The value along each axis.
  int x = 0, y = 0, z = 0;
  ///@}

  /// The component along axis 0, 1 or 2, by value.
  MARCHKIT_INLINE constexpr int operator[](int axis) const { return axis == 0 ? x : (axis == 1 ? y : z); }
  ///@{
  /// Two vectors are equal if all three components are.
  friend MARCHKIT_INLINE constexpr bool operator==(ivec3 a, ivec3 b) {
    return a.x == b.x && a.y == b.y && a.z == b.z;
  }
  friend MARCHKIT_INLINE constexpr bool operator!=(ivec3 a, ivec3 b) { return !(a == b); }
  ///@}
};

/// The dot product, with the same bits on the CPU and the GPU.
MARCHKIT_INLINE float dot(vec3 a, vec3 b) {
  return detail::fma_exact(a.z, b.z, detail::fma_exact(a.y, b.y, detail::multiply_exact(a.x, b.x)));
}
/// The right-handed cross product.
MARCHKIT_INLINE vec3 cross(vec3 a, vec3 b) {
  return {a.y * b.z - a.z * b.y, a.z * b.x - a.x * b.z, a.x * b.y - a.y * b.x};
}
/// The Euclidean length. It is infinite if its square is too large for a float.
MARCHKIT_INLINE float length(vec3 a) { return detail::sqrt_exact(dot(a, a)); }
/// The vector of length 1 in the same direction. The zero vector gives NaN.
MARCHKIT_INLINE vec3 normalize(vec3 a) { return a * detail::reciprocal_exact(length(a)); }

namespace detail {

MARCHKIT_INLINE vec3 multiply_add(vec3 a, vec3 b, vec3 c) {
  return {fma_exact(a.x, b.x, c.x), fma_exact(a.y, b.y, c.y), fma_exact(a.z, b.z, c.z)};
}
MARCHKIT_INLINE vec3 multiply_exact(vec3 a, vec3 b) {
  return {multiply_exact(a.x, b.x), multiply_exact(a.y, b.y), multiply_exact(a.z, b.z)};
}
MARCHKIT_INLINE vec3 divide_exact(vec3 a, vec3 b) {
  return {divide_exact(a.x, b.x), divide_exact(a.y, b.y), divide_exact(a.z, b.z)};
}
MARCHKIT_INLINE vec3 lower(vec3 a, vec3 b) { return {fminf(a.x, b.x), fminf(a.y, b.y), fminf(a.z, b.z)}; }
MARCHKIT_INLINE vec3 upper(vec3 a, vec3 b) { return {fmaxf(a.x, b.x), fmaxf(a.y, b.y), fmaxf(a.z, b.z)}; }
/// Without short-circuits, which would compile to branches.
MARCHKIT_INLINE bool all_at_most(vec3 a, vec3 b) {
  return (static_cast<int>(a.x <= b.x) & static_cast<int>(a.y <= b.y) & static_cast<int>(a.z <= b.z)) != 0;
}
MARCHKIT_INLINE vec3 absolute(vec3 a) { return {fabsf(a.x), fabsf(a.y), fabsf(a.z)}; }
MARCHKIT_INLINE float max_norm(vec3 a) { return fmaxf(fmaxf(fabsf(a.x), fabsf(a.y)), fabsf(a.z)); }
/// The bits of the largest magnitude, where NaN is above infinity.
MARCHKIT_INLINE uint32_t largest_bits(vec3 a) {
  return greater(greater(magnitude_bits(a.x), magnitude_bits(a.y)), magnitude_bits(a.z));
}
MARCHKIT_INLINE bool is_finite(vec3 a) { return largest_bits(a) < infinity_bits; }
MARCHKIT_INLINE vec3 to_vec3(ivec3 a) {
  return {static_cast<float>(a.x), static_cast<float>(a.y), static_cast<float>(a.z)};
}

}  // namespace detail
}  // namespace marchkit
