#pragma once

// Activations turn a network's raw outputs into densities and colours. One is a trivially copyable type with
// these const members, marked MARCHKIT_HOST_DEVICE:
//
//   float operator()(float raw)
//   float derivative(float raw)    only backward passes need it

#include "composite.hpp"

namespace marchkit {

struct identity_activation {
  MARCHKIT_INLINE float operator()(float raw) const { return raw; }
  MARCHKIT_INLINE float derivative(float /*raw*/) const { return 1.0f; }
};

/// exp(raw + bias). Its derivative is taken with that sum clamped to [-15, 15], so that it stays finite.
struct exp_activation {
  float bias = 0.0f;

  MARCHKIT_INLINE float operator()(float raw) const { return detail::decay(-(raw + bias)); }
  MARCHKIT_INLINE float derivative(float raw) const {
    return detail::decay(-detail::clamp(raw + bias, -15.0f, 15.0f));
  }
};

/// 1 / (1 + exp(-raw)), which is also called the sigmoid.
struct logistic_activation {
  MARCHKIT_INLINE float operator()(float raw) const {
    const float tail = detail::decay(fabsf(raw));
    return detail::divide_roughly(raw < 0.0f ? tail : 1.0f, 1.0f + tail);
  }
  /// From the smaller side, since value * (1 - value) would round to 0.
  MARCHKIT_INLINE float derivative(float raw) const {
    const float tail = detail::decay(fabsf(raw));
    return detail::divide_roughly(tail, (1.0f + tail) * (1.0f + tail));
  }
};

/// log(1 + exp(raw + bias)).
struct softplus_activation {
  float bias = 0.0f;

  MARCHKIT_INLINE float operator()(float raw) const {
    return detail::greater(raw + bias, 0.0f) + log1pf(detail::decay(fabsf(raw + bias)));
  }
  MARCHKIT_INLINE float derivative(float raw) const { return logistic_activation{}(raw + bias); }
};

/// max(raw, 0). Its derivative at 0 is 0.
struct relu_activation {
  MARCHKIT_INLINE float operator()(float raw) const { return detail::greater(raw, 0.0f); }
  MARCHKIT_INLINE float derivative(float raw) const { return raw > 0.0f ? 1.0f : 0.0f; }
};

/// An activation from two functors or lambdas: custom_activation{function, derivative}.
template <class Function, class Derivative>
struct custom_activation {
  Function function;
  Derivative slope;

  MARCHKIT_INLINE float operator()(float raw) const { return function(raw); }
  MARCHKIT_INLINE float derivative(float raw) const { return slope(raw); }
};

#if !defined(__CUDACC_RTC__)
template <class Function, class Derivative>
custom_activation(Function, Derivative) -> custom_activation<Function, Derivative>;
#endif

}  // namespace marchkit
