#include "examples/io/image.hpp"

#include <cerrno>
#include <fstream>
#include <system_error>

namespace io {

image detail::allocate_image(std::uint32_t width, std::uint32_t height, std::uint64_t most_pixels) {
  const std::uint64_t pixels = std::uint64_t{width} * height;
  const std::string size = std::to_string(width) + " x " + std::to_string(height) + " pixels";
  if (pixels > max_image_pixels)
    throw error("too large: " + size + " exceed the limit of " + std::to_string(max_image_pixels));
  if (pixels > most_pixels) throw error("truncated: the file is too short to hold " + size);
  return {static_cast<int>(width), static_cast<int>(height), std::vector<std::uint8_t>(pixels * 4)};
}

image parse_image(std::string_view bytes) {
  if (bytes.empty()) throw error("the file is empty");
  if (bytes.substr(0, 4) == "\x89PNG") return detail::parse_png(bytes);
  if (bytes.substr(0, 2) == "\xFF\xD8") return detail::parse_jpeg(bytes);
  throw error("neither PNG nor JPEG: it starts with " + detail::quote(bytes.substr(0, 16)));
}

image read_image(const std::filesystem::path& path) { return detail::parse_file(path, parse_image); }

void write_png(const std::filesystem::path& path, int width, int height, int channels,
               const std::vector<std::uint8_t>& pixels) {
  detail::within(path.string(), [&] {
    const std::string bytes = encode_png(width, height, channels, pixels);
    std::ofstream stream(path, std::ios::binary);
    if (stream && stream.write(bytes.data(), static_cast<std::streamsize>(bytes.size()))) stream.close();
    if (!stream) throw error("cannot write: " + std::generic_category().message(errno));
  });
}

}  // namespace io
