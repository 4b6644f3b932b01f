#pragma once

#include <optional>
#include <string>

#include "examples/common/view_options.hpp"

namespace viewer {

struct options {
  std::string volume, output = "volume.png", device, mode = "shaded";
  common::view_options view;
  common::window_options window;
  float opacity = 1, background = 0.06f, step = 0.4f;
  int capacity = 1 << 23;
  bool fused = false, no_skipping = false;
};

/// Returns an exit code if the program should end: after --help or a mistake, which it has printed.
std::optional<int> parse(int argc, char** argv, options& result);

}  // namespace viewer
