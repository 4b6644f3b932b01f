#pragma once

// Makes a monoid of a scan's operator and identity. term() takes a sample's value into it, and result() back.

#include "../../../core/operators.hpp"

namespace marchkit::detail {

/// The operator's left argument is what came before, which with `Reverse` is the further from the origin.
template <class T, class Operator, bool Reverse>
struct scan_monoid {
  using value_type = T;
  T neutral;
  Operator op;

  MARCHKIT_INLINE T identity() const { return neutral; }
  MARCHKIT_INLINE T operator()(const T& front, const T& back) const {
    return Reverse ? op(back, front) : op(front, back);
  }
  MARCHKIT_INLINE T term(const T& x) const {
    // Otherwise a stretch of NaNs would give NaN or the identity, depending on where the tiles fall.
    constexpr bool ignores_nan = is_same<Operator, minimum> || is_same<Operator, maximum>;
    return ignores_nan && is_unordered(x) ? neutral : x;
  }
  MARCHKIT_INLINE T result(const T& combined) const { return combined; }
};

/// a * b, where a zero on either side wins over an infinity.
MARCHKIT_INLINE double absorbing_product(double a, double b) {
  const double product = a * b;
  return is_unordered(product) && !is_unordered(a) && !is_unordered(b) ? 0.0 : product;
}

/// Products of floats are formed in double. Every rounding of a product reaches its result, in whatever order
/// it is formed, and a stretch's own product may leave float's range where no result does.
template <bool Reverse>
struct scan_monoid<float, multiplies, Reverse> {
  using value_type = double;
  float neutral;
  multiplies op;

  MARCHKIT_INLINE double identity() const { return neutral; }
  MARCHKIT_INLINE double operator()(double front, double back) const {
    return absorbing_product(front, back);
  }
  MARCHKIT_INLINE double term(float x) const { return x; }
  MARCHKIT_INLINE float result(double combined) const { return static_cast<float>(combined); }
};

}  // namespace marchkit::detail
