#pragma once

#include "../batch/range_grid.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns a range grid, and converts to its view.
template <class Executor>
class range_grid : detail::memory_owner {
 public:
  /// Over the volume's box, with about `voxels_per_cell` along each side of a cell. 8 suits tracking.
  template <class T>
  range_grid(Executor executor, const volume_view<T>& volume, int voxels_per_cell)
      : range_grid(executor, volume, coarse_shape(volume.layout(), voxels_per_cell)) {}

  template <class T>
  range_grid(Executor executor, const volume_view<T>& volume, const grid_shape& shape)
      : shape_(shape), cells_(executor) {
    check(validate(shape));
    cells_.resize(shape.cells());
    check(build_range_grid(executor, volume, view()));
  }

  const grid_shape& shape() const { return shape_; }
  const buffer<value_range, Executor>& cells() const { return cells_; }
  range_grid_view view() { return {shape_, cells_}; }
  operator range_grid_view() { return view(); }
  /// For a density of `scale` times the volume.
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
