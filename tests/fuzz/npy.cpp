#include "examples/io/npy.hpp"

#include "tests/fuzz/target.hpp"

void fuzz(std::string_view bytes) {
  const io::npy_array array = io::parse_npy(bytes);
  std::uint64_t count = 1;
  for (const std::int64_t extent : array.shape) count *= static_cast<std::uint64_t>(extent);
  require(array.as<float>().size() == count);
  require(array.as<std::int64_t>().size() == count);
  require(array.as<std::uint8_t>().size() == count);
}
