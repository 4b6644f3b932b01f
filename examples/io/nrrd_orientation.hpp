// Turns a NRRD file's axes to one frame, so that a scan looks the same however it was saved. Internal to
// nrrd.cpp.
#pragma once

#include <array>
#include <string>
#include <string_view>
#include <vector>

#include "examples/io/nrrd.hpp"

namespace io::detail {

using direction = std::array<double, 3>;

/// For each of x, y and z: the file's axis that runs along it, and whether it runs backwards.
struct orientation {
  std::array<std::size_t, 3> source{0, 1, 2};
  std::array<bool, 3> reversed{};
};

/// From the directions of the file's axes, none of which is zero, in the named space, which may be empty.
orientation find_orientation(std::array<direction, 3> axes, std::string_view space,
                             std::vector<std::string>& warnings);

void reorient(volume& stored, const orientation& turn);

}  // namespace io::detail
