#pragma once

// Combines a long sequence of values so that rounding errors grow with the logarithm of its length.
//
// The method is pairwise summation, kept as a binary counter. It works for any monoid.
//
// Invariant: after `count` pushes, each set bit l of `count` has a level that combines 2^l neighbouring
// values, and a higher level holds earlier ones. Other levels are never read, so the memory needs no
// clearing, and a smaller count that shares its upper bits finds those levels still valid.

#include "../../../core/bits.hpp"

namespace marchkit::detail {

/// In a group's shared memory. Every lane makes every call, with the same arguments. With `Reversed`, each
/// value lies in front of those pushed before it.
template <class T, int Levels>
struct cascade {
  T levels[Levels];

  /// Adds a value to the `count` that are there.
  template <bool Reversed = false, class Group, class Monoid>
  MARCHKIT_INLINE void push(const Group& group, const Monoid& op, int count, T value) {
    int level = 0;
    MARCHKIT_NO_UNROLL
    for (; ((count >> level) & 1) != 0; ++level) value = join<Reversed>(op, levels[level], value);
    group.sync();
    if (group.rank() == 0) levels[level] = value;
    group.sync();
  }

  template <bool Reversed = false, class Monoid>
  MARCHKIT_INLINE T total(const Monoid& op, int count) const {
    T sum = op.identity();
    MARCHKIT_NO_UNROLL
    for (auto left = static_cast<uint32_t>(count); left != 0; left &= left - 1)
      sum = join<Reversed>(op, levels[lowest_bit(left)], sum);
    return sum;
  }

 private:
  template <bool Reversed, class Monoid>
  MARCHKIT_INLINE static T join(const Monoid& op, const T& earlier, const T& later) {
    return Reversed ? op(later, earlier) : op(earlier, later);
  }
};

}  // namespace marchkit::detail
