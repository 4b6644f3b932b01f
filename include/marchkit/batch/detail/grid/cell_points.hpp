#pragma once

// Keeps a drawn point in its cell where floats are coarse, as in a small box far from the origin.

#include "../../../ray/grid_geometry.hpp"

namespace marchkit::detail {

/// Whether rounding can move a point by `margin` cells.
inline bool has_coarse_floats(const grid_shape& shape, float margin) {
  const vec3 size = shape.bounds.size(), reach = upper(absolute(shape.bounds.lo), absolute(shape.bounds.hi));
  // A contraction leaves the box half the cells or fewer, so these are its narrowest too.
  return !all_at_most((reach + size) * 0x1p-22f, size / to_vec3(shape.resolution) * margin);
}

/// Whether a lookup of p reads this cell or, where a finer level hides some of the cell, a finer one within
/// it.
MARCHKIT_INLINE bool lies_in(const grid_geometry& geometry, const grid_cell& cell, vec3 p) {
  if (!geometry.covers(p)) return false;
  const grid_cell found = geometry.locate(p);
  if (found.level >= cell.level) return found.level == cell.level && found.index == cell.index;
  bool hidden = true;
  MARCHKIT_UNROLL
  for (int axis = 0; axis < 3; ++axis) {
    const int n = geometry.shape().resolution[axis];
    hidden = hidden && 4 * (cell.index[axis] + 1) > n && 4 * cell.index[axis] < 3 * n;
  }
  return hidden && geometry.cell_in_level(p, cell.level) == cell.index;
}

/// `drawn` if it lies in the cell. Otherwise it tries each coordinate at the cell's centre, and at the floats
/// on either side of that. One of those is in the cell if any float is; if none is, `drawn` stays.
MARCHKIT_INLINE vec3 nudge_into(const grid_geometry& geometry, const grid_cell& cell, vec3 drawn) {
  const maybe_point center = geometry.point_in(cell);
  if (!center.valid) return drawn;
  const auto coordinate = [](int choice, float own, float middle) {
    const auto bits = bit_cast<uint32_t>(middle);
    return choice == 0 ? own : bit_cast<float>(choice == 1 ? bits : (choice == 2 ? bits + 1 : bits - 1));
  };
  MARCHKIT_NO_UNROLL
  for (int choices = 0; choices < 64; ++choices) {
    const vec3 p{coordinate(choices & 3, drawn.x, center.point.x),
                 coordinate((choices >> 2) & 3, drawn.y, center.point.y),
                 coordinate(choices >> 4, drawn.z, center.point.z)};
    if (lies_in(geometry, cell, p)) return p;
  }
  return drawn;
}

}  // namespace marchkit::detail
