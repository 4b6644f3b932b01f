#pragma once

#include <optional>
#include <string>

namespace viewer {

struct options {
  std::string volume, output = "volume.png", device;
  int width = 1920, height = 1080;
  float azimuth = 20, elevation = 15, roll = 0, zoom = 1;
  std::optional<double> low, high;
  float opacity = 1, background = 0.06f, step = 0.4f;
  int capacity = 1 << 23;
  bool fused = false, no_skipping = false;
};

/// Returns an exit code if the program should end: after --help or a mistake, which it has printed.
std::optional<int> parse(int argc, char** argv, options& result);

}  // namespace viewer
