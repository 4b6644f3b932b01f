#pragma once

#include <optional>
#include <string>

#include "examples/common/view_options.hpp"

namespace cloud {

struct options {
  std::string volume, output = "cloud.png", device;
  common::view_options view{960, 540, 20, 3, 0, 1.15f};
  common::window_options window;
  std::optional<int> paths;
  int bounces = 1000, seed = 0;
  float density = 150, albedo = 0.995f, anisotropy = 0.7f, sun_azimuth = 95, sun_elevation = 35;
  bool furnace = false;
};

/// Returns an exit code if the program should end: after --help or a mistake, which it has printed.
std::optional<int> parse(int argc, char** argv, options& result);

}  // namespace cloud
