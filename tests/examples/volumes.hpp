// Volumes to give the examples, and comparisons of their pictures.
#pragma once

#include <algorithm>
#include <functional>

#include "examples/io/image.hpp"
#include "tests/examples/program.hpp"

inline std::string header(const std::string& type, const std::string& sizes, const std::string& encoding) {
  return "NRRD0004\ntype: " + type + "\ndimension: 3\nsizes: " + sizes + "\nencoding: " + encoding + "\n";
}

/// A file of side^3 voxels, each of which is value(x, y, z).
inline std::string cube_of(int side, const std::function<int(int, int, int)>& value,
                           const std::string& fields = "") {
  const std::string n = std::to_string(side);
  std::string text = header("int", n + " " + n + " " + n, "ascii") + fields + "\n";
  for (int i = 0; i < side * side * side; ++i)
    text += std::to_string(value(i % side, i / side % side, i / side / side)) + " ";
  return text;
}

inline int difference(const program& app, const std::string& first, const std::string& second) {
  const io::image a = io::read_image(app.file(first)), b = io::read_image(app.file(second));
  REQUIRE(a.rgba.size() == b.rgba.size());
  int largest = 0;
  for (size_t i = 0; i < a.rgba.size(); ++i) largest = std::max(largest, std::abs(a.rgba[i] - b.rgba[i]));
  return largest;
}
