#include "examples/io/image.hpp"

#include <cstdio>  // jpeglib.h needs FILE.
#include <cstdlib>

#include <jpeglib.h>

#include "tests/io/fixtures.hpp"

using namespace fixtures;
using pixels = std::vector<std::uint8_t>;

namespace {

enum png_colour { grey = 0, rgb = 2, palette = 3, grey_alpha = 4, rgb_alpha = 6 };

std::string chunk(const std::string& type, const std::string& content) {
  const std::string body = type + content;
  const auto checksum = crc32(0, reinterpret_cast<const Bytef*>(body.data()), static_cast<uInt>(body.size()));
  return words({content.size()}, 4, true) + body + words({checksum}, 4, true);
}

/// `rows` holds a filter byte before each row.
std::string png_file(std::uint64_t width, std::uint64_t height, int depth, png_colour colour,
                     const std::vector<int>& rows, const std::string& chunks = "", int interlace = 0) {
  return "\x89PNG\r\n\x1A\n" +
         chunk("IHDR", words({width, height}, 4, true) + bytes({depth, colour, 0, 0, interlace})) + chunks +
         chunk("IDAT", deflated(bytes(rows), false)) + chunk("IEND", "");
}

int ramp(int x, int y, int channel) { return 20 + 50 * channel + 3 * x + 2 * y; }

std::string jpeg_ramp(int channels, bool progressive) {
  jpeg_compress_struct jpeg{};
  jpeg_error_mgr errors{};
  jpeg.err = jpeg_std_error(&errors);
  jpeg_create_compress(&jpeg);
  std::string file(1 << 16, '\0');
  auto* buffer = reinterpret_cast<unsigned char*>(file.data());
  auto size = static_cast<unsigned long>(file.size());
  jpeg_mem_dest(&jpeg, &buffer, &size);
  jpeg.image_width = 21;
  jpeg.image_height = 10;
  jpeg.input_components = channels;
  jpeg.in_color_space = channels == 1 ? JCS_GRAYSCALE : channels == 3 ? JCS_RGB : JCS_CMYK;
  jpeg_set_defaults(&jpeg);
  jpeg_set_quality(&jpeg, 100, TRUE);
  if (progressive) jpeg_simple_progression(&jpeg);
  jpeg_start_compress(&jpeg, TRUE);
  for (int y = 0; y < 10; ++y) {
    pixels row;
    for (int i = 0; i < 21 * channels; ++i)
      row.push_back(static_cast<std::uint8_t>(ramp(i / channels, y, i % channels)));
    JSAMPROW start = row.data();
    jpeg_write_scanlines(&jpeg, &start, 1);
  }
  jpeg_finish_compress(&jpeg);
  jpeg_destroy_compress(&jpeg);
  return file.substr(0, size);
}

}  // namespace

TEST_CASE("png: every colour type becomes RGBA") {
  const auto rgba = [](const std::string& file) { return io::parse_image(file).rgba; };
  CHECK(rgba(png_file(1, 2, 8, grey, {0, 7, 0, 9})) == pixels{7, 7, 7, 255, 9, 9, 9, 255});
  CHECK(rgba(png_file(2, 1, 1, grey, {0, 0x80})) == pixels{255, 255, 255, 255, 0, 0, 0, 255});
  CHECK(rgba(png_file(1, 1, 8, grey_alpha, {0, 7, 9})) == pixels{7, 7, 7, 9});
  CHECK(rgba(png_file(1, 1, 8, rgb, {0, 1, 2, 3})) == pixels{1, 2, 3, 255});
  CHECK(rgba(png_file(1, 1, 8, rgb, {0, 1, 2, 3}, chunk("tRNS", words({1, 2, 3}, 2, true)))) ==
        pixels{1, 2, 3, 0});
  const std::string colours = chunk("PLTE", bytes({1, 2, 3, 4, 5, 6})) + chunk("tRNS", bytes({99}));
  CHECK(rgba(png_file(2, 1, 4, palette, {0, 0x10}, colours)) == pixels{4, 5, 6, 255, 1, 2, 3, 99});
  // Interlaced, the passes of a 2 x 2 image hold its first pixel, its second, and its lower row.
  CHECK(rgba(png_file(2, 2, 8, grey, {0, 1, 0, 2, 0, 3, 4}, "", 1)) ==
        pixels{1, 1, 1, 255, 2, 2, 2, 255, 3, 3, 3, 255, 4, 4, 4, 255});
  // 16 bits are divided by 257 and rounded, with no gamma curve.
  const std::string linear = chunk("gAMA", words({100000}, 4, true));
  CHECK(rgba(png_file(1, 1, 16, grey, {0, 0x40, 0x40}, linear)) == pixels{64, 64, 64, 255});
  CHECK(rgba(png_file(1, 1, 16, rgb_alpha, {0, 0, 255, 255, 0, 255, 255, 128, 128})) ==
        pixels{1, 254, 255, 128});
}

TEST_CASE("png: noise survives writing and reading, under any extension") {
  const scratch_folder folder;
  std::mt19937 random(1);
  for (const int channels : {3, 4}) {
    pixels written, expected;
    for (int i = 0; i < 301 * 7 * 4; ++i) {
      expected.push_back(i % 4 < channels ? static_cast<std::uint8_t>(random()) : std::uint8_t{255});
      if (i % 4 < channels) written.push_back(expected.back());
    }
    io::write_png(folder.path / "a.jpg", 301, 7, channels, written);
    const io::image image = io::read_image(folder.path / "a.jpg");
    CHECK(image.width == 301);
    CHECK(image.height == 7);
    CHECK(image.rgba == expected);
  }
  CHECK_REFUSED(io::write_png(folder.path / "gone" / "b.png", 1, 1, 3, {1, 2, 3}), "b.png: cannot write");
  CHECK_REFUSED(io::encode_png(2, 1, 3, {1, 2, 3}), "3 bytes are not 2 x 1 x 3");
  CHECK_REFUSED(io::encode_png(1, 1, 2, {1, 2}), "channels");
  CHECK_REFUSED(io::encode_png(-1, -1, 3, {1, 2, 3}), "not -1 x -1");
}

TEST_CASE("jpeg: grey and colour, baseline and progressive") {
  for (const int channels : {1, 3}) {
    for (const bool progressive : {false, true}) {
      const io::image image = io::parse_image(jpeg_ramp(channels, progressive));
      REQUIRE(image.width == 21);
      REQUIRE(image.height == 10);
      int i = 0, worst = 0;
      for (const int value : image.rgba) {
        const int expected = i % 4 == 3 ? 255 : ramp(i / 4 % 21, i / 4 / 21, i % 4 % channels);
        worst = std::max(worst, std::abs(value - expected));
        ++i;
      }
      CHECK(worst <= 2);
    }
  }
}

TEST_CASE("images: bad files name the cause") {
  const std::string png = png_file(1, 1, 8, rgb, {0, 1, 2, 3}), jpeg = jpeg_ramp(3, false);
  check_every_truncation_is_refused(png, io::parse_image);
  check_every_truncation_is_refused(jpeg, io::parse_image);
  CHECK_REFUSED(io::parse_image(replaced(png, "IHDR" + words({1}, 4, true), "IHDR" + words({2}, 4, true))),
                "CRC");
  CHECK_REFUSED(io::parse_image(png_file(900000, 900000, 8, rgb, {0})), "too large");
  CHECK_REFUSED(io::parse_image(png_file(9000, 9000, 8, rgb, {0})), "too short to hold 9000 x 9000");
  const auto jpeg_of_side = [&](std::uint64_t side) {
    return replaced(jpeg, words({10, 21}, 2, true), words({side, side}, 2, true));
  };
  CHECK_REFUSED(io::parse_image(jpeg_of_side(60000)), "too large");
  CHECK_REFUSED(io::parse_image(jpeg_of_side(9000)), "too short to hold 9000 x 9000");
  CHECK_REFUSED(io::parse_image(jpeg_of_side(100)), "premature end");
  CHECK_REFUSED(io::parse_image(jpeg_ramp(4, false)), "CMYK");
  const scratch_folder folder;
  CHECK_REFUSED(io::read_image(folder.write("a.png", "GIF89a")), "a.png: neither PNG nor JPEG");
}
