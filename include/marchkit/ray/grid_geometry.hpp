#pragma once

/// @file
/// The shape of a grid, and conversions between points and cells.

#include "../core/limits.hpp"
#include "../core/status.hpp"
#include "contraction.hpp"

namespace marchkit {

namespace detail {
struct grid_access;
}

/// Where a grid's cells lie. Level l of a cascade covers the box scaled by 2^l about its centre. A
/// contracted grid has one level, over unit coordinates.
struct grid_shape {
  box bounds;        ///< What the first level covers, or the box that a contraction starts from.
  ivec3 resolution;  ///< The cells of one level along each axis.
  int levels = 1;    ///< More than 1 makes a cascade.
  contraction_kind contraction = contraction_kind::box;  ///< `box` means no contraction.

  /// The product of the resolutions.
  MARCHKIT_INLINE int64_t cells_per_level() const {
    return static_cast<int64_t>(resolution.x) * resolution.y * resolution.z;
  }
  /// The cells of all levels, which is the size of an array in the interchange layout.
  MARCHKIT_INLINE int64_t cells() const { return cells_per_level() * levels; }

  /// The box that a level of a cascade covers.
  MARCHKIT_INLINE box level_bounds(int level) const {
    const vec3 growth(0.5f * (detail::power_of_two(level) - 1.0f));
    return {detail::multiply_add(bounds.size(), -growth, bounds.lo),
            detail::multiply_add(bounds.size(), growth, bounds.hi)};
  }
};

/// Names one cell of a grid.
struct grid_cell {
  int level = 0;  ///< The finest level is 0.
  ivec3 index;    ///< From 0 to the resolution less one, on each axis.
};

/// Says what is wrong with a shape, if anything: its box, its resolution, its levels or its number of cells.
MARCHKIT_INLINE status validate(const grid_shape& shape) {
  using detail::invalid, detail::over_limit;
  MARCHKIT_TRY(validate(contraction(shape.bounds, shape.contraction), "grid.bounds"));
  for (int axis = 0; axis < 3; ++axis) {
    const int n = shape.resolution[axis];
    if (n < 1) return invalid("grid.resolution", "must be at least 1 on every axis");
    if (n > limits::resolution) return over_limit("grid.resolution", "is too large", limits::resolution, n);
  }
  if (shape.levels < 1) return invalid("grid.levels", "must be at least 1");
  if (shape.levels > limits::levels)
    return over_limit("grid.levels", "is too large", limits::levels, shape.levels);
  if (shape.levels > 1 && shape.contraction != contraction_kind::box) {
    return invalid("grid.levels", "must be 1 for a contracted grid", 1, shape.levels);
  }
  if (shape.cells() > limits::cells)
    return over_limit("grid", "has too many cells", limits::cells, shape.cells());
  return {};
}

/// Converts between points and cells. Every member but shape() needs a valid shape.
class grid_geometry {
 public:
  /// Makes the geometry of no grid, to be assigned later.
  grid_geometry() = default;
  /// Works out a shape's scales once. It does not check the shape.
  MARCHKIT_INLINE grid_geometry(const grid_shape& shape)
      : shape_(shape),
        map_(shape.bounds, shape.contraction),
        bounds_(shape.contraction == contraction_kind::box
                    ? shape.level_bounds(detail::clamp(shape.levels, 1, limits::levels) - 1)
                    : box::unbounded()),
        resolution_(detail::to_vec3(shape.resolution)),
        // Rounded so that a point on an inner face is in the upper cell, and one on a level's face in that
        // level.
        cells_per_unit_(directed_quotient(resolution_, shape.bounds.size(), 1)),
        inverse_half_size_(directed_quotient(vec3(2.0f), shape.bounds.size(), -1)),
        cell_size_(detail::divide_exact(shape.bounds.size(), resolution_)) {}

  /// The shape that it was made from.
  MARCHKIT_INLINE const grid_shape& shape() const { return shape_; }
  /// What the last level covers: all of space for a contracted grid.
  MARCHKIT_INLINE const box& bounds() const { return bounds_; }
  /// Whether the cells lie over a contraction's unit coordinates.
  MARCHKIT_INLINE bool contracted() const { return shape_.contraction != contraction_kind::box; }
  /// The size of a cell of the first level, in a grid that is not contracted.
  MARCHKIT_INLINE vec3 cell_size() const { return cell_size_; }
  /// Whether it has one level and no contraction.
  MARCHKIT_INLINE bool is_plain() const { return shape_.levels == 1 && !contracted(); }

  /// Whether p is in some cell.
  MARCHKIT_INLINE bool covers(vec3 p) const {
    return contracted() ? detail::is_finite(p) : bounds_.contains(p);
  }

  /// The cell that holds p, in the finest level that does. Where covers(p) is false, some other cell.
  MARCHKIT_INLINE grid_cell locate(vec3 p) const {
    return contracted() ? grid_cell{0, cell_of_unit(map_.to_unit(p))} : locate_in_cascade(p);
  }
  /// As `locate()`, for a grid that is not contracted.
  MARCHKIT_INLINE grid_cell locate_in_cascade(vec3 p) const {
    const int level = level_at(detail::max_norm(centered(p)));
    return {level, cell_in_level(p, level)};
  }

  /// The cell of one level that is nearest to p. It never decreases as a coordinate grows.
  MARCHKIT_INLINE ivec3 cell_in_level(vec3 p, int level) const {
    return floor_to_cell(in_cells_of_level(p, level));
  }
  /// As `cell_in_level()` for level 0, with less arithmetic.
  MARCHKIT_INLINE ivec3 cell_in_first_level(vec3 p) const { return floor_to_cell(in_cells(p)); }

  /// The position of a cell in the interchange layout, [level][x][y][z].
  MARCHKIT_INLINE int linear_index(const grid_cell& cell) const {
    const ivec3 n = shape_.resolution;
    return ((cell.level * n.x + cell.index.x) * n.y + cell.index.y) * n.z + cell.index.z;
  }
  /// The inverse of `linear_index()`.
  MARCHKIT_INLINE grid_cell cell_at(int linear_index) const {
    const ivec3 n = shape_.resolution;
    const int row = linear_index / n.z, plane = row / n.y;
    return {plane / n.x, {plane % n.x, row % n.y, linear_index % n.z}};
  }

  /// The point at `fraction`, in [0, 1]^3, of a cell. There is none outside a contraction's image.
  MARCHKIT_INLINE maybe_point point_in(const grid_cell& cell, vec3 fraction = vec3(0.5f)) const {
    const vec3 unit = detail::divide_exact(detail::to_vec3(cell.index) + fraction, resolution_);
    if (contracted()) return map_.from_unit(unit);
    const box level = shape_.level_bounds(cell.level);
    return {detail::multiply_add(unit, level.size(), level.lo), true};
  }

  /// Calls test(level, lowest cell, highest cell) on ranges that hold every point of a ray from a to b,
  /// until one returns true.
  template <class Test>
  MARCHKIT_INLINE bool any_cells_between(vec3 a, vec3 b, Test test) const {
    const vec3 lo = detail::lower(a, b), hi = detail::upper(a, b);
    if (is_plain()) return test(0, cell_in_first_level(lo), cell_in_first_level(hi));
    if (contracted()) return any_contracted_cells_between(a, b, test);
    const vec3 low = centered(lo), high = centered(hi);
    const int last = level_at(fmaxf(detail::max_norm(low), detail::max_norm(high)));
    int level = level_at(detail::max_norm(detail::upper(detail::upper(low, -high), vec3())));
    MARCHKIT_NO_UNROLL
    for (; level <= last; ++level) {
      if (test(level, cell_in_level(lo, level), cell_in_level(hi, level))) return true;
    }
    return false;
  }

 private:
  friend struct detail::grid_access;

  template <class Test>
  MARCHKIT_INLINE bool any_contracted_cells_between(vec3 a, vec3 b, Test test) const {
    if (!detail::is_finite(a) || !detail::is_finite(b)) return true;
    const box image = map_.image_of_segment(a, b);
    return test(0, cell_of_unit(image.lo), cell_of_unit(image.hi));
  }

  /// a / b rounded up (+1) or down (-1), for positive a and b.
  MARCHKIT_INLINE static float directed_quotient(float a, float b, int direction) {
    const float q = detail::divide_exact(a, b);
    const bool wrong_side = detail::fma_exact(q, b, -a) * static_cast<float>(direction) < 0.0f;
    return detail::bit_cast<float>(detail::bit_cast<uint32_t>(q) +
                                   static_cast<uint32_t>(wrong_side ? direction : 0));
  }
  MARCHKIT_INLINE static vec3 directed_quotient(vec3 a, vec3 b, int direction) {
    return {directed_quotient(a.x, b.x, direction), directed_quotient(a.y, b.y, direction),
            directed_quotient(a.z, b.z, direction)};
  }

  MARCHKIT_INLINE vec3 in_cells(vec3 p) const {
    return detail::multiply_exact(p - shape_.bounds.lo, cells_per_unit_);
  }
  MARCHKIT_INLINE vec3 in_cells_of_level(vec3 p, int level) const {
    const float shrink = detail::power_of_two(-level);
    const vec3 margin = detail::multiply_exact(resolution_, vec3(detail::fma_exact(shrink, -0.5f, 0.5f)));
    return detail::multiply_add(in_cells(p), vec3(shrink), margin);
  }
  MARCHKIT_INLINE vec3 centered(vec3 p) const {
    return detail::multiply_add(p - shape_.bounds.lo, inverse_half_size_, vec3(-1.0f));
  }
  MARCHKIT_INLINE ivec3 cell_of_unit(vec3 unit) const {
    return floor_to_cell(detail::multiply_exact(unit, resolution_));
  }
  MARCHKIT_INLINE ivec3 floor_to_cell(vec3 c) const {
    const ivec3 n = shape_.resolution;
    return {detail::floor_to_index(c.x, n.x - 1), detail::floor_to_index(c.y, n.y - 1),
            detail::floor_to_index(c.z, n.z - 1)};
  }
  /// ceil(log2(distance)), read off the exponent.
  MARCHKIT_INLINE int level_at(float distance) const {
    const auto exponent = static_cast<int>((detail::bit_cast<uint32_t>(distance) + 0x7fffffu) >> 23);
    return detail::clamp(exponent - 127, 0, shape_.levels - 1);
  }

  grid_shape shape_;
  contraction map_;
  box bounds_;
  vec3 resolution_, cells_per_unit_, inverse_half_size_, cell_size_;
};

}  // namespace marchkit
