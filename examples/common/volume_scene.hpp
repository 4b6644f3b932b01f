// A volume in an executor's memory, with its occupancy grid.
#pragma once

#include <algorithm>
#include <vector>

#include "examples/common/volume_field.hpp"
#include "examples/common/volume_file.hpp"
#include "examples/common/window.hpp"

namespace common {

template <class Executor>
class volume_scene {
 public:
  volume_scene(const Executor& executor, const io::volume& source, window shown)
      : layout_(layout_of(source)),
        // Bounded, so that slopes stay finite.
        levels_(executor, to_levels(source.values, shown, -8.0, 8.0)),
        grid_(executor, grid_shape(), marchkit::occupancy::empty) {
    // A cell is occupied if sampling can give a positive level in it, so skipping changes no pixel.
    marchkit::range_grid ranges(executor, levels(), grid_shape());
    marchkit::check(build_grid_in_window(executor, ranges, marchkit::value_range::above(0.0f), grid_));
    marchkit::check(executor.synchronize());
  }

  marchkit::volume_view<const float> levels() const { return {layout_, levels_}; }
  /// A voxel's shortest side, but at least 1/4096 of the volume, which bounds the steps of a ray.
  float voxel() const {
    const vec3 density = layout_.voxels_per_unit();
    return std::max(1.0f / std::max({density.x, density.y, density.z}), 2.0f / 4096.0f);
  }
  marchkit::occupancy_grid<Executor>& grid() { return grid_; }
  volume_field field(float opacity, vec3 light) const {
    return {levels(), voxel(), opacity, normalize(light)};
  }

 private:
  marchkit::grid_shape grid_shape() const {
    const auto cells = [&](int axis) { return std::min((layout_.size()[axis] - 1) / 2 + 1, 256); };
    return {layout_.bounds(), {cells(0), cells(1), cells(2)}};
  }

  marchkit::volume_layout layout_;
  marchkit::buffer<float, Executor> levels_;
  marchkit::occupancy_grid<Executor> grid_;
};

}  // namespace common
