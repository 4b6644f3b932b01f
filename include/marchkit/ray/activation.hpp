#pragma once

/// @file
/// Activations, which turn a network's raw outputs into densities and colours.
///
/// An activation is a trivially copyable type with these const members, marked `MARCHKIT_HOST_DEVICE`:
///
/// - `float operator()(float raw)` gives the activated value.
/// - `float derivative(float raw)` gives its derivative in `raw`. Only backward passes need it.

#include "composite.hpp"

namespace marchkit {

/// The activation that changes nothing, for outputs that are ready to use.
struct identity_activation {
  /// Gives `raw` back.
  MARCHKIT_INLINE float operator()(float raw) const { return raw; }
  /// Always 1.
  MARCHKIT_INLINE float derivative(float /*raw*/) const { return 1.0f; }
};

/// The activation `exp(raw + bias)`, which is usual for densities.
struct exp_activation {
  float bias = 0.0f;  ///< Added before the exponential. A negative one makes an untrained field thin.

  /// Gives `exp(raw + bias)`, with no clamp.
  MARCHKIT_INLINE float operator()(float raw) const { return detail::decay(-(raw + bias)); }
  /// The same with `raw + bias` clamped to [-15, 15], so that the gradient stays finite.
  MARCHKIT_INLINE float derivative(float raw) const {
    return detail::decay(-detail::clamp(raw + bias, -15.0f, 15.0f));
  }
};

/// The activation `1 / (1 + exp(-raw))`, which is also called the sigmoid, and is usual for colours.
struct logistic_activation {
  /// Gives a value in [0, 1], with no overflow for any `raw`.
  MARCHKIT_INLINE float operator()(float raw) const {
    const float tail = detail::decay(fabsf(raw));
    return detail::divide_roughly(raw < 0.0f ? tail : 1.0f, 1.0f + tail);
  }
  /// The derivative in `raw`. It is computed from the smaller side, since `value * (1 - value)` would round
  /// to 0.
  MARCHKIT_INLINE float derivative(float raw) const {
    const float tail = detail::decay(fabsf(raw));
    return detail::divide_roughly(tail, (1.0f + tail) * (1.0f + tail));
  }
};

/// The activation `log(1 + exp(raw + bias))`, which is a smooth `relu_activation`.
struct softplus_activation {
  float bias = 0.0f;  ///< Added first. A negative one makes an untrained field thin.

  /// Gives the value, with no overflow for a large `raw`.
  MARCHKIT_INLINE float operator()(float raw) const {
    return detail::greater(raw + bias, 0.0f) + log1pf(detail::decay(fabsf(raw + bias)));
  }
  /// The derivative in `raw`, which is the sigmoid of `raw + bias`.
  MARCHKIT_INLINE float derivative(float raw) const { return logistic_activation{}(raw + bias); }
};

/// The activation `max(raw, 0)`.
struct relu_activation {
  /// Gives `raw`, or 0 if that is negative.
  MARCHKIT_INLINE float operator()(float raw) const { return detail::greater(raw, 0.0f); }
  /// Gives 1 above 0, and otherwise 0, also at 0 itself.
  MARCHKIT_INLINE float derivative(float raw) const { return raw > 0.0f ? 1.0f : 0.0f; }
};

/// An activation made of two functors or lambdas, as in `custom_activation{function, derivative}`. The
/// executor must be able to call both.
template <class Function, class Derivative>
struct custom_activation {
  Function function;  ///< Takes a raw float, and gives the activated one.
  Derivative slope;   ///< Takes the same raw float, and gives the derivative there.

  /// Calls `function`.
  MARCHKIT_INLINE float operator()(float raw) const { return function(raw); }
  /// Calls `slope`.
  MARCHKIT_INLINE float derivative(float raw) const { return slope(raw); }
};

#if !defined(__CUDACC_RTC__)
/// Lets `custom_activation{function, derivative}` take its types from its arguments.
template <class Function, class Derivative>
custom_activation(Function, Derivative) -> custom_activation<Function, Derivative>;
#endif

}  // namespace marchkit
