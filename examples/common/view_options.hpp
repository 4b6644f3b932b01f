#pragma once

#include <optional>

namespace common {

/// A picture's size, and where it is taken from. Angles are in degrees.
struct view_options {
  int width = 1920, height = 1080;
  float azimuth = 20, elevation = 15, roll = 0, zoom = 1;
};

/// The ends of the window of values, where the user gave them.
struct window_options {
  std::optional<double> low, high;
};

}  // namespace common
