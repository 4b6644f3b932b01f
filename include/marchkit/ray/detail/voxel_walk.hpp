#pragma once

// Visits every cell that a ray crosses in a grid of one level, in one thread.
//
// The method is Amanatides and Woo's, in half the instructions of a cell_walk, which can also skip. It starts
// from the same planes. The k-th plane after that is at a time in closed form, so the times do not drift.
//
// Invariant: the walk stops no later than the last plane of each axis, by that same closed form. So its row
// is always a cell's, however the times round.

#include "../sample.hpp"
#include "axis_planes.hpp"

namespace marchkit::detail {

class voxel_walk {
 public:
  /// A cell's row is first_row plus its coordinates times `strides`. The ray is cut into `parts` of equal
  /// length, of which this walks one.
  MARCHKIT_INLINE voxel_walk(const ray& r, const grid_geometry& geometry, int first_row, ivec3 strides,
                             int part = 0, int parts = 1)
      : row_(first_row) {
    axis_planes planes[3];
    // Two copies, so that the ordinary one has none of the rare cases' instructions.
    if (axis_planes::is_ordinary(geometry, r)) {
      find_planes(planes, geometry, r, true);
    } else {
      find_planes(planes, geometry, r, false);
    }
    clip(planes, r);
    if (parts > 1) keep_part(part, parts);
    MARCHKIT_UNROLL
    for (int a = 0; a < 3; ++a) start_axis(planes[a], strides[a], axes_[a]);
    t_ = fminf(t_, t_stop_);
  }

  MARCHKIT_INLINE bool goes_on() const { return t_ < t_stop_; }
  MARCHKIT_INLINE int row() const { return row_; }
  MARCHKIT_INLINE float t_start() const { return t_; }
  /// Where the ray leaves the present cell. After the last cell, that is where it starts.
  MARCHKIT_INLINE float t_end() const {
    return earlier(earlier(axes_[0].t_next, axes_[1].t_next), earlier(axes_[2].t_next, t_stop_));
  }
  /// It may be called after the last cell too, and then does nothing.
  MARCHKIT_INLINE void step() {
    t_ = t_end();
    const bool inside = goes_on();
    MARCHKIT_UNROLL
    for (crossings& axis : axes_) {
      if (!inside || axis.t_next > t_) continue;
      axis.count += 1.0f;
      axis.t_next = axis.time(axis.count);
      row_ += axis.stride;
    }
  }

  /// The axis across which the ray enters the box, or -1 if it starts inside.
  MARCHKIT_INLINE int entry_axis() const { return entry_axis_; }
  /// The axis of the plane at t_end(), or -1 if the ray's own end is there.
  MARCHKIT_INLINE int end_axis() const {
    const float t = t_end();
    if (t == t_stop_) return exit_axis_;
    return axes_[0].t_next == t ? 0 : (axes_[1].t_next == t ? 1 : 2);
  }
  /// No cell takes longer, but for rounding.
  MARCHKIT_INLINE float longest_cell() const {
    const float shortest_pitch = fminf(fminf(axes_[0].pitch, axes_[1].pitch), axes_[2].pitch);
    return fminf(t_stop_ - t_, add_product(0x1p-20f, fmaxf(fabsf(t_), fabsf(t_stop_)), shortest_pitch));
  }
  MARCHKIT_INLINE ray_end ending() const { return ending_; }

 private:
  /// Half of float's range, so that the difference of two times is finite.
  static constexpr float farthest = 1.5e38f;

  struct crossings {
    float t_first = infinity, pitch = farthest, count = 0.0f, t_next = infinity;
    int stride = 0;

    MARCHKIT_INLINE float time(float planes) const { return fma_exact(planes, pitch, t_first); }
  };

  MARCHKIT_INLINE static void find_planes(axis_planes (&planes)[3], const grid_geometry& geometry,
                                          const ray& r, bool ordinary) {
    MARCHKIT_UNROLL
    for (int a = 0; a < 3; ++a) {
      planes[a] = axis_planes(geometry, a, r, ordinary);
      planes[a].enter_level(0);
    }
  }

  MARCHKIT_INLINE void clip(const axis_planes (&planes)[3], const ray& r) {
    t_ = r.t_min;
    t_stop_ = r.t_max;
    MARCHKIT_UNROLL
    for (int a = 0; a < 3; ++a) {
      const hit inside = planes[a].inside_grid();
      if (inside.t_enter > t_) entry_axis_ = a;
      if (inside.t_exit < t_stop_) exit_axis_ = a;
      t_ = fmaxf(t_, inside.t_enter);
      t_stop_ = fminf(t_stop_, inside.t_exit);
    }
    if (goes_on() && (t_ < -farthest || t_stop_ > farthest)) ending_ = ray_end::precision_limit;
    if (!r.valid()) ending_ = ray_end::invalid;
    if (!goes_on() || ending_ != ray_end::complete) t_ = t_stop_ = 0.0f;
  }

  MARCHKIT_INLINE void keep_part(int part, int parts) {
    const float t_first = t_, each = divide_exact(t_stop_ - t_, static_cast<float>(parts));
    t_ = fminf(fma_exact(static_cast<float>(part), each, t_first), t_stop_);
    if (part + 1 < parts) t_stop_ = fminf(fma_exact(static_cast<float>(part + 1), each, t_first), t_stop_);
  }

  MARCHKIT_INLINE void start_axis(const axis_planes& planes, int stride, crossings& axis) {
    int cell = greater(planes.first_cell(), planes.cell_reached_by(t_));
    MARCHKIT_NO_UNROLL
    while (goes_on() && planes.exit_before(cell + 1) <= t_) ++cell;
    row_ += planes.mirrored(cell) * stride;
    // Unsigned, since the stride of an axis with one cell may be any number.
    axis.stride = static_cast<int>(static_cast<uint32_t>(stride) * (planes.side() != 0 ? ~0u : 1u));
    axis.t_first = axis.t_next = goes_on() ? planes.exit_before(cell + 1) : infinity;
    axis.pitch = fminf(planes.pitch(), 2.0f * farthest);
    t_stop_ = fminf(t_stop_, axis.time(static_cast<float>(planes.last_cell() - cell)));
  }

  crossings axes_[3];
  float t_ = 0.0f, t_stop_ = 0.0f;
  int row_, entry_axis_ = -1, exit_axis_ = -1;
  ray_end ending_ = ray_end::complete;
};

}  // namespace marchkit::detail
