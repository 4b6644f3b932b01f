#pragma once

#include "../ray/composite.hpp"
#include "detail/composite/opacity_tile.hpp"

namespace marchkit {

/// One value per sample, as float, half or bfloat16, that says how opaque it is.
template <class T, bool IsDensity>
struct opacity_source {
  static_assert(detail::is_real_storage<T>, "marchkit: density and alpha must be float, half or bfloat16.");
  using element_type = T;
  static constexpr bool is_density = IsDensity;

  view<const T> values;
};

/// alpha = -expm1(-density * (t_end - t_start)). It is 0 if the density or the width is, and otherwise 1 if
/// either is infinite.
template <class Array>
opacity_source<detail::stored_in<const Array>, true> from_density(const Array& density) {
  return {density};
}

/// Alpha itself, which is not clamped.
template <class Array>
opacity_source<detail::stored_in<const Array>, false> from_alpha(const Array& alpha) {
  return {alpha};
}

}  // namespace marchkit
