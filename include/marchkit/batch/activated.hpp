#pragma once

#include "../core/view.hpp"
#include "../ray/activation.hpp"

namespace marchkit {

/// Raw values with their activation. Made by activated().
template <class T, int Channels, class Activation>
struct activated_view {
  view<const T, Channels> raw;
  Activation activation;
};

/// Stands for activation(raw) as a density, as alpha, as the values to composite or as a grid's results. The
/// call applies it in float, and a backward pass gives the gradient of the raw values, rounded once.
template <class Array, class Activation>
auto activated(const Array& raw, const Activation& activation) {
  using rows = typename detail::checked_array<const Array>::type;
  return activated_view<detail::plain<typename rows::element_type>, rows::static_channels, Activation>{
      detail::checked_array<const Array>::of(raw), activation};
}

}  // namespace marchkit
