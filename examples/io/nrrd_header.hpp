// The text header of a NRRD file. Internal to nrrd.cpp.
#pragma once

#include <array>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "examples/io/nrrd_orientation.hpp"
#include "examples/io/scalar.hpp"

namespace io::detail {

enum class nrrd_encoding { raw, gzip, text };

struct nrrd_header {
  std::array<int, 3> sizes{};
  std::array<float, 3> spacings{1, 1, 1};
  orientation turn;
  scalar_type type;
  nrrd_encoding encoding = nrrd_encoding::raw;
  std::int64_t line_skip = 0;
  std::int64_t byte_skip = 0;           ///< -1: the voxels are the last bytes of the data.
  std::vector<std::string> data_files;  ///< Each holds an equal share. Empty if the data is attached.
  std::vector<std::string> warnings;
};

/// Parses the header, and removes it from the front of `bytes`.
nrrd_header take_nrrd_header(std::string_view& bytes);

}  // namespace io::detail
