#pragma once

#include <optional>
#include <string>

namespace scanner {

struct options {
  std::string volume, output = "reconstruction", device;
  int views = 180, iterations = 100;
  float seconds = 10, detail = 1.5f, distance = 4;
};

/// Returns an exit code if the program should end: after --help or a mistake, which it has printed.
std::optional<int> parse(int argc, char** argv, options& result);

}  // namespace scanner
