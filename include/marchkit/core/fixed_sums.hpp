#pragma once

/// @file
/// Sums that many threads add to, with the same bits on every run. Float atomics would round in the order of
/// arrival, so these sums add integers.

#include "atomic.hpp"
#include "status.hpp"
#include "view.hpp"

namespace marchkit {
namespace detail {

// A word holds a sum of whole units above two flags, which note a term of plus or minus infinity.
inline constexpr int flag_bits = 2, sum_bits = 60;

/// `units` is finite and below 2^sum_bits.
MARCHKIT_INLINE uint64_t to_fixed(float units) {
#if defined(__CUDA_ARCH__)
  return static_cast<uint64_t>(__float2ll_rn(units)) << flag_bits;
#else
  return static_cast<uint64_t>(llrintf(units)) << flag_bits;
#endif
}

MARCHKIT_INLINE void add_fixed(uint64_t* word, uint64_t term) {
  if (term != 0) atomic_add(word, term);
}

/// Adds an infinity of the term's sign, or both for NaN.
MARCHKIT_INLINE void add_unbounded(uint64_t* word, float term) {
  atomic_or(word, is_nan(term) ? 3u : (term > 0.0f ? 1u : 2u));
}

/// For units of 2^exponent.
MARCHKIT_INLINE float from_fixed(uint64_t word, int exponent) {
  const auto flags = static_cast<int>(word & 3u);
  if (flags != 0) return flags == 3 ? bit_cast<float>(0x7fc00000u) : (flags == 1 ? infinity : -infinity);
  return times_power_of_two(static_cast<float>(static_cast<int64_t>(word)), exponent - flag_bits);
}

}  // namespace detail

/// Rows of sums that any number of threads may add to at once, such as the gradient of a volume.
///
/// The sums live in 64-bit words that the caller owns and has zeroed. The caller also gives a bound, which is
/// at least the size of any sum. It can be generous, since each term is rounded only to about 2^-50 of it. A
/// term above the bound counts as infinite, and a sum above a thousand times the bound wraps around.
class fixed_sums {
 public:
  /// Has no words and no bound, so it is not valid.
  fixed_sums() = default;
  /// Sums into `words`, which are [rows, channels]. `bound` must be positive and finite.
  MARCHKIT_INLINE fixed_sums(span<uint64_t> words, float bound, int channels = 1)
      : words_(words),
        channels_(channels),
        bound_(bound),
        unit_exponent_(detail::clamp(detail::exponent_above(bound) - 51, -126, 126)) {}

  ///@{
  /// What the constructor was given.
  MARCHKIT_INLINE span<uint64_t> words() const { return words_; }
  MARCHKIT_INLINE int channels() const { return channels_; }
  MARCHKIT_INLINE float bound() const { return bound_; }
  ///@}

  /// Adds `term` to one sum, atomically. A NaN, or infinities of both signs, make that sum NaN.
  MARCHKIT_INLINE void add(int row, int channel, float term) const {
    if (fabsf(term) <= bound_) {
      detail::add_fixed(word(row, channel), detail::to_fixed(term * detail::power_of_two(-unit_exponent_)));
    } else {
      detail::add_unbounded(word(row, channel), term);
    }
  }
  /// Shares `term` out among eight voxels by their weights, which is the adjoint of trilinear sampling.
  /// `corners` is a `voxel_corners`, of ray/volume.hpp.
  template <class Corners>
  MARCHKIT_INLINE void add_trilinear(const Corners& corners, int channel, float term) const {
    if (term == 0.0f) return;
    MARCHKIT_UNROLL
    for (int i = 0; i < 8; ++i) add(corners.row(i), channel, detail::weigh(corners.weight(i), term));
  }

  /// One sum as a float. Read it only once the launch that adds has ended.
  MARCHKIT_INLINE float total(int row, int channel = 0) const {
    return detail::from_fixed(*word(row, channel), unit_exponent_);
  }

 private:
  MARCHKIT_INLINE uint64_t* word(int row, int channel) const {
    return words_.data() + (int64_t{row} * channels_ + channel);
  }

  span<uint64_t> words_;
  int channels_ = 1;
  float bound_ = 0.0f;
  int unit_exponent_ = 0;
};

/// Checks that the bound is positive and finite, and that the words make whole rows.
MARCHKIT_INLINE status validate(const fixed_sums& sums) {
  using detail::invalid;
  if (!detail::is_finite(sums.bound()) || !(sums.bound() > 0.0f))
    return invalid("sums.bound", "must be positive and finite");
  if (sums.channels() < 1) return invalid("sums.channels", "must be at least 1");
  if (sums.words().size() < 0 || sums.words().size() % sums.channels() != 0)
    return invalid("sums.words", "has a negative size, or one that its channels do not divide");
  return {};
}

}  // namespace marchkit
