#pragma once

#include "../../../ray/range_grid.hpp"
#include "../../../ray/volume.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

/// What a kernel gets for a volume that it reads, so that const and mutable views share their kernels.
template <class T, int Channels>
using readable_volume = volume_view<const plain<T>, Channels>;

template <class Executor, class T, int Channels>
void check_volume(arguments<Executor>& check, const volume_view<T, Channels>& volume,
                  const char* name = "volume.voxels") {
  if (!check.also(validate(volume.layout())).result().ok()) return;
  constexpr int64_t longest_stride = 0x7fffffff / sizeof(T);
  const int64_t stride = volume.voxels().row_stride();
  check.at_least(name, volume.voxels(), volume.layout().rows())
      .require(stride <= longest_stride && stride >= -longest_stride, name, "has rows 2 GiB or more apart");
}

/// For a volume whose voxels are walked as cells.
template <class Executor, class T, int Channels>
void check_walked_volume(arguments<Executor>& check, const volume_view<T, Channels>& volume) {
  check_volume(check, volume);
  const ivec3 n = volume.layout().size();
  const int longest = greater(greater(n.x, n.y), n.z);
  if (longest > limits::resolution)
    check.also(over_limit("volume.size", "is too large for rays to walk", limits::resolution, longest));
}

template <class Executor>
void check_range_grid(arguments<Executor>& check, const range_grid_view& ranges) {
  if (!check.also(validate(ranges.shape)).result().ok()) return;
  check
      .require(grid_geometry(ranges.shape).is_plain(), "ranges.shape",
               "must have one level and no contraction")
      .exactly("ranges.cells", ranges.cells, ranges.shape.cells());
}

}  // namespace marchkit::detail
