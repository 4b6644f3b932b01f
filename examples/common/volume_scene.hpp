// A volume in an executor's memory, with its occupancy grid.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "examples/common/volume_field.hpp"
#include "examples/common/window.hpp"
#include "examples/io/nrrd.hpp"

namespace common {

/// The volume is centred on the origin, and its longest side is 2.
template <class Executor>
class volume_scene {
 public:
  volume_scene(const Executor& executor, const io::volume& source, window shown)
      : size_{source.sizes[0], source.sizes[1], source.sizes[2]},
        spacing_(scaled_spacing(source)),
        levels_(executor, to_levels(source.values, shown)),
        grid_(executor, grid_shape(), cell_is_visible{{levels_.data(), size_}, grid_shape().resolution}) {}

  marchkit::box bounds() const { return {vec3(size_) * spacing_ * -0.5f, vec3(size_) * spacing_ * 0.5f}; }
  /// A voxel's shortest side, but at least 1/4096 of the volume, which bounds the steps of a ray.
  float voxel() const { return std::max(std::min({spacing_.x, spacing_.y, spacing_.z}), 2.0f / 4096.0f); }
  marchkit::occupancy_grid<Executor>& grid() { return grid_; }
  volume_field field(float opacity, vec3 light) const {
    return {{levels_.data(), size_}, spacing_, voxel(), opacity, normalize(light)};
  }

 private:
  static vec3 scaled_spacing(const io::volume& source) {
    double longest = 0;
    for (size_t axis = 0; axis < 3; ++axis)
      longest = std::max(longest, static_cast<double>(source.spacings[axis]) * source.sizes[axis]);
    const auto scaled = [&](size_t axis) { return static_cast<float>(source.spacings[axis] / longest * 2); };
    if (std::min({scaled(0), scaled(1), scaled(2)}) < 1e-12f)
      throw std::runtime_error("the volume's spacings differ too much to render");
    return {scaled(0), scaled(1), scaled(2)};
  }

  /// Clamped, so that slopes stay finite. NaN is clear.
  static std::vector<float> to_levels(std::vector<float> values, window shown) {
    for (float& value : values) {
      const double level = (value - shown.low) / (shown.high - shown.low);
      value = std::isnan(level) ? 0.0f : static_cast<float>(std::clamp(level, -8.0, 8.0));
    }
    return values;
  }

  marchkit::grid_shape grid_shape() const {
    const auto cells = [](int voxels) { return std::min((voxels - 1) / 2 + 1, 256); };
    return {bounds(), {cells(size_.x), cells(size_.y), cells(size_.z)}};
  }

  ivec3 size_;
  vec3 spacing_;
  marchkit::buffer<float, Executor> levels_;
  marchkit::occupancy_grid<Executor> grid_;
};

}  // namespace common
