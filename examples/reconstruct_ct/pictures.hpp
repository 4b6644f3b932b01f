// Grey pictures of volumes and radiographs on the host.
#pragma once

#include <algorithm>
#include <filesystem>
#include <marchkit/ray/volume.hpp>
#include <vector>

#include "examples/common/pixels.hpp"
#include "examples/io/image.hpp"

namespace scanner {

/// shade(x, y) is from 0 for black to 1 for white.
template <class Shade>
void write_grey(const std::filesystem::path& path, int width, int height, const Shade& shade) {
  std::vector<std::uint8_t> bytes;
  for (int y = 0; y < height; ++y) {
    for (int x = 0; x < width; ++x) bytes.insert(bytes.end(), 3, common::to_byte(shade(x, y)));
  }
  io::write_png(path, width, height, 3, bytes);
}

/// For each volume in turn, the middle slices across x, y and z, side by side and to scale. `white` is a
/// value.
inline void write_slices(const std::filesystem::path& path, const marchkit::volume_layout& layout,
                         const std::vector<std::vector<float>>& volumes, float white) {
  constexpr int tall = 384, gap = 6;
  const marchkit::vec3 corner = layout.bounds().hi;
  const auto pixels = [&](int axis) { return static_cast<int>(tall * corner[axis]) + gap; };
  const int starts[] = {0, pixels(1), pixels(1) + pixels(0), pixels(1) + 2 * pixels(0)};
  write_grey(path, starts[3] * static_cast<int>(volumes.size()) - gap, tall, [&](int x, int y) {
    const int within = x % starts[3], across = within < starts[1] ? 0 : (within < starts[2] ? 1 : 2);
    const float right = (static_cast<float>(within - starts[across]) + 0.5f) * 2 / tall -
                        corner[across == 0 ? 1 : 0],
                up = 1 - (static_cast<float>(y) + 0.5f) * 2 / tall;
    const marchkit::vec3 points[] = {{0, right, up}, {right, 0, up}, {right, -up, 0}};
    const marchkit::volume_view volume(layout, volumes[x / starts[3]]);
    return layout.bounds().contains(points[across]) ? volume.nearest(points[across]) / white : 0.2f;
  });
}

}  // namespace scanner
