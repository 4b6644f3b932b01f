#pragma once

#include <cmath>
#include <cstdint>
#include <marchkit/core/vec3.hpp>
#include <vector>

namespace common {

/// Rounds [0, 1] to [0, 255], clamping.
inline std::uint8_t to_byte(float value) {
  return static_cast<std::uint8_t>(std::lround(255.0f * std::fmin(std::fmax(value, 0.0f), 1.0f)));
}

/// Three bytes for each colour.
inline std::vector<std::uint8_t> to_bytes(const std::vector<marchkit::vec3>& colors) {
  std::vector<std::uint8_t> bytes;
  bytes.reserve(3 * colors.size());
  for (const marchkit::vec3& color : colors) {
    for (int c = 0; c < 3; ++c) bytes.push_back(to_byte(color[c]));
  }
  return bytes;
}

}  // namespace common
