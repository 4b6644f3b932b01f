#pragma once

// When a ray crosses the planes of a grid, along one axis.
//
// Cells are numbered so that they ascend along the ray: as in the grid if the ray ascends, and with every bit
// flipped if it descends, which keeps bricks aligned. Plane j is the one that the ray enters cell j by. Its
// time has a closed form, so it does not depend on how a walk came to it.
//
// Invariant: times never decrease with j, a plane that two levels share has one time, and reversing the ray
// negates every time exactly.

#include "../grid_view.hpp"

namespace marchkit::detail {

class axis_planes {
 public:
  axis_planes() = default;
  /// `ordinary` is a constant that spares the compiler the rare cases: see is_ordinary().
  MARCHKIT_INLINE axis_planes(const grid_geometry& geometry, int axis, const ray& r, bool ordinary) {
    const float origin = r.origin[axis], direction = r.direction[axis];
    const int cells = geometry.shape().resolution[axis];
    const float lo = geometry.bounds().lo[axis] - origin, hi = geometry.bounds().hi[axis] - origin;
    // A denormal direction has no reciprocal, so both it and the distances are scaled.
    const float boost = !ordinary && fabsf(direction) < 0x1p-126f ? 0x1p24f : 1.0f;
    const float cell = scaled(geometry.cell_size()[axis], boost);
    const bool moves = ordinary || (direction != 0.0f && cell <= 1e33f), descends = moves && direction < 0.0f;
    flip_ = descends ? -1 : 0;
    first_ = -cells & flip_;
    last_ = (cells - 1) | flip_;
    center_ = static_cast<float>(cells) * (descends ? -0.5f : 0.5f);
    if (!moves) {
      if (lo <= 0.0f && hi >= 0.0f) inside_ = {-infinity, infinity};
      first_ = last_ = geometry.cell_in_level(r.origin, geometry.shape().levels - 1)[axis];
      return;
    }
    const box& first = geometry.shape().bounds;
    const float to_center = fma_exact(0.5f, first.size()[axis], first.lo[axis] - origin);
    to_center_ = scaled(descends ? -to_center : to_center, boost);
    first_level_cell_ = cell_ = cell;
    pace_ = reciprocal_exact(scaled(fabsf(direction), boost));
    inside_ = {multiply_exact(scaled(descends ? -hi : lo, boost), pace_),
               multiply_exact(scaled(descends ? -lo : hi, boost), pace_)};
    // Where floats cannot bound a guess's error, there is none.
    const float per_unit = grid_access::cells_per_unit(geometry)[axis];
    const float slope = fabsf(direction) * per_unit, cells_to_center = to_center_ * per_unit;
    if (!ordinary && !(boost == 1.0f && slope > 1e-25f && slope < 1e30f && fabsf(cells_to_center) < 1e30f))
      return;
    first_level_slope_ = slope;
    first_level_lag_ = add_product(0x1p-19f, fabsf(cells_to_center), cells_to_center);
  }

  /// Whether a valid ray is parallel to no axis, and neither it nor the grid has an extreme size.
  MARCHKIT_INLINE static bool is_ordinary(const grid_geometry& geometry, const ray& r) {
    const vec3 speed = absolute(r.direction), per_unit = grid_access::cells_per_unit(geometry);
    const float least =
        fminf(fminf(fminf(speed.x, speed.y), speed.z), fminf(fminf(per_unit.x, per_unit.y), per_unit.z));
    const float most = fmaxf(fmaxf(max_norm(speed), max_norm(r.origin)),
                             fmaxf(max_norm(per_unit), max_norm(geometry.shape().bounds.lo)));
    return least > 1e-12f && most < 1e12f;
  }

  /// Call it before asking about cells.
  MARCHKIT_INLINE void enter_level(int level) {
    const float shrink = power_of_two(-level);
    cell_ = scaled(first_level_cell_, power_of_two(level));
    // The guess lags by more than all its roundings.
    cells_per_time_ = first_level_slope_ * shrink;
    cell_at_zero_ = add_product(-0x1p-18f, fabsf(center_), center_) - first_level_lag_ * shrink;
  }
  /// In a cascade, call this too.
  MARCHKIT_INLINE void place_if_parallel(const grid_geometry& geometry, int level, int axis, vec3 origin) {
    if (parallel()) first_ = last_ = parallel_cell(geometry, level, axis, origin);
  }

  MARCHKIT_INLINE bool parallel() const { return pace_ == infinity; }
  /// The time from one plane to the next.
  MARCHKIT_INLINE float pitch() const { return multiply_exact(cell_, pace_); }
  /// The face of a cell that the ray enters it by: 0 for the lower, and 1 for the upper.
  MARCHKIT_INLINE int side() const { return flip_ & 1; }
  /// Between the ray's numbering and the grid's, either way.
  MARCHKIT_INLINE int mirrored(int cell) const { return cell ^ flip_; }
  MARCHKIT_INLINE int first_cell() const { return first_; }
  MARCHKIT_INLINE int last_cell() const { return last_; }

  /// When the ray is between the grid's outer faces. These come from the faces themselves, so that a ray
  /// which starts on one does so at exactly 0.
  MARCHKIT_INLINE hit inside_grid() const { return inside_; }
  /// The same for a level, from its planes. It is always, for a parallel ray.
  MARCHKIT_INLINE hit inside_level(int level) const {
    const float half = multiply_exact(fabsf(center_), power_of_two(level));
    return {time(-half, first_level_cell_), time(half, first_level_cell_)};
  }
  /// The outer cells reach to infinity, since the level's own bounds end the walk.
  MARCHKIT_INLINE float entry(int cell) const { return cell > first_ ? time(cell) : -infinity; }
  MARCHKIT_INLINE float exit_before(int cell) const { return cell <= last_ ? time(cell) : infinity; }

  /// A cell that the ray has entered by t, and nearly always the last such. It may be before the first.
  MARCHKIT_INLINE int cell_reached_by(float t) const {
    return floor_to_at_most(add_product(t, cells_per_time_, cell_at_zero_), last_);
  }

 private:
  /// By a power of two. A plain product, so that the compiler drops a factor of 1.
  MARCHKIT_INLINE static float scaled(float x, float power) { return x * power; }

  /// From the centre, where the levels' planes coincide exactly.
  MARCHKIT_INLINE float time(float from_center, float cell) const {
    return multiply_exact(fma_exact(from_center, cell, to_center_), pace_);
  }
  MARCHKIT_INLINE float time(int plane) const { return time(static_cast<float>(plane) - center_, cell_); }

  MARCHKIT_INLINE static int floor_to_at_most(float x, int most) {
#if defined(__CUDA_ARCH__)
    return lesser(__float2int_rd(x), most);
#else
    constexpr double shift = 2 * limits::resolution;  // So that truncation rounds down.
    return static_cast<int>((is_nan(x) ? -shift : clamp<double>(x, -shift, most)) + shift) -
           static_cast<int>(shift);
#endif
  }

  /// Rounding must not put a ray that passes beside the finer level into a cell which that level hides.
  MARCHKIT_INLINE static int parallel_cell(const grid_geometry& geometry, int level, int axis, vec3 origin) {
    const int cell = geometry.cell_in_level(origin, level)[axis], cells = geometry.shape().resolution[axis];
    if (level == 0) return cell;
    const box finer = geometry.shape().level_bounds(level - 1);
    if (origin[axis] < finer.lo[axis]) return lesser(cell, (cells - 1) / 4);
    return origin[axis] > finer.hi[axis] ? greater(cell, 3 * cells / 4) : cell;
  }

  int flip_ = 0, first_ = 0, last_ = 0;
  float center_ = 0.0f, to_center_ = 0.0f, first_level_cell_ = 1.0f, cell_ = 1.0f, pace_ = infinity;
  float first_level_slope_ = 0.0f, first_level_lag_ = 1e30f, cells_per_time_ = 0.0f, cell_at_zero_ = 0.0f;
  hit inside_;
};

}  // namespace marchkit::detail
