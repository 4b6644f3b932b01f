// Opens the volume that an example was given, chooses what to show of it, and places it in space.
#pragma once

#include <algorithm>
#include <cstdio>
#include <marchkit/ray/volume.hpp>
#include <stdexcept>
#include <string>

#include "examples/common/padding.hpp"
#include "examples/common/view_options.hpp"

namespace common {

/// Reads the file, or calls built_in() if `path` is empty.
template <class BuiltIn>
io::volume load_volume(const std::string& path, const BuiltIn& built_in) {
  io::volume volume = path.empty() ? built_in() : io::read_nrrd(path);
  for (const std::string& warning : volume.warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
  std::printf("volume: %s, %d x %d x %d\n", path.empty() ? "the built-in scene" : path.c_str(),
              volume.sizes[0], volume.sizes[1], volume.sizes[2]);
  return volume;
}

enum class background { hidden, shown };

/// What the user gave, and the rest from the volume's values. Without --low, its padding is removed first.
inline window choose_window(io::volume& volume, const window_options& given, background faint_values) {
  if (!given.low) remove_padding(volume);
  window found = find_window(volume);
  if (faint_values == background::shown) found.low = whole_range(volume.values).low;
  const window shown{given.low.value_or(found.low), given.high.value_or(found.high)};
  std::printf("window: --low %g --high %g\n", shown.low, shown.high);
  if (!(shown.low < shown.high)) throw std::runtime_error("--low must be below --high");
  return shown;
}

/// Centred on the origin, with a longest side of 2. As in the file, x is fastest.
inline marchkit::volume_layout layout_of(const io::volume& source) {
  const auto side = [&](size_t axis) {
    return static_cast<double>(source.spacings[axis]) * source.sizes[axis];
  };
  const auto half = [&](size_t axis) {
    return static_cast<float>(side(axis) / std::max({side(0), side(1), side(2)}));
  };
  if (std::min({half(0), half(1), half(2)}) < 1e-12f)
    throw std::runtime_error("the volume's spacings differ too much");
  const marchkit::vec3 corner{half(0), half(1), half(2)};
  const auto [x, y, z] = source.sizes;
  return {{-corner, corner}, {x, y, z}, {1, x, x * y}};
}

}  // namespace common
