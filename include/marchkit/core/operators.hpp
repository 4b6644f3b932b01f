#pragma once

// Associative operators for scans and reductions.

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

struct plus {
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return a + b;
  }
};

struct multiplies {
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return a * b;
  }
};

/// Ignores a NaN on either side.
struct minimum {
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return detail::is_unordered(a) ? b : detail::lesser(a, b);
  }
};

/// Ignores a NaN on either side.
struct maximum {
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return detail::is_unordered(a) ? b : detail::greater(a, b);
  }
};

}  // namespace marchkit
