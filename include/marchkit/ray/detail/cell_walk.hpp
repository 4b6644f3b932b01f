#pragma once

// Finds the occupied cells along a ray, in one thread.
//
// The method is a 3D DDA, after Amanatides and Woo, with a distance map: it steps from cell to cell, and
// leaves an empty cube in one step. A cascade is walked in parts, in each of which one level is the finest.
//
// Invariant: on each axis, the cell is the one that holds the ray just after t, by the planes' times alone,
// or an earlier one. A step from an earlier one takes no time and only catches up. So skipping changes no
// interval.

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
using walked_grid =
    conditional<is_same<Grid, grid_shape> || is_same<Grid, grid_geometry>, every_cell, read_only<Grid>>;

template <class Grid>
MARCHKIT_INLINE walked_grid<Grid> as_walked(const Grid& grid) {
  if constexpr (is_same<walked_grid<Grid>, every_cell> && !is_same<Grid, every_cell>) {
    return {grid_geometry(grid)};
  } else {
    return unowned<Grid>::of(grid);
  }
}

MARCHKIT_INLINE sample interval_of(const ray& r, float t_start, float t_end) {
  return {t_start, t_end, r.at(fma_exact(0.5f, t_start, multiply_exact(0.5f, t_end))), r.direction};
}

template <class Grid>
class cell_walk {
  static_assert(has_geometry<Grid>,
                "marchkit: cell mode needs a grid with the members geometry() and occupied(grid_cell).");

 public:
  MARCHKIT_INLINE cell_walk(const ray& r, const Grid& grid) : grid_(grid), ray_(r) {
    const grid_geometry& geometry = grid_.geometry();
    // It has no early exit, since the lanes that took one would only wait for the others.
    if (axis_planes::is_ordinary(geometry, r)) {
      find_planes(true);
    } else {
      find_planes(false);
    }
    t_ = r.t_min;
    t_stop_ = fminf(r.t_max, 3e38f);
    MARCHKIT_UNROLL
    for (const axis_planes& planes : axes_) {
      t_ = fmaxf(t_, planes.inside_grid().t_enter);
      t_stop_ = fminf(t_stop_, planes.inside_grid().t_exit);
    }
    MARCHKIT_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      if (axes_[axis].inside_grid().t_enter == t_) part_face_ = 2 * axis + axes_[axis].side();
    }
    if (t_ < -3e38f && goes_on()) ending_ = ray_end::precision_limit;
    if (!r.valid() || geometry.contracted()) ending_ = ray_end::invalid;
    if (ending_ != ray_end::complete) t_ = infinity;
    octant_ = 4 * axes_[0].side() + 2 * axes_[1].side() + axes_[2].side();
    level_ = geometry.shape().levels - 1;
    enter_level();
    if constexpr (skips) clip_to_occupied_cells();
    if (cascaded()) return;
    t_part_end_ = t_stop_;
    catch_up();
  }

  MARCHKIT_INLINE const ray& followed() const { return ray_; }
  MARCHKIT_INLINE grid_shape shape() const { return grid_.geometry().shape(); }
  /// What is left to walk. All the intervals lie in it.
  MARCHKIT_INLINE hit remaining() const { return {t_, t_stop_}; }
  MARCHKIT_INLINE bool goes_on() const { return t_ < t_stop_; }
  /// Before the first step: leaves out what is before t, and cuts an interval that holds it.
  MARCHKIT_INLINE void start_from(float t) {
    t_ = fmaxf(t_, t);
    if (!cascaded()) catch_up();
  }

  /// Crosses a cell or an empty cube, if the walk goes on. True for an occupied cell, which the members below
  /// then describe.
  MARCHKIT_INLINE bool step() {
    if (cascaded() && !(t_ < t_part_end_)) start_part();
    // Find how much is like this cell, and when the ray leaves that.
    here_ = next_;
    t_start_ = t_;
    const cell_outlook seen = outlook();
    const ivec3 beyond{seen.first_beyond(here_.x), seen.first_beyond(here_.y), seen.first_beyond(here_.z)};
    const vec3 leave{axes_[0].exit_before(beyond.x), axes_[1].exit_before(beyond.y),
                     axes_[2].exit_before(beyond.z)};
    t_ = fmaxf(t_, fminf(fminf(leave.x, leave.y), fminf(leave.z, t_part_end_)));
    // Go on from there.
    next_ = {leave.x <= t_ ? beyond.x : here_.x, leave.y <= t_ ? beyond.y : here_.y,
             leave.z <= t_ ? beyond.z : here_.z};
    if (seen.is_wide) catch_up();
    return seen.occupied && t_ > t_start_;
  }

  /// Steps to the next occupied cell. False once there are no more.
  MARCHKIT_INLINE bool advance() {
    while (goes_on()) {
      if (step()) return true;
    }
    return false;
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
    return interval_of(ray_, t_start, t_end);
  }
  MARCHKIT_INLINE ray_end ending() const { return ending_; }

 private:
  static constexpr bool skips = is_same<Grid, grid_view>;

  MARCHKIT_INLINE bool cascaded() const { return grid_.geometry().shape().levels > 1; }

  MARCHKIT_INLINE cell_outlook outlook() const {
    if constexpr (skips) {
      return grid_access::outlook(grid_, cell(), octant_);
    } else {
      return {grid_.occupied(cell())};
    }
  }

  MARCHKIT_INLINE void catch_up() {
    next_ = {greater(next_.x, axes_[0].cell_reached_by(t_)), greater(next_.y, axes_[1].cell_reached_by(t_)),
             greater(next_.z, axes_[2].cell_reached_by(t_))};
  }

  MARCHKIT_INLINE void find_planes(bool ordinary) {
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) axes_[axis] = axis_planes(grid_.geometry(), axis, ray_, ordinary);
  }

  MARCHKIT_INLINE void enter_level() {
    MARCHKIT_UNROLL
    for (axis_planes& planes : axes_) planes.enter_level(level_);
    next_ = {axes_[0].first_cell(), axes_[1].first_cell(), axes_[2].first_cell()};
  }

  /// Finds the finest level that holds the ray just after t_, and how long it stays the finest.
  MARCHKIT_INLINE void start_part() {
    const int last_level = grid_.geometry().shape().levels - 1;
    t_part_end_ = t_stop_;
    MARCHKIT_NO_UNROLL
    for (level_ = 0; level_ < last_level; ++level_) {
      const hit inside = cross_level();
      if (!(inside.t_enter < inside.t_exit)) continue;
      note_border(inside);
      if (inside.t_exit <= t_) continue;
      const bool entered = inside.t_enter <= t_;
      t_part_end_ = fminf(t_part_end_, entered ? inside.t_exit : inside.t_enter);
      if (entered) break;
    }
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis)
      axes_[axis].place_if_parallel(grid_.geometry(), level_, axis, ray_.origin);
    enter_level();
    catch_up();
  }

  MARCHKIT_INLINE hit cross_level() const {
    hit inside{-infinity, infinity};
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const hit slab = axes_[axis].inside_level(level_);
      inside = {fmaxf(inside.t_enter, slab.t_enter), fminf(inside.t_exit, slab.t_exit)};
    }
    if (!axes_[0].parallel() && !axes_[1].parallel() && !axes_[2].parallel()) return inside;
    const box bounds = grid_.geometry().shape().level_bounds(level_);
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const bool beside = ray_.origin[axis] < bounds.lo[axis] || ray_.origin[axis] > bounds.hi[axis];
      if (axes_[axis].parallel() && beside) inside = {};
    }
    return inside;
  }

  /// If the ray enters or leaves this level at t_, that is the face of the part's first cell.
  MARCHKIT_INLINE void note_border(hit inside) {
    if (inside.t_enter != t_ && inside.t_exit != t_) return;
    MARCHKIT_UNROLL
    for (int axis = 2; axis >= 0; --axis) {
      const hit slab = axes_[axis].inside_level(level_);
      if (slab.t_enter == t_ || slab.t_exit == t_) part_face_ = 2 * axis + axes_[axis].side();
    }
  }

  MARCHKIT_INLINE void clip_to_occupied_cells() {
    int first[3];
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const axis_planes& planes = axes_[axis];
      const grid_access::cell_range range = grid_access::occupied_cells(grid_, axis);
      const int from = planes.side() != 0 ? -range.beyond : range.first,
                beyond = planes.side() != 0 ? -range.first : range.beyond;
      first[axis] = greater(from, next_[axis]);
      t_ = fmaxf(t_, planes.entry(from));
      t_stop_ = fminf(t_stop_, planes.exit_before(beyond));
      // No plane's time says so for an empty range, or for a parallel ray that passes beside it.
      if (first[axis] >= lesser(beyond, planes.last_cell() + 1)) t_ = infinity;
    }
    next_ = {first[0], first[1], first[2]};
  }

  Grid grid_;
  ray ray_;
  axis_planes axes_[3];
  ivec3 here_, next_;  // In the ray's own numbering.
  int level_ = 0, octant_ = 0, part_face_ = -1;
  float t_start_ = 0.0f, t_ = 0.0f, t_part_end_ = -infinity, t_stop_ = 0.0f;
  ray_end ending_ = ray_end::complete;
};

}  // namespace marchkit::detail
