#pragma once

#include "../ray/composite.hpp"
#include "activated.hpp"
#include "detail/composite/opacity_tile.hpp"

namespace marchkit {

/// One value per sample, as float, half or bfloat16, that says how opaque it is.
template <class T, bool IsDensity, class Activation = identity_activation>
struct opacity_source {
  static_assert(detail::is_real_storage<T>, "marchkit: density and alpha must be float, half or bfloat16.");
  using element_type = T;
  using activation_type = Activation;
  static constexpr bool is_density = IsDensity;

  view<const T> values;
  Activation activation = {};
};

/// alpha = -expm1(-density * (t_end - t_start)). It is 0 if the density or the width is, and otherwise 1 if
/// either is infinite. For a network's raw output, pass activated(raw, exp_activation{}).
template <class Array>
auto from_density(const Array& density) {
  return detail::source_of<opacity_source, true>(detail::as_activated(density));
}

/// Alpha itself, which is not clamped. It too may be activated().
template <class Array>
auto from_alpha(const Array& alpha) {
  return detail::source_of<opacity_source, false>(detail::as_activated(alpha));
}

}  // namespace marchkit
