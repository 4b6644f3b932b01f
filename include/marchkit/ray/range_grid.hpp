#pragma once

/// @file
/// Coarse grids that say what values a volume can have in each of their cells.

#include "grid_geometry.hpp"

namespace marchkit {

/// The values from `low` to `high`, both included. A default one holds none.
struct value_range {
  ///@{
  /// The least value and the greatest. The range is empty if `low` is above `high`.
  float low = infinity, high = -infinity;
  ///@}

  /// The range of every value above `x`, without `x` itself.
  MARCHKIT_INLINE static value_range above(float x) {
    if (!detail::is_finite(x)) return {x == -infinity ? -3.40282347e38f : x, infinity};
    const uint32_t bits = detail::magnitude_bits(x) == 0 ? 0u : detail::bit_cast<uint32_t>(x);
    return {detail::bit_cast<float>(bits >> 31 != 0 ? bits - 1u : bits + 1u), infinity};
  }

  /// Whether the two ranges have a value in common. It compares bits, since fast maths would read what is
  /// just above 0 as 0.
  MARCHKIT_INLINE bool overlaps(value_range other) const {
    using detail::ordered_bits;
    return detail::greater(ordered_bits(low), ordered_bits(other.low)) <=
           detail::lesser(ordered_bits(high), ordered_bits(other.high));
  }
};

/// For each cell of a grid, a rate that the density there does not exceed, which tracking needs. That
/// majorant is `scale` times the cell's entry. One that is negative or NaN counts as 0.
struct majorant_grid {
  grid_geometry geometry;  ///< Where the cells lie. The shape has one level and no contraction.
  per_ray<float> entries;  ///< [cells] in the interchange layout, or one number for every cell.
  float scale = 1.0f;      ///< Multiplies every entry.

  /// One majorant over a whole box, as a grid of a single cell.
  MARCHKIT_INLINE static majorant_grid uniform(const box& bounds, float majorant) {
    return {grid_shape{bounds, {1, 1, 1}}, majorant};
  }

  /// The majorant of the cell at this place in the interchange layout.
  MARCHKIT_INLINE float operator[](int cell) const {
    // Unsigned, which spares a GPU the sign's extension.
    return fmaxf(detail::multiply_exact(entries[static_cast<uint32_t>(cell)], scale), 0.0f);
  }
};

/// A `value_range` for each cell of a grid, in somebody else's memory. `build_range_grid()`, in
/// batch/range_grid.hpp, fills it.
struct range_grid_view {
  grid_shape shape;         ///< Where the cells lie. It has one level and no contraction.
  span<value_range> cells;  ///< [cells] The ranges, in the interchange layout.

  /// Views the upper ends of the ranges as majorants, for tracking through a density of `scale` times the
  /// volume.
  MARCHKIT_INLINE majorant_grid majorants(float scale = 1.0f) const {
    const float* const highs = cells.data() != nullptr ? &cells.data()->high : nullptr;
    return {shape, strided(highs, cells.size(), 2), scale};
  }
};

}  // namespace marchkit
