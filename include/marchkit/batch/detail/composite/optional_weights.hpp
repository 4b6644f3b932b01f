#pragma once

#include "../tile.hpp"

namespace marchkit::detail {

/// Absent weights are 1.
template <int Items>
struct optional_weights {
  packet<float, Items> loaded;
  bool present = false;

  optional_weights() = default;
  MARCHKIT_INLINE optional_weights(const view<const float>& weights, const tile<Items>& at)
      : loaded(load_rows_if_present(weights, at)), present(weights.present()) {}
  MARCHKIT_INLINE float operator[](int j) const { return present ? loaded[j] : 1.0f; }
};

}  // namespace marchkit::detail
