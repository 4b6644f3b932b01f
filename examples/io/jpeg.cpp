#include <csetjmp>
#include <cstddef>
#include <cstdio>  // jpeglib.h needs FILE.

#include <jpeglib.h>

#include <jerror.h>

#include "examples/io/image.hpp"

namespace io {
namespace {

class jpeg_decoder {
 public:
  jpeg_decoder() {
    jpeg_.err = jpeg_std_error(&errors_);
    jpeg_.client_data = this;
    errors_.error_exit = on_error;
    errors_.emit_message = on_message;
  }
  jpeg_decoder(const jpeg_decoder&) = delete;
  jpeg_decoder& operator=(const jpeg_decoder&) = delete;
  ~jpeg_decoder() { jpeg_destroy_decompress(&jpeg_); }

  image decode(std::string_view bytes) {
    guarded([&] {
      jpeg_create_decompress(&jpeg_);
      jpeg_mem_src(&jpeg_, reinterpret_cast<const unsigned char*>(bytes.data()),
                   static_cast<unsigned long>(bytes.size()));
      jpeg_read_header(&jpeg_, TRUE);
    });
    if (jpeg_.num_components == 4) throw error("CMYK JPEG is unsupported: save it as RGB");
    // Huffman coding spends at least a bit on each 8 x 8 block; the 4 allows for subsampling.
    const std::uint64_t most_pixels = std::uint64_t{bytes.size()} * 8 * 64 * 4;
    image result = detail::allocate_image(jpeg_.image_width, jpeg_.image_height, most_pixels);
    guarded([&] { read_rgba(result); });
    return result;
  }

 private:
  /// libjpeg fails by longjmp, which skips destructors, so `calls` must own nothing.
  template <class Calls>
  void guarded(const Calls& calls) {
    if (setjmp(jump_)) throw error(std::string("bad JPEG: ") + message_);
    calls();
  }

  void read_rgba(image& result) {
    jpeg_.out_color_space = JCS_RGB;
    jpeg_start_decompress(&jpeg_);
    const auto width = static_cast<std::size_t>(result.width);
    while (jpeg_.output_scanline < jpeg_.output_height) {
      JSAMPROW row = &result.rgba[jpeg_.output_scanline * width * 4];
      jpeg_read_scanlines(&jpeg_, &row, 1);
      for (std::size_t x = width; x-- > 0;) {  // Widens RGB in place, from the end.
        row[4 * x + 3] = 255;
        for (std::size_t c = 3; c-- > 0;) row[4 * x + c] = row[3 * x + c];
      }
    }
    jpeg_finish_decompress(&jpeg_);
  }

  static void on_error(j_common_ptr jpeg) {
    auto* self = static_cast<jpeg_decoder*>(jpeg->client_data);
    jpeg->err->format_message(jpeg, self->message_);
    std::longjmp(self->jump_, 1);
  }

  /// When pixels are lost, libjpeg only warns and paints them grey. Its other warnings are harmless.
  static void on_message(j_common_ptr jpeg, int /*level*/) {
    const int code = jpeg->err->msg_code;
    if (code == JWRN_JPEG_EOF || code == JWRN_HIT_MARKER || code == JWRN_HUFF_BAD_CODE ||
        code == JWRN_MUST_RESYNC)
      on_error(jpeg);
  }

  jpeg_decompress_struct jpeg_{};
  jpeg_error_mgr errors_{};
  std::jmp_buf jump_{};
  char message_[JMSG_LENGTH_MAX] = "";
};

}  // namespace

image detail::parse_jpeg(std::string_view bytes) { return jpeg_decoder().decode(bytes); }

}  // namespace io
