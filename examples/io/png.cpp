#include <png.h>

#include <csetjmp>
#include <cstddef>
#include <cstdio>
#include <cstring>

#include "examples/io/image.hpp"

namespace io {
namespace {

/// Uses libpng's full interface, because the simplified one takes 16-bit files for linear light.
class png_decoder {
 public:
  explicit png_decoder(std::string_view bytes) : rest_(bytes) {
    png_ = png_create_read_struct(PNG_LIBPNG_VER_STRING, this, on_error, [](png_structp, png_const_charp) {});
    info_ = png_create_info_struct(png_);
  }
  png_decoder(const png_decoder&) = delete;
  png_decoder& operator=(const png_decoder&) = delete;
  ~png_decoder() { png_destroy_read_struct(&png_, &info_, nullptr); }

  image decode() {
    if (!info_) throw error("cannot start libpng");
    const std::uint64_t most_bits = rest_.size() * detail::max_deflate_ratio * 8;
    guarded([&] {
      png_set_read_fn(png_, this, on_read);
      png_read_info(png_, info_);
    });
    const auto bits_per_pixel = std::uint64_t{png_get_bit_depth(png_, info_)} * png_get_channels(png_, info_);
    image result = detail::allocate_image(png_get_image_width(png_, info_), png_get_image_height(png_, info_),
                                          most_bits / bits_per_pixel);
    guarded([&] { read_rgba(result); });
    return result;
  }

 private:
  /// libpng fails by longjmp, which skips destructors, so `calls` must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(png_jmpbuf(png_))) throw error(std::string("bad PNG: ") + message_);
    calls();
  }

  void read_rgba(image& result) {
    png_set_expand(png_);
    png_set_scale_16(png_);
    png_set_gray_to_rgb(png_);
    png_set_add_alpha(png_, 0xFF, PNG_FILLER_AFTER);
    const int passes = png_set_interlace_handling(png_);
    png_read_update_info(png_, info_);
    const std::size_t row_size = static_cast<std::size_t>(result.width) * 4;
    if (png_get_rowbytes(png_, info_) != row_size) png_error(png_, "cannot be converted to 8-bit RGBA");
    for (int pass = 0; pass < passes; ++pass) {
      for (std::size_t row = 0; row < result.rgba.size(); row += row_size)
        png_read_row(png_, &result.rgba[row], nullptr);
    }
    png_read_end(png_, nullptr);
  }

  static void on_error(png_structp png, png_const_charp message) {
    auto* self = static_cast<png_decoder*>(png_get_error_ptr(png));
    std::snprintf(self->message_, sizeof self->message_, "%s", message);
    png_longjmp(png, 1);
  }

  static void on_read(png_structp png, png_bytep out, std::size_t count) {
    std::string_view& rest = static_cast<png_decoder*>(png_get_io_ptr(png))->rest_;
    if (count > rest.size()) png_error(png, "the file is truncated");
    std::memcpy(out, rest.data(), count);
    rest.remove_prefix(count);
  }

  std::string_view rest_;
  png_structp png_ = nullptr;
  png_infop info_ = nullptr;
  char message_[200] = "";
};

}  // namespace

image detail::parse_png(std::string_view bytes) { return png_decoder(bytes).decode(); }

std::string encode_png(int width, int height, int channels, const std::vector<std::uint8_t>& pixels) {
  if (channels != 3 && channels != 4) throw error("channels must be 3 or 4, not " + std::to_string(channels));
  const std::string size = std::to_string(width) + " x " + std::to_string(height);
  const auto count = static_cast<std::uint64_t>(std::int64_t{width} * height);
  if (width <= 0 || height <= 0 || count > max_image_pixels) {
    throw error("an image has 1 to " + std::to_string(max_image_pixels) + " pixels, not " + size);
  }
  if (pixels.size() != count * static_cast<std::uint64_t>(channels)) {
    throw error(std::to_string(pixels.size()) + " bytes are not " + size + " x " + std::to_string(channels));
  }
  png_image png{};
  png.version = PNG_IMAGE_VERSION;
  png.width = static_cast<png_uint_32>(width);
  png.height = static_cast<png_uint_32>(height);
  png.format = channels == 3 ? PNG_FORMAT_RGB : PNG_FORMAT_RGBA;
  // A filter byte per row, then room for incompressible data and the chunks around it.
  const std::size_t filtered = pixels.size() + png.height;
  png_alloc_size_t written = filtered + filtered / 4 + 1024;
  std::string bytes(written, '\0');
  if (!png_image_write_to_memory(&png, bytes.data(), &written, 0, pixels.data(), 0, nullptr)) {
    throw error(std::string("cannot encode a PNG: ") + png.message);
  }
  bytes.resize(written);
  return bytes;
}

}  // namespace io
