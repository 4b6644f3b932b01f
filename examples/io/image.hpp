// Reads PNG and JPEG images, and writes PNG.
#pragma once

#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <vector>

#include "examples/io/file.hpp"

namespace io {

struct image {
  int width = 0;
  int height = 0;
  /// [height, width, 4], top row first. Alpha is not premultiplied, and is 255 where the file has none.
  std::vector<std::uint8_t> rgba;
};

inline constexpr std::uint64_t max_image_pixels = std::uint64_t{1} << 28;

/// Reads any PNG (16 bits are rounded to 8), or a grey or colour JPEG, told apart by content. Gamma, colour
/// profiles and EXIF orientation are not applied, since camera poses refer to the pixels as stored.
/// A header that claims more than max_image_pixels, or than the file can hold, is refused before allocating.
image read_image(const std::filesystem::path& path);

/// read_image for bytes in memory.
image parse_image(std::string_view bytes);

/// Writes `pixels`, which are [height, width, channels] with the top row first. Channels: 3 (RGB) or 4
/// (RGBA).
void write_png(const std::filesystem::path& path, int width, int height, int channels,
               const std::vector<std::uint8_t>& pixels);

/// The bytes that write_png writes.
std::string encode_png(int width, int height, int channels, const std::vector<std::uint8_t>& pixels);

namespace detail {

image parse_png(std::string_view bytes);
image parse_jpeg(std::string_view bytes);

/// A blank image of the size that a header claims. Throws if the file can hold only `most_pixels`.
image allocate_image(std::uint32_t width, std::uint32_t height, std::uint64_t most_pixels);

}  // namespace detail
}  // namespace io
