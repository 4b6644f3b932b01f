#pragma once

/// @file
/// Scalar maths for host and device code. Only `infinity` is public.

#include "config.hpp"

#if !defined(__CUDACC_RTC__)
#include <math.h>
#include <string.h>
#endif

namespace marchkit {

#if defined(__CUDACC_RTC__)
inline constexpr float infinity = __INFINITY__;
#else
/// Positive infinity, as a constant that device code and NVRTC can use too.
inline constexpr float infinity = __builtin_huge_valf();
#endif

namespace detail {

// The *_exact functions round once, to nearest, under any compiler flags. Whatever decides which samples
// exist is built from them, so that CPU and GPU decide alike.

template <class To, class From>
MARCHKIT_INLINE To bit_cast(From from) {
  static_assert(sizeof(To) == sizeof(From));
  To to;
  memcpy(static_cast<void*>(&to), static_cast<const void*>(&from), sizeof(To));
  return to;
}

template <class T>
MARCHKIT_INLINE constexpr T lesser(T a, T b) {
  return b < a ? b : a;
}
template <class T>
MARCHKIT_INLINE constexpr T greater(T a, T b) {
  return a < b ? b : a;
}
template <class T>
MARCHKIT_INLINE constexpr T clamp(T x, T low, T high) {
  return lesser(greater(x, low), high);
}
/// For a >= 0 and b > 0, without overflow.
template <class T>
MARCHKIT_INLINE constexpr T divide_up(T a, T b) {
  return a == 0 ? 0 : (a - 1) / b + 1;
}

// By bits, since -ffast-math folds the standard tests away.
inline constexpr uint32_t infinity_bits = 0x7f800000u;
MARCHKIT_INLINE uint32_t magnitude_bits(float x) { return bit_cast<uint32_t>(x) & 0x7fffffffu; }
MARCHKIT_INLINE bool is_finite(float x) { return magnitude_bits(x) < infinity_bits; }
MARCHKIT_INLINE bool is_nan(float x) { return magnitude_bits(x) > infinity_bits; }

/// Integers in the order of the floats, with both zeros alike and NaN last.
MARCHKIT_INLINE uint32_t ordered_bits(float x) {
  if (is_nan(x)) return ~0u;
  return bit_cast<uint32_t>(x) >> 31 != 0 ? 0x80000000u - magnitude_bits(x) : 0x80000000u + magnitude_bits(x);
}

/// An n with |x| < 2^n, for a finite x. It is the least such unless x is below the normal floats.
MARCHKIT_INLINE int exponent_above(float x) { return static_cast<int>(magnitude_bits(x) >> 23) - 126; }

MARCHKIT_INLINE float fma_exact(float a, float b, float c) {
#if defined(__MINGW32__) && !defined(__FMA__)
  // mingw's own fmaf() rounds more than once. The product is exact in double, and a sum rounded to odd there
  // rounds correctly to float.
  const double product = static_cast<double>(a) * b, sum = product + c, taken = sum - product;
  const double lost = (product - (sum - taken)) + (c - taken);
  auto bits = bit_cast<uint64_t>(sum);
  if (lost > 0.0 || lost < 0.0) bits = (bits - ((lost > 0.0) == (sum > 0.0) ? 0 : 1)) | 1u;
  return static_cast<float>(bit_cast<double>(bits));
#else
  return fmaf(a, b, c);
#endif
}

MARCHKIT_INLINE float multiply_exact(float a, float b) {
#if defined(__CUDA_ARCH__)
  return __fmul_rn(a, b);
#else
  return a * b;
#endif
}

MARCHKIT_INLINE float divide_exact(float a, float b) {
#if defined(__CUDA_ARCH__)
  return __fdiv_rn(a, b);
#else
  return a / b;
#endif
}

MARCHKIT_INLINE float reciprocal_exact(float x) {
#if defined(__CUDA_ARCH__)
  return __frcp_rn(x);
#else
  return 1.0f / x;
#endif
}

MARCHKIT_INLINE float sqrt_exact(float x) {
#if defined(__CUDA_ARCH__)
  return __fsqrt_rn(x);
#else
  return sqrtf(x);
#endif
}

/// a * b + c, fused or not. For sums, since fmaf() is a library call on a CPU unless FMA is enabled.
MARCHKIT_INLINE float add_product(float a, float b, float c) {
#if defined(__CUDA_ARCH__)
  return fma_exact(a, b, c);
#else
  return a * b + c;
#endif
}

/// The lesser of two floats, neither NaN. fminf() is one instruction on a GPU, but a library call on a CPU.
MARCHKIT_INLINE float earlier(float a, float b) {
#if defined(__CUDA_ARCH__)
  return fminf(a, b);
#else
  return lesser(a, b);
#endif
}

/// weight * x, where a weight of 0 wins even over an infinity.
MARCHKIT_INLINE float weigh(float weight, float x) { return weight == 0.0f ? 0.0f : weight * x; }
MARCHKIT_INLINE double weigh(double weight, double x) { return weight == 0.0 ? 0.0 : weight * x; }

/// sum + weigh(weight, x).
MARCHKIT_INLINE float add_weighed(float weight, float x, float sum) {
  return weight == 0.0f ? sum : add_product(weight, x, sum);
}

/// Also if infinities of both signs meet.
template <int Count>
MARCHKIT_INLINE bool any_nan(const float (&values)[Count]) {
  float sum = values[0];
  MARCHKIT_UNROLL
  for (int i = 1; i < Count; ++i) sum += values[i];
  return is_nan(sum);
}

/// (a + b) / 2, which is finite if they are.
MARCHKIT_INLINE float halfway(float a, float b) { return add_product(0.5f, a, 0.5f * b); }

/// a / b to a few units in the last place, for estimates and padded bounds. |b| must be below 2^126.
MARCHKIT_INLINE float divide_roughly(float a, float b) {
#if defined(__CUDA_ARCH__)
  return __fdividef(a, b);
#else
  return a / b;
#endif
}

MARCHKIT_INLINE float log2_roughly(float x) {
#if defined(__CUDA_ARCH__)
  return __log2f(x);
#else
  return log2f(x);
#endif
}

/// 2^n for n in [-126, 127].
MARCHKIT_INLINE float power_of_two(int n) { return bit_cast<float>(static_cast<uint32_t>(n + 127) << 23); }

/// x * 2^n, where the result may be within float's range although 2^n is not.
MARCHKIT_INLINE float times_power_of_two(float x, int n) {
  const int half = clamp(n / 2, -126, 127);
  return multiply_exact(multiply_exact(x, power_of_two(half)), power_of_two(clamp(n - half, -126, 127)));
}

/// x clamped to [0, 1]; NaN gives 0.
MARCHKIT_INLINE float saturate(float x) {
#if defined(__CUDA_ARCH__)
  return __saturatef(x);
#else
  return x > 0.0f ? lesser(x, 1.0f) : 0.0f;
#endif
}

/// 2^(x * (high + low)) for an exponent in [-125, 126], with the same bits on every machine.
MARCHKIT_INLINE float exp2_of_product(float x, float high, float low) {
  constexpr float rounder = 12582912.0f;  // Adding 1.5 * 2^23 leaves the nearest integer in the low bits.
  const float shifted = fma_exact(x, high, rounder);
  const float f = fma_exact(x, low, fma_exact(x, high, rounder - shifted));
  float p = 1.5252734e-5f;  // The Taylor series of 2^f.
  p = fma_exact(p, f, 1.5403530e-4f);
  p = fma_exact(p, f, 1.3333558e-3f);
  p = fma_exact(p, f, 9.6181291e-3f);
  p = fma_exact(p, f, 5.5504109e-2f);
  p = fma_exact(p, f, 2.4022651e-1f);
  p = fma_exact(p, f, 6.9314718e-1f);
  p = fma_exact(p, f, 1.0f);
  return bit_cast<float>(bit_cast<uint32_t>(p) + (bit_cast<uint32_t>(shifted) << 23));
}

/// floor(x) clamped to [0, last]; NaN gives 0.
MARCHKIT_INLINE int floor_to_index(float x, int last) {
#if defined(__CUDA_ARCH__)
  return static_cast<int>(lesser(__float2uint_rz(x), static_cast<uint32_t>(last)));
#else
  if (x >= static_cast<float>(last)) return last;
  return x > 0.0f && !is_nan(x) ? static_cast<int>(x) : 0;
#endif
}

}  // namespace detail
}  // namespace marchkit
