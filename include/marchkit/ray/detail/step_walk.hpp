#pragma once

// Tests the steps of a path one at a time, in one thread, and passes over those that cannot be samples.
//
// From an empty cell it jumps to where the ray leaves the empty cube that the grid's reaches give. On other
// grids it rules out stretches of whole legs.
//
// Invariant: a jump is shorter than the cube by more than all roundings, so skipping changes no sample.

#include "../path.hpp"

namespace marchkit::detail {

/// Whether a step_jumper may be used.
template <class Grid>
MARCHKIT_INLINE bool has_reaches([[maybe_unused]] const Grid& grid) {
  if constexpr (is_same<Grid, grid_view>) {
    return !grid.geometry().contracted();
  } else {
    return false;
  }
}

/// What the jumps along one path have in common.
class step_jumper {
 public:
  step_jumper() = default;
  MARCHKIT_INLINE step_jumper(vec3 direction, const grid_view& grid) : octant_(octant_of(direction)) {
    const vec3 per_unit = grid_access::cells_per_unit(grid.geometry());
    time_per_cell_ = {pace(direction.x, per_unit.x), pace(direction.y, per_unit.y),
                      pace(direction.z, per_unit.z)};
    // A position's coordinate is rounded by less than an eighth of this.
    margin_ = 0x1p-19f * max_norm(multiply_add(absolute(grid.shape().bounds.lo), per_unit,
                                               to_vec3(grid.shape().resolution)));
  }
  template <class Grid>
  MARCHKIT_INLINE step_jumper(vec3 /*direction*/, const Grid& /*grid*/) {}

  /// How many steps from this one on are surely not samples, which is 0 if it is one. It must be a step of
  /// the path, and so inside the grid, or the answer means nothing.
  MARCHKIT_INLINE int empty_steps(const grid_view& grid, const stepping& s, const sample& at) const {
    const grid_access::place place = grid_access::place_of(grid.geometry(), at.position);
    const cell_outlook seen = grid_access::outlook(grid, place.cell, octant_);
    if (seen.occupied) return 0;
    if (place.cell.level > 0 && seen.reach == 0 && is_beside_finer_level(grid.shape(), place.in_cells))
      return 1;
    return 1 + steps_within(s, lattice::between(at.t_start, at.t_end), time_in(grid.shape(), place, seen));
  }

  /// The first sample from step k on, or a step that is not below k_end.
  MARCHKIT_INLINE int jump_to_sample(const path& p, const grid_view& grid, const stepping& s, int k,
                                     sample& found) const {
    while (k < p.k_end) {
      found = p.sample_at(s, k);
      const int empty = empty_steps(grid, s, found);
      if (empty == 0) break;
      k += empty;
    }
    return k;
  }

 private:
  /// Where the true pace is out of a float's range, a smaller one only shortens the jumps.
  MARCHKIT_INLINE static float pace(float direction, float cells_per_unit) {
    const float speed = fmaxf(fabsf(direction) * cells_per_unit, 1e-25f),
                sign = direction < 0.0f ? -1.0f : 1.0f;
    return speed < 1e30f ? divide_roughly(sign, speed) : 0.0f;
  }

  /// Whether that level, which covers the middle half of the cells, may hide one of the 2x2x2 about a point.
  MARCHKIT_INLINE static bool is_beside_finer_level(const grid_shape& shape, vec3 in_cells) {
    const vec3 cells = to_vec3(shape.resolution);
    return all_at_most(absolute(in_cells - cells * 0.5f), cells * 0.25f + vec3(2.5f));
  }

  /// How far in t the ray surely stays in the cells that an outlook covers. It may be negative.
  MARCHKIT_INLINE float time_in(const grid_shape& shape, const grid_access::place& at,
                                cell_outlook seen) const {
    float times[3];
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      // Mirrored as in axis_planes, so that the ray ascends.
      const int flip = bit_cast<int>(time_per_cell_[axis]) < 0 ? -1 : 0;
      int face = seen.first_beyond(at.cell.index[axis] ^ flip);
      // The next level begins at this one's edge.
      if (shape.levels > 1) face = lesser(face, shape.resolution[axis] & ~flip);
      times[axis] = add_product(static_cast<float>(face) - margin_, fabsf(time_per_cell_[axis]),
                                -at.in_cells[axis] * time_per_cell_[axis]);
    }
    return fminf(fminf(times[0], times[1]), times[2]) * power_of_two(at.cell.level);
  }

  /// How many later steps surely have their midpoints within `time` of the midpoint t.
  MARCHKIT_INLINE static int steps_within(const stepping& s, float t, float time) {
    const float sure = add_product(-0x1p-18f, fabsf(t), time);
    const float steps = s.uniform() ? sure * s.steps_per_unit
                                    : divide_roughly(sure * (1.0f - 0x1p-17f),
                                                     clamp((t + time) * s.cone_angle, s.step, s.max_step));
    return floor_to_index(steps, limits::steps_per_ray);
  }

  vec3 time_per_cell_;  // With the direction's signs.
  float margin_ = 0.0f;
  int octant_ = 0;
};

/// As step_jumper::empty_steps(), for step k on a grid without reaches. From the start of a leg it tries the
/// longest stretch that k is a multiple of, and then halves of that. So an endless ray ends soon once only
/// empty cells remain.
template <class Grid>
MARCHKIT_INLINE int culled_steps([[maybe_unused]] const path& p, const Grid& grid,
                                 [[maybe_unused]] const stepping& s, [[maybe_unused]] int k, vec3 position) {
  if (grid.occupied(position)) return 0;
  if constexpr (can_skip<Grid>) {
    MARCHKIT_NO_UNROLL
    for (int steps = k & -k; steps >= leg_steps; steps /= 2) {
      const vec3 end = p.at(p.edges.edge(s, static_cast<float>(lesser(k + steps, p.k_end))));
      if (!may_be_occupied_closely(grid, position, end)) return steps;
    }
  }
  return 1;
}

/// As step_jumper::jump_to_sample(), for any grid.
template <class Grid>
MARCHKIT_INLINE int pass_to_sample(const path& p, const Grid& grid, const stepping& s,
                                   [[maybe_unused]] const step_jumper& jumper, int k, sample& found) {
  while (k < p.k_end) {
    found = p.sample_at(s, k);
    int empty = 0;
    if (!has_reaches(grid)) {
      empty = culled_steps(p, grid, s, k, found.position);
    } else if constexpr (is_same<Grid, grid_view>) {
      empty = jumper.empty_steps(grid, s, found);
    }
    if (empty == 0) break;
    k += empty;
  }
  return k;
}

}  // namespace marchkit::detail
