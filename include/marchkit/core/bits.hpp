#pragma once

#include "config.hpp"

namespace marchkit::detail {

MARCHKIT_INLINE int count_bits(uint32_t x) {
#if defined(__CUDA_ARCH__)
  return __popc(x);
#else
  x -= (x >> 1) & 0x55555555u;
  x = (x & 0x33333333u) + ((x >> 2) & 0x33333333u);
  return static_cast<int>((((x + (x >> 4)) & 0x0f0f0f0fu) * 0x01010101u) >> 24);
#endif
}

/// The position of the highest set bit; -1 for 0.
MARCHKIT_INLINE int highest_bit(uint32_t x) {
#if defined(__CUDA_ARCH__)
  return 31 - __clz(static_cast<int>(x));
#elif defined(__GNUC__)
  return x == 0 ? -1 : 31 - __builtin_clz(x);
#else
  int position = -1;
  for (; x != 0; x >>= 1) ++position;
  return position;
#endif
}

/// The position of the lowest set bit; -1 for 0.
MARCHKIT_INLINE int lowest_bit(uint32_t x) { return highest_bit(x & (0u - x)); }

/// The bits below position n, for n in [0, 31].
MARCHKIT_INLINE constexpr uint32_t bits_below(int n) { return (1u << n) - 1u; }

/// The bits up to and including position n, for n in [0, 31].
MARCHKIT_INLINE constexpr uint32_t bits_through(int n) { return (2u << n) - 1u; }

/// Shifts `bits` down by one, and the lowest bit of `next` in at the top.
MARCHKIT_INLINE uint32_t shift_in(uint32_t bits, uint32_t next) {
#if defined(__CUDA_ARCH__)
  return __funnelshift_r(bits, next, 1);
#else
  return bits >> 1 | next << 31;
#endif
}

/// Moves bit n % 32 to the lowest place.
MARCHKIT_INLINE uint32_t rotate_down(uint32_t bits, uint32_t n) {
#if defined(__CUDA_ARCH__)
  return __funnelshift_r(bits, bits, n);
#else
  return bits >> (n & 31u) | bits << (~n & 31u) << 1;
#endif
}

/// The position of the set bit that has n set bits below it, which must exist.
MARCHKIT_INLINE int nth_bit(uint32_t x, int n) {
  int position = 0;
  MARCHKIT_UNROLL
  for (int width = 16; width > 0; width /= 2)
    position += count_bits(x & bits_below(position + width)) <= n ? width : 0;
  return position;
}

/// x with only its n lowest set bits kept.
MARCHKIT_INLINE uint32_t keep_lowest_bits(uint32_t x, int n) {
  if (n <= 0) return 0;
  return count_bits(x) > n ? x & bits_below(nth_bit(x, n)) : x;
}

}  // namespace marchkit::detail
