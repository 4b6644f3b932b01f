#pragma once

/// @file
/// Random numbers with no state. A draw depends only on a seed, a counter and an index, so it is the same on
/// every executor.

#include "math.hpp"

namespace marchkit {
namespace detail {

/// The SplitMix64 finaliser: a bijection in which every input bit reaches every output bit.
MARCHKIT_INLINE constexpr uint64_t scramble(uint64_t x) {
  x = (x ^ (x >> 30)) * 0xbf58476d1ce4e5b9u;
  x = (x ^ (x >> 27)) * 0x94d049bb133111ebu;
  return x ^ (x >> 31);
}

/// The part of random_bits() that the draws of one call have in common.
class random_key {
 public:
  MARCHKIT_INLINE constexpr random_key(uint64_t seed, uint64_t counter)
      : key_(scramble(scramble(seed + golden) + counter * golden)) {}
  MARCHKIT_INLINE constexpr uint64_t bits(uint64_t index) const { return scramble(key_ + index * golden); }

 private:
  static constexpr uint64_t golden = 0x9e3779b97f4a7c15u;
  uint64_t key_;
};

MARCHKIT_INLINE constexpr float to_uniform(uint64_t bits) {
  return static_cast<float>(static_cast<uint32_t>(bits >> 40)) / 16777216.0f;
}

/// A unit exponential, -log(u) for u in (0, 1], with the same bits on every machine and an error below 1e-6.
MARCHKIT_INLINE float to_exponential(uint32_t bits) {
  // u = 2^n (1 + x), with 1 + x between the square roots of a half and of two.
  constexpr uint32_t root_of_half = 0x3f3504f3u;
  const uint32_t above = bit_cast<uint32_t>(static_cast<float>(bits | 1u)) - root_of_half;
  const float x = bit_cast<float>((above & 0x7fffffu) + root_of_half) - 1.0f;
  float p = -0.101343006f;  // A least-squares fit of log(1 + x) / x.
  p = fma_exact(p, x, 0.162345725f);
  p = fma_exact(p, x, -0.17247088f);
  p = fma_exact(p, x, 0.198985249f);
  p = fma_exact(p, x, -0.249700632f);
  p = fma_exact(p, x, 0.333351152f);
  p = fma_exact(p, x, -0.500003632f);
  p = fma_exact(p, x, 0.999999942f);
  return fma_exact(static_cast<float>(32 - static_cast<int>(above >> 23)), 0.693147181f,
                   multiply_exact(-x, p));
}

}  // namespace detail

/// Gives 64 random bits that depend on the three arguments alone.
MARCHKIT_INLINE constexpr uint64_t random_bits(uint64_t seed, uint64_t counter, uint64_t index) {
  return detail::random_key(seed, counter).bits(index);
}

/// Gives a uniform draw from [0, 1), with 24 random bits, that depends on the three arguments alone.
MARCHKIT_INLINE constexpr float random_uniform(uint64_t seed, uint64_t counter, uint64_t index) {
  return detail::to_uniform(random_bits(seed, counter, index));
}

/// Names the draws of one call. Item `i`, which is usually a ray, gets
/// `random_uniform(seed, counter + *device_counter, first_index + i)`.
struct random_stream {
  uint64_t seed = 0;     ///< Picks the sequence. Keep it for a whole run.
  uint64_t counter = 0;  ///< Change it for fresh draws, such as to the number of the training step.
  /// Optional, in the executor's memory, and added to `counter`. A replayed graph draws afresh once
  /// `advance_counter()`, in batch/random.hpp, has moved it.
  const uint64_t* device_counter = nullptr;
  /// The global index of the call's first ray, when a batch is split over calls or GPUs.
  uint64_t first_index = 0;

  /// The sum of both counters. It reads `device_counter`, so call it where that memory is.
  MARCHKIT_INLINE uint64_t position() const { return counter + (device_counter ? *device_counter : 0); }
  /// The 64 random bits of item `i`.
  MARCHKIT_INLINE uint64_t bits(int64_t i) const {
    return random_bits(seed, position(), first_index + static_cast<uint64_t>(i));
  }
  /// The draw of item `i`, from [0, 1). It is made from the upper 24 of `bits(i)`.
  MARCHKIT_INLINE float uniform(int64_t i) const {
    return random_uniform(seed, position(), first_index + static_cast<uint64_t>(i));
  }
};

}  // namespace marchkit
