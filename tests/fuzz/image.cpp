#include "examples/io/image.hpp"

#include "tests/fuzz/target.hpp"

void fuzz(std::string_view bytes) {
  const io::image image = io::parse_image(bytes);
  require(image.width > 0 && image.height > 0);
  require(image.rgba.size() == std::size_t{4} * image.width * image.height);
}
