#pragma once

// When a ray crosses the planes of one level of a grid, along one axis.
//
// Cells are numbered in the order in which the ray meets them, and plane j is the one that it enters cell j
// by. A plane's time has a closed form, so it does not depend on how a walk came to it.
//
// Invariant: times never decrease with j, a plane that two levels share has one time, and reversing the ray
// negates every time exactly.

#include "../grid_geometry.hpp"

namespace marchkit::detail {

class axis_planes {
 public:
  axis_planes() = default;
  MARCHKIT_INLINE axis_planes(const grid_geometry& geometry, int level, int axis, const ray& r)
      : cells_(geometry.shape().resolution[axis]), descends_(r.direction[axis] < 0.0f) {
    const box& first = geometry.shape().bounds;
    // A denormal direction has no reciprocal, so both it and the distances are scaled.
    const float boost = fabsf(r.direction[axis]) < 0x1p-126f ? 0x1p24f : 1.0f;
    const float speed = multiply_exact(fabsf(r.direction[axis]), boost),
                cell = multiply_exact(geometry.cell_size()[axis], boost);
    if (speed == 0.0f || cell > 1e33f) {
      stay_in(parallel_cell(geometry, level, axis, r.origin));
      return;
    }
    const float to_center = fma_exact(0.5f, first.size()[axis], first.lo[axis] - r.origin[axis]);
    to_center_ = multiply_exact(to_center, descends_ ? -boost : boost);
    cell_ = multiply_exact(cell, power_of_two(level));
    pace_ = reciprocal_exact(speed);
  }

  MARCHKIT_INLINE bool parallel() const { return pace_ == infinity; }
  /// The face of a cell that the ray enters it by: 0 for the lower, and 1 for the upper.
  MARCHKIT_INLINE int side() const { return descends_ ? 1 : 0; }
  /// Between the ray's numbering and the grid's, either way.
  MARCHKIT_INLINE int mirrored(int cell) const { return descends_ ? cells_ - 1 - cell : cell; }

  /// When the ray enters and leaves the level's slab.
  MARCHKIT_INLINE hit slab() const { return {time(0), time(cells_)}; }
  /// The outer cells reach to infinity, since the level's own bounds end the walk.
  MARCHKIT_INLINE float entry(int cell) const { return cell > 0 ? time(cell) : -infinity; }
  MARCHKIT_INLINE float exit(int cell) const { return cell + 1 < cells_ ? time(cell + 1) : infinity; }
  /// The last cell that the ray meets in the block about `cell` that the grid aligns to mask + 1.
  MARCHKIT_INLINE int last_in_block(int cell, int mask) const {
    return descends_ ? mirrored(mirrored(cell) & ~mask) : cell | mask;
  }

  /// The cell that holds the ray just after t. The times correct a rough guess.
  MARCHKIT_INLINE int cell_after(float t) const {
    const float from_center = divide_roughly(divide_roughly(t, pace_) - to_center_, cell_);
    int cell = floor_to_index(from_center + 0.5f * static_cast<float>(cells_), cells_ - 1);
    while (entry(cell) > t) --cell;
    while (exit(cell) <= t) ++cell;
    return cell;
  }

 private:
  /// From the centre, where the levels' planes coincide exactly.
  MARCHKIT_INLINE float time(int plane) const {
    const float from_center = static_cast<float>(plane) - 0.5f * static_cast<float>(cells_);
    return multiply_exact(fma_exact(from_center, cell_, to_center_), pace_);
  }

  /// Puts the planes up to the cell's own at minus infinity, and the rest at infinity.
  MARCHKIT_INLINE void stay_in(int cell) {
    descends_ = false;
    to_center_ = 0.5f * static_cast<float>(cells_ - 1) - static_cast<float>(cell);
    cell_ = 1.0f;
    pace_ = infinity;
  }

  /// Rounding must not put a ray that passes beside the finer level into a cell which that level hides.
  MARCHKIT_INLINE static int parallel_cell(const grid_geometry& geometry, int level, int axis, vec3 origin) {
    const int cell = geometry.cell_in_level(origin, level)[axis], cells = geometry.shape().resolution[axis];
    if (level == 0) return cell;
    const box finer = geometry.shape().level_bounds(level - 1);
    if (origin[axis] < finer.lo[axis]) return lesser(cell, (cells - 1) / 4);
    return origin[axis] > finer.hi[axis] ? greater(cell, 3 * cells / 4) : cell;
  }

  int cells_ = 1;
  bool descends_ = false;
  float to_center_ = 0.0f, cell_ = 1.0f, pace_ = infinity;
};

}  // namespace marchkit::detail
