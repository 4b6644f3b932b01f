#pragma once

/// @file
/// A range grid that owns its memory.

#include "../batch/range_grid.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns a coarse grid that holds the range of a volume's values in each cell, and converts to its view. Its
/// constructors throw `marchkit::error` on failure.
template <class Executor>
class range_grid : detail::memory_owner {
 public:
  /// Builds a grid over the volume's box, with about `voxels_per_cell` voxels along each side of a cell. 8
  /// suits tracking.
  template <class T>
  range_grid(Executor executor, const volume_view<T>& volume, int voxels_per_cell)
      : range_grid(executor, volume, coarse_shape(volume.layout(), voxels_per_cell)) {}

  /// Builds a grid of the given shape, which has one level and no contraction.
  template <class T>
  range_grid(Executor executor, const volume_view<T>& volume, const grid_shape& shape)
      : shape_(shape), cells_(executor) {
    check(validate(shape));
    cells_.resize(shape.cells());
    check(build_range_grid(executor, volume, view()));
  }

  /// Where the cells lie.
  const grid_shape& shape() const { return shape_; }
  /// [cells] The range of each cell, in the interchange layout.
  const buffer<value_range, Executor>& cells() const { return cells_; }
  /// A view of the grid. To follow a volume that has changed, pass it to `build_range_grid()`.
  range_grid_view view() { return {shape_, cells_}; }
  /// Lets the owner stand for its `view()` in a call.
  operator range_grid_view() { return view(); }
  /// Views the upper ends of the ranges as majorants, for tracking through a density of `scale` times the
  /// volume.
  majorant_grid majorants(float scale = 1.0f) const {
    return range_grid_view{shape_, {const_cast<value_range*>(cells_.data()), cells_.size()}}.majorants(scale);
  }

 private:
  static grid_shape coarse_shape(const volume_layout& layout, int voxels_per_cell) {
    check(validate(layout));
    if (voxels_per_cell < 1) check(detail::invalid("voxels_per_cell", "must be at least 1"));
    const auto cells = [&](int axis) {
      return detail::lesser(detail::divide_up(layout.size()[axis], voxels_per_cell), limits::resolution);
    };
    return {layout.bounds(), {cells(0), cells(1), cells(2)}};
  }

  grid_shape shape_;
  buffer<value_range, Executor> cells_;
};

}  // namespace marchkit
