#pragma once

// Volumes in an executor's memory, in the orders that files and libraries store them.

#include <marchkit/ray/volume.hpp>

#include "tests/oracle/volume.hpp"
#include "tests/suite/march/march_harness.hpp"
#include "tests/support/packed_rays.hpp"

namespace testing::marching {

/// Whole numbers, which every type of voxel holds exactly.
inline oracle::volume random_volume(dice& draw, mk::ivec3 size, int channels = 1, int low = 0,
                                    int high = 100) {
  oracle::volume result{uneven_box, size, channels};
  for (int i = 0; i < result.cells() * channels; ++i)
    result.values.push_back(low + draw.below(high - low + 1));
  return result;
}

enum class voxel_order { z_fastest, x_fastest_with_y_reversed };

template <class T, class Executor>
class uploaded_volume {
 public:
  uploaded_volume(const backend<Executor>& on, const oracle::volume& host,
                  voxel_order order = voxel_order::z_fastest)
      : voxels(on.executor), host_(host), order_(order) {
    std::vector<T> stored(host.values.size());
    for (size_t i = 0; i < stored.size(); ++i) {
      if constexpr (std::is_integral_v<T>) {
        stored[place(i)] = static_cast<T>(host.values[i]);
      } else {
        stored[place(i)] = mk::from_float<T>(static_cast<float>(host.values[i]));
      }
    }
    voxels.assign(stored);
  }

  mk::volume_layout layout() const {
    const mk::ivec3 n = host_.size;
    if (order_ == voxel_order::z_fastest) return {host_.bounds, n};
    return {host_.bounds, n, {1, -n.x, n.x * n.y}};
  }
  template <int Channels = mk::dynamic_channels>
  mk::volume_view<T, Channels> view() {
    return {layout(), mk::interleaved<Channels>(voxels, host_.channels)};
  }

  /// In the oracle's order.
  reals values() const {
    const reals stored = download(voxels);
    reals result(stored.size());
    for (size_t i = 0; i < result.size(); ++i) result[i] = stored[place(i)];
    return result;
  }

  mk::buffer<T, Executor> voxels;

 private:
  size_t place(size_t i) const {
    if (order_ == voxel_order::z_fastest) return i;
    const size_t nx = host_.size.x, ny = host_.size.y, nz = host_.size.z, channels = host_.channels,
                 cell = i / channels;
    return ((cell % nz * ny + ny - 1 - cell / nz % ny) * nx + cell / nz / ny) * channels + i % channels;
  }

  oracle::volume host_;
  voxel_order order_;
};

}  // namespace testing::marching
