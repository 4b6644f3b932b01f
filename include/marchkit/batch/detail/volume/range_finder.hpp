#pragma once

// The least and greatest value of trilinear sampling in each cell of a coarser grid, with a group for each
// cell.
//
// Between eight neighbouring centres, sampling is linear along each axis. So its extremes over the part of
// that stencil which lies in the cell are at that part's corners. The lanes share out the cell's stencils.
//
// Invariant: a cell is widened, and a value that was interpolated is padded, by more than all roundings.

#include "../../../group/scan.hpp"
#include "volume_arguments.hpp"

namespace marchkit::detail {

struct range_union {
  MARCHKIT_INLINE value_range operator()(value_range a, value_range b) const {
    return {fminf(a.low, b.low), fmaxf(a.high, b.high)};
  }
};

/// NaN is left out.
MARCHKIT_INLINE value_range range_of_corners(const float (&values)[8]) {
  value_range range;
  MARCHKIT_UNROLL
  for (const float value : values) range = range_union{}(range, {value, value});
  return range;
}

template <class Volume>
struct range_finder : without_shared_memory {
  static constexpr int resident_warps = 32;

  Volume volume;
  grid_geometry cells;
  value_range* ranges;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t cell_index) const {
    const volume_layout& layout = volume.layout();
    const grid_cell cell = cells.cell_at(static_cast<int>(cell_index));
    const box& all = cells.bounds();
    const vec3 margin =
        (absolute(all.lo) + absolute(layout.bounds().lo) + all.size()) * layout.voxels_per_unit() * 0x1p-18f;
    const vec3 lo = layout.in_voxels(cells.point_in(cell, vec3(0.0f)).point) - margin,
               hi = layout.in_voxels(cells.point_in(cell, vec3(1.0f)).point) + margin;
    const ivec3 first = layout.lower_voxel(lo), last = layout.lower_voxel(hi);
    const int ny = last.y - first.y + 1, nz = last.z - first.z + 1,
              stencils = (last.x - first.x + 1) * ny * nz;
    value_range range;
    MARCHKIT_NO_UNROLL
    for (int i = group.rank(); i < stencils; i += Group::size) {
      const int line = i / nz;
      range = range_union{}(range,
                            range_in({first.x + line / ny, first.y + line % ny, first.z + i % nz}, lo, hi));
    }
    range = group_reduce(group, range, range_union{});
    // Adding 0 turns -0 into +0: which of the two fminf and fmaxf pick differs between machines.
    if (group.rank() == 0) ranges[cell_index] = {range.low + 0.0f, range.high + 0.0f};
  }

 private:
  MARCHKIT_INLINE value_range range_in(ivec3 lower, vec3 lo, vec3 hi) const {
    float v[8];
    volume.load(volume.layout().corners_from(lower), 0, v);
    const value_range whole = range_of_corners(v);
    const float largest = fmaxf(fabsf(whole.low), fabsf(whole.high));
    // Beside a voxel that is not finite, nothing can be interpolated.
    if (whole.low == whole.high || !is_finite(largest) || any_nan(v)) return whole;
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      const int along = 4 >> axis;
      const auto place = static_cast<float>(lower[axis]);
      const float from = saturate(lo[axis] - place), to = saturate(hi[axis] - place);
      MARCHKIT_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        if ((corner & along) != 0) continue;
        const float a = v[corner], b = v[corner + along];
        v[corner] = blend(a, b, from);
        v[corner + along] = blend(a, b, to);
      }
    }
    const value_range part = range_of_corners(v);
    return {fmaxf(fma_exact(-0x1p-20f, largest, part.low), whole.low),
            fminf(fma_exact(0x1p-20f, largest, part.high), whole.high)};
  }
};

struct cells_in_window {
  const value_range* ranges;
  value_range window;

  MARCHKIT_INLINE bool operator()(const grid_cell& /*cell*/, int i) const {
    return ranges[i].overlaps(window);
  }
};

}  // namespace marchkit::detail
