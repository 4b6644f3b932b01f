#include "examples/io/nrrd.hpp"

#include "tests/fuzz/target.hpp"

void fuzz(std::string_view bytes) {
  // Every data file of a detached header holds what follows the first "@".
  int files = 0;
  const io::volume volume = io::parse_nrrd(bytes, [&](const std::string&) {
    if (++files > 4) throw io::error("no such file");
    return std::string(bytes.substr(bytes.find('@') + 1));
  });
  std::size_t count = 1;
  for (const int size : volume.sizes) count *= static_cast<std::size_t>(size);
  require(count > 0 && volume.values.size() == count);
  for (const float spacing : volume.spacings) require(spacing > 0);
}
