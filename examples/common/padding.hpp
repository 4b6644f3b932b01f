// Scanners fill what lies outside their circle with a value that is no measurement, such as -3024.
#pragma once

#include <algorithm>
#include <cmath>
#include <cstdio>

#include "examples/common/window.hpp"

namespace common {

/// Whether the voxels with this value are the same in every slice across some axis.
inline bool fills_every_slice_alike(const io::volume& volume, float value) {
  std::size_t stride = 1;
  for (const std::size_t slices : volume.sizes) {
    bool alike = slices > 1;
    for (std::size_t i = 0; alike && i < volume.values.size(); ++i)
      alike = i / stride % slices == 0 || (volume.values[i] == value) == (volume.values[i - stride] == value);
    if (alike) return true;
    stride *= slices;
  }
  return false;
}

/// Gives padding the least of the other values, and says so. Padding is an extreme value far from the others,
/// which themselves vary. Either it is below air on the Hounsfield scale, or it frames every slice alike.
inline void remove_padding(io::volume& volume) {
  if (smallest_label(volume)) return;
  const window whole = whole_range(volume.values);
  for (const double extreme : {whole.low, whole.high}) {
    const auto value = static_cast<float>(extreme);
    window rest{HUGE_VAL, -HUGE_VAL};
    for (const float other : volume.values) {
      if (std::isfinite(other) && other != value)
        rest = {std::fmin(rest.low, other), std::fmax(rest.high, other)};
    }
    const double gap = std::fmax(rest.low - extreme, extreme - rest.high);
    if (!(rest.low < rest.high) || gap <= std::fmin(255.0, (rest.high - rest.low) / 16)) continue;
    const bool frames = volume.values[0] == value && fills_every_slice_alike(volume, value);
    if (!frames && !(extreme < -1024 && rest.low >= -2048)) continue;
    std::printf("padding: %g is taken as %g\n", extreme, rest.low);
    std::replace(volume.values.begin(), volume.values.end(), value, static_cast<float>(rest.low));
    return;
  }
}

}  // namespace common
