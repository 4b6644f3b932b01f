#pragma once

/// @file
/// Associative operators for scans and reductions.

#include "math.hpp"
#include "traits.hpp"

namespace marchkit {
namespace detail {

/// False for any type but float and double. A comparison, so that it works in a constant expression.
template <class T>
MARCHKIT_INLINE constexpr bool is_unordered([[maybe_unused]] const T& x) {
  if constexpr (is_same<T, float> || is_same<T, double>) {
    return x != x;
  } else {
    return false;
  }
}

}  // namespace detail

/// Addition, as the operator of a scan or a reduction. Its identity is 0.
struct plus {
  /// Gives `a + b`.
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

/// Multiplication, as the operator of a scan or a reduction. Its identity is 1.
struct multiplies {
  /// Gives `a * b`.
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return a * b;
  }
};

/// The lesser value, as the operator of a scan or a reduction. It ignores a NaN on either side.
struct minimum {
  /// Gives the lesser of `a` and `b`, which is NaN only if both are.
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return detail::is_unordered(a) ? b : detail::lesser(a, b);
  }
};

/// The greater value, as the operator of a scan or a reduction. It ignores a NaN on either side.
struct maximum {
  /// Gives the greater of `a` and `b`, which is NaN only if both are.
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return detail::is_unordered(a) ? b : detail::greater(a, b);
  }
};

}  // namespace marchkit
