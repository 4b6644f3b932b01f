#pragma once

// One ray's share of the rows of a layout.

#include "../../core/segments.hpp"

namespace marchkit::detail {

struct ray_rows {
  int first = 0, count = 0;

  ray_rows() = default;

  MARCHKIT_INLINE ray_rows(const segments& layout, int64_t ray)
      : first(layout.offset(static_cast<int>(ray))), count(layout.count(static_cast<int>(ray))) {}

  template <class T>
  MARCHKIT_INLINE view<T> of(const view<T>& array) const {
    return strided(array.base() + first * array.row_stride(), count, array.row_stride());
  }
};

/// With Dense, for a layout that is known to be.
template <bool Dense>
MARCHKIT_INLINE ray_rows rows_of(const segments& layout, int64_t ray) {
  if (!Dense) return {layout, ray};
  ray_rows rows;
  rows.count = static_cast<int>(layout.samples_per_ray());
  rows.first = static_cast<int>(ray) * rows.count;
  return rows;
}

}  // namespace marchkit::detail
