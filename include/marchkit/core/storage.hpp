#pragma once

/// @file
/// Floats stored in 16 bits. Arithmetic is always in float. CUDA's own types work too, without their headers
/// or their operators, which PyTorch's flags remove.

#include "math.hpp"
#include "traits.hpp"

struct __half;         // NOLINT(bugprone-reserved-identifier): CUDA's name
struct __nv_bfloat16;  // NOLINT(bugprone-reserved-identifier): CUDA's name

namespace marchkit {

/// An IEEE binary16 number, laid out as CUDA's `__half`. It has no arithmetic, so convert it with
/// `to_float()` and `from_float()`.
struct float16 {
  uint16_t bits;  ///< From the top: the sign, 5 bits of exponent and 10 of fraction.
};

/// The upper half of a float, laid out as CUDA's `__nv_bfloat16`. It has no arithmetic, so convert it with
/// `to_float()` and `from_float()`.
struct bfloat16 {
  uint16_t bits;  ///< From the top: the sign, 8 bits of exponent and 7 of fraction.
};

namespace detail {

template <class T>
inline constexpr bool is_float16 = is_same<plain<T>, float16> || is_same<plain<T>, ::__half>;
template <class T>
inline constexpr bool is_bfloat16 = is_same<plain<T>, bfloat16> || is_same<plain<T>, ::__nv_bfloat16>;
template <class T>
inline constexpr bool is_real_storage = is_same<plain<T>, float> || is_float16<T> || is_bfloat16<T>;

/// The type that values stored as T are computed in.
template <class T>
using computed = conditional<is_real_storage<T>, float, plain<T>>;

MARCHKIT_INLINE float decode_float16(uint16_t bits) {
#if defined(__CUDA_ARCH__)
  float value;
  asm("cvt.f32.f16 %0, %1;" : "=f"(value) : "h"(bits));
  return value;
#else
  const uint32_t sign = (bits & 0x8000u) << 16, magnitude = bits & 0x7fffu;
  if (magnitude >= 0x7c00u) return bit_cast<float>(sign | 0x7f800000u | (magnitude << 13));
  if (magnitude >= 0x0400u) return bit_cast<float>(sign | ((magnitude << 13) + (112u << 23)));
  return bit_cast<float>(sign | bit_cast<uint32_t>(static_cast<float>(magnitude) * power_of_two(-24)));
#endif
}

/// x >> shift, rounded to nearest with ties to even.
MARCHKIT_INLINE uint32_t shift_rounding(uint32_t x, int shift) {
  return (x + (1u << (shift - 1)) - 1u + ((x >> shift) & 1u)) >> shift;
}

MARCHKIT_INLINE uint16_t encode_float16(float value) {
#if defined(__CUDA_ARCH__)
  uint16_t bits;
  asm("cvt.rn.f16.f32 %0, %1;" : "=h"(bits) : "f"(value));
  return bits;
#else
  const auto bits = bit_cast<uint32_t>(value);
  const uint32_t sign = (bits >> 16) & 0x8000u, magnitude = bits & 0x7fffffffu;
  const int exponent = static_cast<int>(magnitude >> 23);
  uint32_t result = 0;
  if (is_nan(value)) {
    result = 0x7e00u;
  } else if (exponent > 112) {
    result = lesser(shift_rounding(magnitude - (112u << 23), 13), 0x7c00u);
  } else if (exponent > 101) {
    result = shift_rounding((magnitude & 0x7fffffu) | 0x800000u, 126 - exponent);
  }
  return static_cast<uint16_t>(sign | result);
#endif
}

MARCHKIT_INLINE uint16_t encode_bfloat16(float value) {
  return static_cast<uint16_t>(is_nan(value) ? 0x7fc0u : shift_rounding(bit_cast<uint32_t>(value), 16));
}

/// A stored value as the type it is computed in.
template <class T>
MARCHKIT_INLINE computed<T> decode(T stored) {
  if constexpr (is_float16<T>) {
    return decode_float16(bit_cast<uint16_t>(stored));
  } else if constexpr (is_bfloat16<T>) {
    return bit_cast<float>(static_cast<uint32_t>(bit_cast<uint16_t>(stored)) << 16);
  } else {
    return stored;
  }
}

template <class T>
MARCHKIT_INLINE T encode(computed<T> value) {
  if constexpr (is_float16<T>) {
    return bit_cast<T>(encode_float16(value));
  } else if constexpr (is_bfloat16<T>) {
    return bit_cast<T>(encode_bfloat16(value));
  } else {
    return value;
  }
}

}  // namespace detail

/// Converts a `float`, `float16`, `bfloat16`, `__half` or `__nv_bfloat16` to a float, exactly.
template <class T>
MARCHKIT_INLINE float to_float(T stored) {
  static_assert(detail::is_real_storage<T>, "marchkit: storage must be float, half or bfloat16.");
  return detail::decode(stored);
}

/// Rounds a float to the nearest `T`, with ties to even. `T` is any type that `to_float()` takes. A value
/// that is too large for it becomes infinite.
template <class T>
MARCHKIT_INLINE T from_float(float value) {
  static_assert(detail::is_real_storage<T>, "marchkit: storage must be float, half or bfloat16.");
  return detail::encode<T>(value);
}

}  // namespace marchkit
