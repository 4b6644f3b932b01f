// Writes the tutorial's pictures as PNG files. They are not compressed, so no library is needed.
#pragma once

#include <cmath>
#include <fstream>
#include <marchkit/core/vec3.hpp>
#include <stdexcept>
#include <string>
#include <vector>

/// Pixels row by row from the top left, with channels from 0 to 1.
using picture = std::vector<marchkit::vec3>;

/// Writes pictures of one size side by side, up to 21,844 pixels across in all.
inline void write_png(const std::string& path, int width, int height, const std::vector<picture>& panels) {
  const auto big_endian = [](size_t n) {
    return std::string{char(n >> 24), char(n >> 16), char(n >> 8), char(n)};
  };
  const auto chunk = [&](const std::string& name, const std::string& data) {
    unsigned crc = ~0u;
    for (const char byte : name + data) {
      crc ^= static_cast<unsigned char>(byte);
      for (int bit = 0; bit < 8; ++bit) crc = (crc >> 1) ^ ((crc & 1) * 0xedb88320u);
    }
    return big_endian(data.size()) + name + data + big_endian(~crc);
  };

  std::string zlib = "\x78\x01";  // Then a stored block for each row, and the rows' Adler checksum.
  unsigned low = 1, high = 0;
  for (int y = 0; y < height; ++y) {
    std::string row(1, '\0');
    for (const picture& panel : panels) {
      for (int i = 0; i < 3 * width; ++i) {
        const float value = panel.at(size_t(y) * width + i / 3)[i % 3];
        row += char(std::lround(255 * std::fmin(std::fmax(value, 0.0f), 1.0f)));
      }
    }
    for (const char byte : row) {
      low = (low + static_cast<unsigned char>(byte)) % 65521;
      high = (high + low) % 65521;
    }
    const size_t n = row.size();
    zlib += std::string{char(y == height - 1), char(n), char(n >> 8), char(~n), char(~n >> 8)} + row;
  }

  const std::string rgb8{8, 2, 0, 0, 0};
  std::ofstream file(path, std::ios::binary);
  file << "\x89PNG\r\n\x1a\n"
       << chunk("IHDR", big_endian(width * panels.size()) + big_endian(height) + rgb8)
       << chunk("IDAT", zlib + big_endian(high << 16 | low)) << chunk("IEND", "");
  if (!file.flush()) throw std::runtime_error("cannot write " + path);
}
