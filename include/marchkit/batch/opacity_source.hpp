#pragma once

/// @file
/// Tells a call whether an array holds densities or alphas.

#include "../ray/composite.hpp"
#include "activated.hpp"
#include "detail/composite/opacity_tile.hpp"

namespace marchkit {

/// One value for each sample, as float, half or bfloat16, that says how opaque it is. `from_density()` and
/// `from_alpha()` make one.
template <class T, bool IsDensity, class Activation = identity_activation>
struct opacity_source {
  static_assert(detail::is_real_storage<T>, "marchkit: density and alpha must be float, half or bfloat16.");
  using element_type = T;                        ///< The type in which the values are stored.
  using activation_type = Activation;            ///< The type of `activation`.
  static constexpr bool is_density = IsDensity;  ///< Whether the values are densities, and not alphas.

  view<const T> values;        ///< [samples] The values, before the activation.
  Activation activation = {};  ///< What a call applies to each of them.
};

/// Marks an array as densities, so that `alpha = -expm1(-density * (t_end - t_start))`. Alpha is 0 if the
/// density or the width is 0, and otherwise 1 if either is infinite.
///
/// @param density [samples] The densities, as float, half or bfloat16. They are not copied. For a network's
///   raw output, pass `activated(raw, exp_activation{})`.
template <class Array>
auto from_density(const Array& density) {
  return detail::source_of<opacity_source, true>(detail::as_activated(density));
}

/// Marks an array as alphas, which are used as they are and not clamped.
///
/// @param alpha [samples] The alphas, as float, half or bfloat16. They are not copied, and they may be
///   `activated()`.
template <class Array>
auto from_alpha(const Array& alpha) {
  return detail::source_of<opacity_source, false>(detail::as_activated(alpha));
}

}  // namespace marchkit
