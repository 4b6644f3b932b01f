#pragma once

// Lets a kernel take a plain array and an activated one alike. The plain one costs it nothing.

#include "../../exec/executor.hpp"
#include "../activated.hpp"
#include "tile.hpp"

namespace marchkit::detail {

template <class Array>
auto as_activated(const Array& array) {
  return marchkit::activated(array, identity_activation{});
}
template <class T, int Channels, class Activation>
activated_view<T, Channels, Activation> as_activated(const activated_view<T, Channels, Activation>& array) {
  return array;
}

template <class Array>
using raw_view_of = decltype(as_activated(declval<const Array&>()).raw);
template <class Array>
using raw_in = plain<typename raw_view_of<Array>::element_type>;

template <class Activation>
inline constexpr bool activates = !is_same<Activation, identity_activation>;

template <class Activation, class = void>
inline constexpr bool has_derivative = false;
template <class Activation>
inline constexpr bool
    has_derivative<Activation, void_t<decltype(declval<const Activation&>().derivative(0.0f))>> = true;

template <class Executor, class Activation>
void require_activation(const Activation& /*activation*/) {
  if constexpr (activates<Activation>) {
    static_assert(is_callable<Activation, float>,
                  "marchkit: an activation must have float operator()(float raw) const.");
    require_functor<Executor, Activation, float>();
  }
}
template <class Executor, class Function, class Derivative>
void require_activation(const custom_activation<Function, Derivative>& activation) {
  require_activation<Executor>(activation.function);
  require_activation<Executor>(activation.slope);
}

/// Values as floats, after their activation.
template <class Activation, class T, int Count>
MARCHKIT_INLINE auto apply_activation([[maybe_unused]] const Activation& activation,
                                      const packet<T, Count>& raw) {
  if constexpr (activates<Activation>) {
    packet<float, Count> result;
    MARCHKIT_UNROLL
    for (int i = 0; i < Count; ++i) result.set(i, activation(raw[i]));
    return result;
  } else {
    return raw;
  }
}
template <class Activation>
MARCHKIT_INLINE nothing apply_activation(const Activation& /*activation*/, nothing none) {
  return none;
}

/// A lane's raw rows for chain_rule(), which needs none without an activation.
template <class Activation, class T, int Channels, int Items>
MARCHKIT_INLINE packet<T, Items * Channels> load_if_raw(const Activation& /*activation*/,
                                                        [[maybe_unused]] const view<const T, Channels>& raw,
                                                        [[maybe_unused]] const tile<Items>& at) {
  if constexpr (activates<Activation>) {
    return load_rows(raw, at);
  } else {
    return {};
  }
}

/// The gradient of a raw value, from that of its activation.
template <class Activation>
MARCHKIT_INLINE float chain_rule([[maybe_unused]] const Activation& activation, [[maybe_unused]] float raw,
                                 float gradient) {
  static_assert(has_derivative<Activation>,
                "marchkit: for a backward pass, an activation must have float derivative(float raw) const.");
  if constexpr (activates<Activation>) {
    return weigh(gradient, activation.derivative(raw));
  } else {
    return gradient;
  }
}

}  // namespace marchkit::detail
