#pragma once

#include "march.hpp"

namespace marchkit {

/// One interval for each occupied cell that a ray crosses. Made by march_ray_cells().
template <class Grid>
class cell_marcher {
  static_assert(detail::has_geometry<Grid>,
                "marchkit: cell mode needs a grid with the members geometry() and occupied(grid_cell).");

 public:
  MARCHKIT_INLINE cell_marcher(const ray& r, const Grid& grid) : grid_(grid), ray_(r) {
    const grid_geometry& geometry = grid_.geometry();
    if (!r.valid() || geometry.contracted()) {
      ending_ = ray_end::invalid;
      return;
    }
    const hit inside = intersect(r, geometry.bounds());
    if (!inside) return;
    t_ = t_part_end_ = fmaxf(inside.t_enter, r.t_min);
    t_stop_ = fminf(fminf(inside.t_exit, r.t_max), 3e38f);
    if (t_ < -3e38f) {
      t_ = infinity;
      ending_ = ray_end::precision_limit;
    }
  }

  /// False once there are no more.
  MARCHKIT_INLINE bool next(sample& result) {
    // Each turn moves a cell index towards the grid's edge or starts one of a cascade's few parts.
    while (t_ < t_stop_) {
      if (!(t_ < t_part_end_)) start_part();
      const grid_cell cell = cell_;
      const float t_start = t_;
      const vec3 leave{leave_time(0, cell.index.x), leave_time(1, cell.index.y), leave_time(2, cell.index.z)};
      const float t_end = fminf(fminf(fminf(leave.x, leave.y), leave.z), t_part_end_);
      if (leave.x <= t_end) cell_.index.x += ray_.direction.x > 0.0f ? 1 : -1;
      if (leave.y <= t_end) cell_.index.y += ray_.direction.y > 0.0f ? 1 : -1;
      if (leave.z <= t_end) cell_.index.z += ray_.direction.z > 0.0f ? 1 : -1;
      t_ = fmaxf(t_, t_end);
      if (t_end > t_start && grid_.occupied(cell)) {
        // Adding 0 turns -0 into +0: which of the two fminf and fmaxf pick differs between machines.
        result = {t_start + 0.0f, t_end + 0.0f, ray_.at(detail::halfway(t_start, t_end)), ray_.direction};
        return true;
      }
    }
    return false;
  }

  MARCHKIT_INLINE ray_end ending() const { return ending_; }
  MARCHKIT_INLINE detail::sample_iterator<cell_marcher> begin() {
    return detail::sample_iterator<cell_marcher>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }

 private:
  /// Finds the finest level that holds the ray just after t_, and how long it stays the finest.
  MARCHKIT_INLINE void start_part() {
    const grid_shape& shape = grid_.geometry().shape();
    t_part_end_ = t_stop_;
    for (cell_.level = 0; cell_.level + 1 < shape.levels; ++cell_.level) {
      const hit inside = detail::cross_box(ray_.origin, ray_.direction, shape.level_bounds(cell_.level));
      if (!(inside.t_enter < inside.t_exit) || inside.t_exit <= t_) continue;
      const bool entered = inside.t_enter <= t_;
      t_part_end_ = fminf(t_part_end_, entered ? inside.t_exit : inside.t_enter);
      if (entered) break;
    }
    level_ = shape.level_bounds(cell_.level);
    const ivec3 guess = grid_.geometry().cell_in_level(ray_.at(t_), cell_.level);
    cell_.index = {first_cell(0, guess.x), first_cell(1, guess.y), first_cell(2, guess.z)};
  }

  /// Moves back from the cell of a rounded position until the crossing times agree. The walk itself moves
  /// forward.
  MARCHKIT_INLINE int first_cell(int axis, int cell) const {
    const float direction = ray_.direction[axis];
    const int back = direction > 0.0f ? -1 : 1, cells = grid_.geometry().shape().resolution[axis];
    if (direction == 0.0f && cell_.level > 0) {
      if (4 * cell == cells && ray_.origin[axis] < plane(axis, cell)) return cell - 1;
      if (4 * (cell + 1) == 3 * cells && ray_.origin[axis] > plane(axis, cell + 1)) return cell + 1;
    }
    while (direction != 0.0f && cell + back >= 0 && cell + back < cells && leave_time(axis, cell + back) > t_)
      cell += back;
    return cell;
  }

  /// When the ray crosses the cell's far face; never for an outer face, where the part ends anyway.
  MARCHKIT_INLINE float leave_time(int axis, int cell) const {
    const float direction = ray_.direction[axis];
    const int face = direction > 0.0f ? cell + 1 : cell, cells = grid_.geometry().shape().resolution[axis];
    if (direction == 0.0f || face == 0 || face == cells) return infinity;
    return detail::divide_exact(plane(axis, face) - ray_.origin[axis], direction);
  }

  /// A face shared with the finer level is rounded as it is there, or slivers of hidden cells would show.
  MARCHKIT_INLINE float plane(int axis, int face) const {
    const grid_shape& shape = grid_.geometry().shape();
    const int cells = shape.resolution[axis];
    if (cell_.level > 0 && (4 * face == cells || 4 * face == 3 * cells)) {
      const box finer = shape.level_bounds(cell_.level - 1);
      return 4 * face == cells ? finer.lo[axis] : finer.hi[axis];
    }
    const float fraction = detail::divide_exact(static_cast<float>(face), static_cast<float>(cells));
    return detail::fma_exact(fraction, level_.size()[axis], level_.lo[axis]);
  }

  Grid grid_;
  ray ray_;
  box level_;
  grid_cell cell_;
  float t_ = 0.0f, t_part_end_ = 0.0f, t_stop_ = 0.0f;
  ray_end ending_ = ray_end::complete;
};

/// Marches cell by cell in one thread, giving exactly the intervals of march_cells(), in
/// batch/march_cells.hpp. A contracted grid gives none, and ray_end::invalid.
template <class Grid>
MARCHKIT_INLINE cell_marcher<Grid> march_ray_cells(const ray& r, const Grid& grid) {
  return {r, grid};
}

}  // namespace marchkit
