#pragma once

// Associative operators for scans and reductions.

#include "math.hpp"

namespace marchkit {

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

struct minimum {
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return detail::lesser(a, b);
  }
};

struct maximum {
  template <class T>
  MARCHKIT_INLINE constexpr T operator()(const T& a, const T& b) const {
    return detail::greater(a, b);
  }
};

}  // namespace marchkit
