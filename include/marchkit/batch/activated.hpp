#pragma once

/// @file
/// Lets a call read a network's raw outputs, and apply their activation itself.

#include "../core/view.hpp"
#include "../ray/activation.hpp"

namespace marchkit {

/// Raw values together with their activation. `activated()` makes one.
template <class T, int Channels, class Activation>
struct activated_view {
  view<const T, Channels> raw;  ///< [rows, channels] The values before the activation.
  Activation activation;        ///< What a call applies to each of them.
};

/// Returns a view that stands for `activation(raw)`. Pass it as a density, as alpha, as the values to
/// composite or as the results of a grid update. The call applies the activation in float, and a backward
/// pass gives the gradient of the raw values, rounded once.
///
/// @param raw [rows, channels] The raw values, as float, half or bfloat16. They are not copied, so they must
///   outlive the view.
/// @param activation One of those in ray/activation.hpp, such as `exp_activation{}`.
template <class Array, class Activation>
auto activated(const Array& raw, const Activation& activation) {
  using rows = typename detail::checked_array<const Array>::type;
  return activated_view<detail::plain<typename rows::element_type>, rows::static_channels, Activation>{
      detail::checked_array<const Array>::of(raw), activation};
}

}  // namespace marchkit
