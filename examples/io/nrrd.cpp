#include "examples/io/nrrd.hpp"

#include <algorithm>
#include <cstddef>
#include <utility>

#define ZLIB_CONST
#include <zlib.h>

#include "examples/io/nrrd_header.hpp"
#include "examples/io/nrrd_text.hpp"

namespace io {
namespace {

using detail::nrrd_encoding;
using detail::nrrd_header;

/// Decompresses a piece at a time, so that memory is touched only for data that is really there.
class gzip_stream {
 public:
  static constexpr std::size_t piece_size = 1 << 16;

  explicit gzip_stream(std::string_view compressed) : input_(compressed), piece_(piece_size, '\0') {
    constexpr int gzip_or_zlib = MAX_WBITS + 32;
    if (inflateInit2(&stream_, gzip_or_zlib) != Z_OK) throw error("cannot start zlib");
  }
  gzip_stream(const gzip_stream&) = delete;
  gzip_stream& operator=(const gzip_stream&) = delete;
  ~gzip_stream() { inflateEnd(&stream_); }

  /// The next min(count, piece_size) bytes, or fewer at the end. Valid until the next call.
  std::string_view read(std::uint64_t count) {
    const auto wanted = static_cast<uInt>(std::min<std::uint64_t>(count, piece_size));
    stream_.next_out = reinterpret_cast<Bytef*>(piece_.data());
    stream_.avail_out = wanted;
    while (stream_.avail_out > 0 && !ended_) {
      const auto offered = static_cast<uInt>(std::min(input_.size(), piece_size));
      stream_.next_in = reinterpret_cast<const Bytef*>(input_.data());
      stream_.avail_in = offered;
      const int result = inflate(&stream_, Z_NO_FLUSH);
      input_.remove_prefix(offered - stream_.avail_in);
      if (result == Z_STREAM_END) {
        ended_ = input_.substr(0, 2) != "\x1F\x8B";  // Parallel compressors write several members.
        inflateReset(&stream_);
      } else if (result == Z_BUF_ERROR) {
        throw error("truncated: the gzip data ends early");
      } else if (result != Z_OK) {
        throw error(std::string("corrupt gzip data: ") + (stream_.msg ? stream_.msg : zError(result)));
      }
    }
    return {piece_.data(), wanted - stream_.avail_out};
  }

  /// Discards up to `count` bytes, and returns how many there were.
  std::uint64_t skip(std::uint64_t count = UINT64_MAX) {
    std::uint64_t done = 0;
    while (done < count && !ended_) done += read(count - done).size();
    return done;
  }

 private:
  z_stream stream_{};
  std::string_view input_;
  std::string piece_;
  bool ended_ = false;
};

[[noreturn]] void fail_truncated(std::uint64_t needed, const std::string& unit, const std::string& found) {
  throw error("truncated: the header calls for " + std::to_string(needed) + " " + unit + ", but there are " +
              found);
}

void append_binary(std::string_view data, detail::scalar_type type, std::vector<float>& values) {
  const std::size_t start = values.size();
  values.resize(start + data.size() / type.bytes);
  detail::decode<float>(data, type, values.data() + start);
}

// Each of these three appends `count` voxels, and returns how many bytes of data follow them.

std::uint64_t append_raw(std::string_view data, const nrrd_header& header, std::size_t count,
                         std::vector<float>& values) {
  const std::uint64_t size = count * header.type.bytes;
  const std::uint64_t end = size + static_cast<std::uint64_t>(std::max<std::int64_t>(header.byte_skip, 0));
  if (end > data.size()) fail_truncated(end, "bytes of data", std::to_string(data.size()));
  const std::uint64_t start = (header.byte_skip < 0 ? data.size() : end) - size;
  append_binary(data.substr(start, size), header.type, values);
  return data.size() - start - size;
}

std::uint64_t append_gzip(std::string_view data, const nrrd_header& header, std::size_t count,
                          std::vector<float>& values) {
  const std::uint64_t size = count * header.type.bytes;
  if (size / detail::max_deflate_ratio > data.size()) {
    fail_truncated(size, "bytes of data", "only " + std::to_string(data.size()) + " compressed bytes");
  }
  // The byte skip counts decompressed bytes.
  const std::uint64_t start = header.byte_skip < 0 ? std::max(gzip_stream(data).skip(), size) - size
                                                   : static_cast<std::uint64_t>(header.byte_skip);
  if (values.empty()) values.reserve(count);
  gzip_stream stream(data);
  for (std::uint64_t done = stream.skip(start); done < start + size;) {
    const std::string_view piece = stream.read(start + size - done);
    if (piece.empty()) fail_truncated(start + size, "bytes of data", std::to_string(done));
    append_binary(piece, header.type, values);
    done += piece.size();
  }
  return stream.skip();  // Reaching the end also verifies the checksum.
}

std::uint64_t append_text(std::string_view data, const nrrd_header& header, std::size_t count,
                          std::vector<float>& values) {
  data.remove_prefix(std::min<std::uint64_t>(static_cast<std::uint64_t>(header.byte_skip), data.size()));
  data = detail::without_byte_order_mark(data);
  for (std::size_t i = 0; i < count; ++i) {
    const std::string_view word = detail::take_word(data);
    if (word.empty()) fail_truncated(count, "values", std::to_string(i));
    values.push_back(static_cast<float>(detail::parse_number(word)));
  }
  return detail::trim(data).size();
}

/// Appends the `count` voxels of one file's data.
void append_voxels(std::string_view data, const nrrd_header& header, std::size_t count, volume& result) {
  for (std::int64_t line = 0; line < header.line_skip; ++line) {
    if (data.empty())
      fail_truncated(static_cast<std::uint64_t>(header.line_skip), "lines to skip", std::to_string(line));
    detail::take_line(data);
  }
  const auto append = header.encoding == nrrd_encoding::raw    ? append_raw
                      : header.encoding == nrrd_encoding::gzip ? append_gzip
                                                               : append_text;
  if (const std::uint64_t extra = append(data, header, count, result.values); extra > 0) {
    result.warnings.push_back("ignored " + std::to_string(extra) +
                              " bytes after the last voxel: check 'sizes' and 'type'");
  }
}

std::size_t count_voxels(const std::array<int, 3>& sizes, std::uint64_t max_voxels) {
  max_voxels = std::min<std::uint64_t>(max_voxels, SIZE_MAX / 16);  // Keeps byte counts from overflowing.
  const auto slice = static_cast<std::uint64_t>(sizes[0]) * static_cast<std::uint64_t>(sizes[1]);
  if (slice > max_voxels / static_cast<std::uint64_t>(sizes[2])) {
    throw error("too large: " + std::to_string(sizes[0]) + " x " + std::to_string(sizes[1]) + " x " +
                std::to_string(sizes[2]) + " voxels exceed the limit of " + std::to_string(max_voxels));
  }
  return slice * static_cast<std::size_t>(sizes[2]);
}

/// In the file's own order.
volume read_voxels(const nrrd_header& header, std::string_view bytes, const data_file_reader& read_data_file,
                   std::uint64_t max_voxels) {
  const std::size_t count = count_voxels(header.sizes, max_voxels), files = header.data_files.size();
  volume result{header.sizes, header.spacings, {}, header.warnings};
  if (files == 0) {
    if (bytes.empty()) throw error("truncated: no data follows the header, and it has no 'data file' field");
    append_voxels(bytes, header, count, result);
    return result;
  }
  if (!read_data_file) throw error("the header is detached, and its data files were not given");
  if (count % files != 0) {
    throw error(std::to_string(count) + " voxels do not divide among " + std::to_string(files) +
                " data files");
  }
  for (const std::string& name : header.data_files) {
    detail::within("data file " + name, [&] {
      append_voxels(read_data_file(detail::with_forward_slashes(name)), header, count / files, result);
    });
  }
  return result;
}

}  // namespace

volume parse_nrrd(std::string_view bytes, const data_file_reader& read_data_file, std::uint64_t max_voxels) {
  const nrrd_header header = detail::take_nrrd_header(bytes);
  volume result = read_voxels(header, bytes, read_data_file, max_voxels);
  detail::reorient(result, header.turn);
  return result;
}

volume read_nrrd(const std::filesystem::path& path, std::uint64_t max_voxels) {
  const auto beside_header = [&](const std::string& name) {
    return detail::read_bytes(path.parent_path() / name);
  };
  volume result = detail::parse_file(
      path, [&](std::string_view bytes) { return parse_nrrd(bytes, beside_header, max_voxels); });
  for (std::string& warning : result.warnings) warning.insert(0, path.string() + ": ");
  return result;
}

}  // namespace io
