// Reads three-dimensional scalar NRRD volumes: .nrrd, or .nhdr with its data in other files.
#pragma once

#include <array>
#include <cstdint>
#include <filesystem>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "examples/io/file.hpp"

namespace io {

/// Where the file names its space, x runs to the patient's left, y to the back and z to the head.
struct volume {
  std::array<int, 3> sizes{};  ///< Voxels along x, y and z.
  /// Positive distances between voxel centres; 1 where the file gives none.
  std::array<float, 3> spacings{1, 1, 1};
  /// Voxel (x, y, z) is values[x + sizes[0] * (y + sizes[1] * z)]. NaN and infinity are kept.
  std::vector<float> values;
  std::vector<std::string>
      warnings;  ///< For the user: unknown fields, oblique axes, and data past the last voxel.
};

inline constexpr std::uint64_t default_max_voxels = 0x7FFFFFFF;

/// Reads every integer and floating type, in either byte order, encoded as raw, gzip or text.
/// A header that claims more than `max_voxels`, or than its data can hold, is refused before allocating.
volume read_nrrd(const std::filesystem::path& path, std::uint64_t max_voxels = default_max_voxels);

/// Gives the bytes of a data file that a detached header names.
using data_file_reader = std::function<std::string(const std::string& name)>;

/// read_nrrd for bytes in memory.
volume parse_nrrd(std::string_view bytes, const data_file_reader& read_data_file = {},
                  std::uint64_t max_voxels = default_max_voxels);

}  // namespace io
