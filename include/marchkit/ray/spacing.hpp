#pragma once

/// @file
/// Spacings, which put more samples near the camera than far from it. A spacing maps a distance t between a
/// ray's bounds to s in [0, 1], where s is linear in a function g(t).

#include "../core/math.hpp"

namespace marchkit {

/// The function g(t) in which evenly spaced values of s are even.
enum class spacing_kind {
  uniform,      ///< `g = t`. It needs a finite `t_max`.
  disparity,    ///< `g = 1 / t`. It needs `t_min > 0`.
  logarithmic,  ///< `g = log t`. It needs both a finite `t_max` and `t_min > 0`.
  piecewise,    ///< `g = t / 2k` below the knee k, and `1 - k / 2t` beyond it.
  /// Zip-NeRF's `g = (b / p) expm1(p log1p(k t / b))`, with the power p, the scale k and `b = |p - 1|`. That
  /// is `log1p(k t)` for p = 0, and `k t` for p = 1. It needs `t_min >= 0`, and a finite `t_max` unless p is
  /// negative.
  power,
};

/// A kind of spacing with its parameters. `spacing_map` applies it to one ray's bounds.
struct spacing {
  spacing_kind kind = spacing_kind::uniform;  ///< Which function g(t) applies.
  /// For `spacing_kind::piecewise` only: the distance up to which the spacing is even. It must be positive.
  float knee = 1.0f;
  ///@{
  /// For `spacing_kind::power` only: its power p and its scale k. The scale must be positive.
  float power = -1.5f, scale = 2.0f;
  ///@}

  /// Whether this spacing can start at `t`, which must at least be finite.
  MARCHKIT_INLINE bool allows_t_min(float t) const {
    const bool positive_only = kind == spacing_kind::disparity || kind == spacing_kind::logarithmic;
    if (kind == spacing_kind::power) return detail::is_finite(t) && t >= 0.0f;
    return detail::is_finite(t) && (!positive_only || t >= 0x1p-126f);
  }
  /// Whether this spacing can end at `t`. Only some kinds reach infinity.
  MARCHKIT_INLINE bool allows_t_max(float t) const {
    const bool finite_only = kind == spacing_kind::uniform || kind == spacing_kind::logarithmic ||
                             (kind == spacing_kind::power && power >= 0.0f);
    return finite_only ? detail::is_finite(t) : !detail::is_nan(t);
  }
};

namespace detail {

/// The power spacing from t_min on. With L = log((b + k t) / (b + k t_min)), s = expm1(p L) / expm1(p
/// L(t_max)).
class power_curve {
 public:
  power_curve() = default;
  MARCHKIT_INLINE power_curve(const spacing& function, float t_min, float t_max)
      : power_(fabsf(function.power) < 1e-20f ? 1e-20f : function.power),
        base_(fabsf(function.power - 1.0f) / function.scale + t_min),
        whole_(exponent(t_max - t_min)) {}

  MARCHKIT_INLINE float to_s(float past_start) const {
    const float x = exponent(past_start);
    return whole_ > steep ? expf(x - whole_) : expm1f(x) / expm1f(whole_);
  }
  MARCHKIT_INLINE float past_start(float s) const {
    const float rise = s * expm1f(fminf(whole_, steep));
    // 1 + rise cancels near the far end of a negative power.
    const float x = whole_ > steep
                        ? whole_ + logf(s)
                        : (rise > -0.5f ? log1pf(rise) : logf(fma_exact(s, expf(whole_), 1.0f - s)));
    return base_ * expm1f(x / power_);
  }

 private:
  /// Past this exponent, expm1 is exp to a float, and may overflow.
  static constexpr float steep = 60.0f;

  MARCHKIT_INLINE float exponent(float past_start) const {
    const float ratio = divide_exact(past_start, base_);
    return power_ * (is_finite(ratio) ? log1pf(ratio) : logf(past_start) - logf(base_));
  }

  float power_ = 0.0f, base_ = 0.0f, whole_ = 0.0f;
};

}  // namespace detail

/// Converts between t and s for one ray, with `s = (g(t) - g(t_min)) / (g(t_max) - g(t_min))`. Both
/// directions clamp their argument, take NaN to the lower end, and are exact at the ends.
class spacing_map {
 public:
  /// Spans the given bounds. Bounds that are empty or that the spacing does not allow, such as those of a
  /// miss, shrink to one point: `t_min` if that is finite, else 0.
  MARCHKIT_INLINE spacing_map(const spacing& function, float t_min, float t_max)
      : kind_(function.kind == spacing_kind::power && function.power == 1.0f ? spacing_kind::uniform
                                                                             : function.kind),
        knee_(function.knee),
        t_min_(detail::is_finite(t_min) ? t_min : 0.0f),
        t_max_(t_min_) {
    if (!function.allows_t_min(t_min) || !function.allows_t_max(t_max) || t_max <= t_min) return;
    t_max_ = t_max;
    if (kind_ == spacing_kind::disparity) tail_ = detail::reciprocal_exact(t_max);
    if (kind_ == spacing_kind::piecewise) tail_ = piecewise_tail(t_max);
    if (kind_ == spacing_kind::power) curve_ = {function, t_min, t_max};
    range_ = kind_ == spacing_kind::power ? 1.0f : rise_to(t_max);
  }

  /// Whether the bounds were usable, and so did not shrink to one point.
  MARCHKIT_INLINE bool valid() const { return t_min_ < t_max_; }

  /// The distance at `s`, which runs from 0 at `t_min` to 1 at `t_max`.
  MARCHKIT_INLINE float to_t(float s) const {
    if (!valid() || detail::is_nan(s) || s <= 0.0f) return t_min_;
    return s >= 1.0f ? t_max_ : fminf(fmaxf(unclamped_t(s), t_min_), t_max_);
  }

  /// The s in [0, 1] at a distance. It is always 0 in a map that is not valid.
  MARCHKIT_INLINE float to_s(float t) const {
    if (!valid() || detail::is_nan(t) || t <= t_min_) return 0.0f;
    return t >= t_max_ ? 1.0f : fminf(fmaxf(detail::divide_exact(rise_to(t), range_), 0.0f), 1.0f);
  }

 private:
  /// 1 - g(t).
  MARCHKIT_INLINE float piecewise_tail(float t) const {
    return t < knee_ ? 1.0f - detail::divide_exact(0.5f * t, knee_) : detail::divide_exact(0.5f * knee_, t);
  }

  /// 1 / a - 1 / b, without the cancellation.
  MARCHKIT_INLINE static float reciprocal_gap(float a, float b) {
    return detail::divide_exact(b == infinity ? 1.0f : detail::divide_exact(b - a, b), a);
  }

  /// |g(t) - g(t_min)|, halved for a uniform spacing so that it cannot overflow. A power spacing gives s
  /// itself.
  MARCHKIT_INLINE float rise_to(float t) const {
    if (kind_ == spacing_kind::uniform) return detail::halfway(t, -t_min_);
    if (kind_ == spacing_kind::disparity) return reciprocal_gap(t_min_, t);
    if (kind_ == spacing_kind::power) return curve_.to_s(t - t_min_);
    if (kind_ == spacing_kind::logarithmic) {
      const float excess = detail::divide_exact(t - t_min_, t_min_);
      return detail::is_finite(excess) ? log1pf(excess) : logf(t) - logf(t_min_);
    }
    // What lies below the knee, and what lies beyond it.
    const float below = detail::halfway(fminf(t, knee_), -fminf(t_min_, knee_));
    return detail::divide_exact(below, knee_) +
           0.5f * knee_ * reciprocal_gap(fmaxf(t_min_, knee_), fmaxf(t, knee_));
  }

  /// Reciprocals are measured from the far end, where they are small and would otherwise cancel.
  MARCHKIT_INLINE float unclamped_t(float s) const {
    if (kind_ == spacing_kind::uniform) return 2.0f * detail::fma_exact(s, range_, 0.5f * t_min_);
    if (kind_ == spacing_kind::power) return t_min_ + curve_.past_start(s);
    if (kind_ == spacing_kind::logarithmic) {
      // The whole ratio of t to t_min may be too large for a float.
      const float root = expf(0.5f * s * range_);
      return t_min_ * root * root;
    }
    const float inverse = detail::reciprocal_exact(detail::fma_exact(1.0f - s, range_, tail_));
    if (kind_ == spacing_kind::disparity) return inverse;
    const float linear = 2.0f * detail::fma_exact(s * range_, knee_, 0.5f * t_min_);
    return linear < knee_ ? linear : fmaxf(0.5f * knee_ * inverse, knee_);
  }

  spacing_kind kind_;
  float knee_, t_min_, t_max_;
  float range_ = 0.0f;  ///< rise_to(t_max).
  float tail_ = 0.0f;   ///< What g has left to cover between t_max and infinity.
  detail::power_curve curve_;
};

}  // namespace marchkit
