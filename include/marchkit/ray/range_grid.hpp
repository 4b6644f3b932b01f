#pragma once

// What values a volume can have in each cell of a coarser grid.

#include "grid_geometry.hpp"

namespace marchkit {

/// The values from `low` to `high`, both included. A default one holds none.
struct value_range {
  float low = infinity, high = -infinity;

  /// Every value above x, but not x itself.
  MARCHKIT_INLINE static value_range above(float x) {
    if (!detail::is_finite(x)) return {x == -infinity ? -3.40282347e38f : x, infinity};
    const uint32_t bits = detail::magnitude_bits(x) == 0 ? 0u : detail::bit_cast<uint32_t>(x);
    return {detail::bit_cast<float>(bits >> 31 != 0 ? bits - 1u : bits + 1u), infinity};
  }

  /// By bits, since fast maths would read what is just above 0 as 0.
  MARCHKIT_INLINE bool overlaps(value_range other) const {
    using detail::ordered_bits;
    return detail::greater(ordered_bits(low), ordered_bits(other.low)) <=
           detail::lesser(ordered_bits(high), ordered_bits(other.high));
  }
};

/// For each cell, a rate that the density there does not exceed: `scale` times the cell's entry. The shape
/// has one level and no contraction, and the entries are in the interchange layout. One that is negative or
/// NaN counts as 0.
struct majorant_grid {
  grid_geometry geometry;
  per_ray<float> entries;  ///< An array, or one number for every cell.
  float scale = 1.0f;

  /// One majorant over a whole box.
  MARCHKIT_INLINE static majorant_grid uniform(const box& bounds, float majorant) {
    return {grid_shape{bounds, {1, 1, 1}}, majorant};
  }

  MARCHKIT_INLINE float operator[](int cell) const {
    // Unsigned, which spares a GPU the sign's extension.
    return fmaxf(detail::multiply_exact(entries[static_cast<uint32_t>(cell)], scale), 0.0f);
  }
};

/// A value_range for each cell, in the interchange layout and in somebody else's memory. The shape has one
/// level and no contraction. batch/range_grid.hpp fills it.
struct range_grid_view {
  grid_shape shape;
  span<value_range> cells;

  /// For a density of `scale` times the volume.
  MARCHKIT_INLINE majorant_grid majorants(float scale = 1.0f) const {
    const float* const highs = cells.data() != nullptr ? &cells.data()->high : nullptr;
    return {shape, strided(highs, cells.size(), 2), scale};
  }
};

}  // namespace marchkit
