#pragma once

// Finds the occupied cells along a ray, in one thread.
//
// The method is a hierarchical 3D DDA, after Amanatides and Woo: it steps from cell to cell, and leaves an
// empty block in one step. A cascade is walked in parts, in each of which one level is the finest.
//
// Invariant: the cell is the one that holds the ray just after t, by the planes' times alone. So skipping
// changes no interval.

#include "../grid_concept.hpp"
#include "../sample.hpp"
#include "axis_planes.hpp"

namespace marchkit::detail {

/// A bare shape as a grid in which every cell counts.
struct every_cell {
  grid_geometry cells;

  MARCHKIT_INLINE const grid_geometry& geometry() const { return cells; }
  MARCHKIT_INLINE box bounds() const { return cells.bounds(); }
  MARCHKIT_INLINE bool occupied(const grid_cell& /*cell*/) const { return true; }
  MARCHKIT_INLINE bool occupied(vec3 p) const { return cells.covers(p); }
};

/// What a walk holds for a grid argument.
template <class Grid>
using walked_grid = conditional<is_same<Grid, grid_shape> || is_same<Grid, grid_geometry>, every_cell,
                                conditional<is_same<Grid, mutable_grid_view>, grid_view, Grid>>;

template <class Grid>
MARCHKIT_INLINE walked_grid<Grid> as_walked(const Grid& grid) {
  if constexpr (is_same<walked_grid<Grid>, every_cell> && !is_same<Grid, every_cell>) {
    return {grid_geometry(grid)};
  } else {
    return grid;
  }
}

template <class Grid>
class cell_walk {
  static_assert(has_geometry<Grid>,
                "marchkit: cell mode needs a grid with the members geometry() and occupied(grid_cell).");

 public:
  MARCHKIT_INLINE cell_walk(const ray& r, const Grid& grid) : grid_(grid), ray_(r) {
    const grid_geometry& geometry = grid_.geometry();
    if (!r.valid() || geometry.contracted()) {
      ending_ = ray_end::invalid;
      return;
    }
    const hit inside = intersect(r, geometry.bounds());
    if (!inside) return;
    t_ = t_walk_end_ = t_part_end_ = fmaxf(inside.t_enter, r.t_min);
    t_stop_ = fminf(fminf(inside.t_exit, r.t_max), 3e38f);
    if (t_ < -3e38f) {
      t_ = t_walk_end_ = t_part_end_ = infinity;
      ending_ = ray_end::precision_limit;
    }
    MARCHKIT_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      float enter = -infinity, exit = infinity;
      clip_to_slab(r.origin[axis], r.direction[axis], geometry.bounds().lo[axis], geometry.bounds().hi[axis],
                   enter, exit);
      if (enter == t_) part_face_ = 2 * axis + (r.direction[axis] < 0.0f ? 1 : 0);
    }
  }

  /// Moves to the next occupied cell, which the members below then describe. False once there are no more.
  MARCHKIT_INLINE bool advance() {
    // Each turn moves towards the grid's edge, or starts one of a cascade's few parts.
    for (;;) {
      if (!(t_ < t_walk_end_)) {
        t_ = t_part_end_;
        if (!(t_ < t_stop_)) return false;
        start_part();
        continue;
      }
      // Find how much is empty here, and when the ray leaves that.
      here_ = next_;
      t_start_ = t_;
      const int mask = empty_block_mask(cell());
      const vec3 leave{exit_of(0, here_.x, mask), exit_of(1, here_.y, mask), exit_of(2, here_.z, mask)};
      t_ = fmaxf(t_, fminf(fminf(fminf(leave.x, leave.y), leave.z), t_walk_end_));
      // Go on from there.
      if (mask > 0) {
        next_ = cell_after(t_);
      } else {
        next_ = {here_.x + (leave.x <= t_ ? 1 : 0), here_.y + (leave.y <= t_ ? 1 : 0),
                 here_.z + (leave.z <= t_ ? 1 : 0)};
      }
      if (mask < 0 && t_ > t_start_) return true;
    }
  }

  // Adding 0 turns -0 into +0: which of the two fminf and fmaxf pick differs between machines.
  MARCHKIT_INLINE float t_start() const { return t_start_ + 0.0f; }
  MARCHKIT_INLINE float t_end() const { return t_ + 0.0f; }
  MARCHKIT_INLINE grid_cell cell() const {
    return {level_, {axes_[0].mirrored(here_.x), axes_[1].mirrored(here_.y), axes_[2].mirrored(here_.z)}};
  }
  MARCHKIT_INLINE int index() const { return grid_.geometry().linear_index(cell()); }
  /// At an edge or a corner it is one of the faces that meet there.
  MARCHKIT_INLINE int face() const {
    int found = part_face_;
    MARCHKIT_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      if (axes_[axis].entry(here_[axis]) == t_start_) found = 2 * axis + axes_[axis].side();
    }
    return t_start_ == ray_.t_min ? -1 : found;
  }

  MARCHKIT_INLINE sample between(float t_start, float t_end) const {
    return {t_start, t_end, ray_.at(halfway_exact(t_start, t_end)), ray_.direction};
  }
  MARCHKIT_INLINE ray_end ending() const { return ending_; }

 private:
  MARCHKIT_INLINE static float halfway_exact(float a, float b) {
    return fma_exact(0.5f, a, multiply_exact(0.5f, b));
  }

  /// As grid_access::empty_block_mask(), for any grid.
  MARCHKIT_INLINE int empty_block_mask(const grid_cell& at) const {
    if constexpr (is_same<Grid, grid_view>) {
      return grid_access::empty_block_mask(grid_, at);
    } else {
      return grid_.occupied(at) ? -1 : 0;
    }
  }
  MARCHKIT_INLINE float exit_of(int axis, int at, int mask) const {
    return axes_[axis].exit(axes_[axis].last_in_block(at, greater(mask, 0)));
  }
  MARCHKIT_INLINE ivec3 cell_after(float t) const {
    return {axes_[0].cell_after(t), axes_[1].cell_after(t), axes_[2].cell_after(t)};
  }

  /// Finds the finest level that holds the ray just after t_, and how long it stays the finest.
  MARCHKIT_INLINE void start_part() {
    const grid_geometry& geometry = grid_.geometry();
    t_part_end_ = t_stop_;
    MARCHKIT_NO_UNROLL
    for (level_ = 0;; ++level_) {
      MARCHKIT_UNROLL
      for (int axis = 0; axis < 3; ++axis) axes_[axis] = axis_planes(geometry, level_, axis, ray_);
      if (level_ + 1 >= geometry.shape().levels) break;
      const hit inside = cross_level();
      if (!(inside.t_enter < inside.t_exit)) continue;
      note_border(inside);
      if (inside.t_exit <= t_) continue;
      const bool entered = inside.t_enter <= t_;
      t_part_end_ = fminf(t_part_end_, entered ? inside.t_exit : inside.t_enter);
      if (entered) break;
    }
    t_walk_end_ = t_part_end_;
    if constexpr (is_same<Grid, grid_view>) clip_to(grid_.occupied_bounds());
    if (t_ < t_walk_end_) next_ = cell_after(t_);
  }

  MARCHKIT_INLINE hit cross_level() const {
    const box bounds = grid_.geometry().shape().level_bounds(level_);
    hit inside{-infinity, infinity};
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool beside = ray_.origin[axis] < bounds.lo[axis] || ray_.origin[axis] > bounds.hi[axis];
      const hit slab = axes_[axis].parallel() && beside ? hit{} : axes_[axis].slab();
      inside = {fmaxf(inside.t_enter, slab.t_enter), fminf(inside.t_exit, slab.t_exit)};
    }
    return inside;
  }

  /// If the ray enters or leaves this level at t_, that is the face of the part's first cell.
  MARCHKIT_INLINE void note_border(hit inside) {
    if (inside.t_enter != t_ && inside.t_exit != t_) return;
    MARCHKIT_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      const hit slab = axes_[axis].slab();
      if (slab.t_enter == t_ || slab.t_exit == t_) part_face_ = 2 * axis + axes_[axis].side();
    }
  }

  /// Narrows the part to the cells that meet a box.
  MARCHKIT_INLINE void clip_to(const box& occupied) {
    const ivec3 lo = grid_.geometry().cell_in_level(occupied.lo, level_),
                hi = grid_.geometry().cell_in_level(occupied.hi, level_);
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const axis_planes& planes = axes_[axis];
      const int a = planes.mirrored(lo[axis]), b = planes.mirrored(hi[axis]);
      t_ = fmaxf(t_, occupied.lo[axis] > occupied.hi[axis] ? infinity : planes.entry(lesser(a, b)));
      t_walk_end_ = fminf(t_walk_end_, planes.exit(greater(a, b)));
    }
  }

  Grid grid_;
  ray ray_;
  axis_planes axes_[3];
  ivec3 here_, next_;  // In the ray's own numbering.
  int level_ = 0, part_face_ = -1;
  float t_start_ = 0.0f, t_ = 0.0f, t_walk_end_ = 0.0f, t_part_end_ = 0.0f, t_stop_ = 0.0f;
  ray_end ending_ = ray_end::complete;
};

}  // namespace marchkit::detail
