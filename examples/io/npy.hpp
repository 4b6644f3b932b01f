// Reads NumPy's .npy files, versions 1 to 3. Header-only; it needs only the standard library.
#pragma once

#include <charconv>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <string>
#include <string_view>
#include <utility>
#include <vector>

#include "examples/io/file.hpp"
#include "examples/io/scalar.hpp"

namespace io {

/// An array in C order (last axis fastest), whichever order the file had.
struct npy_array {
  std::vector<std::int64_t> shape;  ///< Empty for a 0-d array, which has one element.
  char kind = 'u';                  ///< NumPy's letter: 'b' bool, 'i' signed, 'u' unsigned, 'f' floating.
  detail::scalar_type type;
  std::string bytes;
  std::string name = "array";  ///< The file, for messages.

  std::size_t size() const { return bytes.size() / type.bytes; }

  /// The elements as any arithmetic T. Throws if T is an integer type that cannot hold one exactly.
  template <class T>
  std::vector<T> as() const {
    std::vector<T> values(size());
    detail::within(name, [&] { detail::decode<T>(bytes, type, values.begin()); });
    return values;
  }
};

namespace detail {

/// Reads the tokens of the Python dictionary that a header holds.
struct npy_tokens {
  std::string_view rest;

  bool accept(std::string_view token) {
    rest = trim(rest);
    return consume(rest, token);
  }
  [[noreturn]] void fail(const std::string& wanted) const {
    throw error("bad .npy header: expected " + wanted + " at " + quote(rest));
  }
  void expect(std::string_view token) {
    if (!accept(token)) fail(quote(token));
  }
  std::string_view text() {
    accept("u");  // Python 2
    const char mark = accept("\"") ? '"' : '\'';
    if (mark == '\'') expect("'");
    const std::size_t end = rest.find(mark);
    if (end == std::string_view::npos) fail("a closing quote");
    const std::string_view result = rest.substr(0, end);
    rest.remove_prefix(end + 1);
    return result;
  }
  /// Calls item() for each element of a comma-separated list that ends with `close`.
  template <class Item>
  void list(std::string_view close, const Item& item) {
    while (!accept(close)) {
      item();
      if (!accept(",")) return expect(close);
    }
  }
  std::int64_t extent() {
    std::int64_t value = 0;
    const auto [end, code] = std::from_chars(rest.data(), rest.data() + rest.size(), value);
    if (code != std::errc{} || value < 0) fail("a size from 0 to 2^63 - 1");
    rest.remove_prefix(static_cast<std::size_t>(end - rest.data()));
    accept("L");  // Python 2
    return value;
  }
};

inline void parse_npy_type(std::string_view descr, npy_array& array) {
  std::string_view code = descr;
  array.type.big_endian = consume(code, ">");
  if (!array.type.big_endian && code.find_first_of("<|=") == 0) code.remove_prefix(1);
  if (code == "?") code = "b1";
  constexpr std::string_view known = "b1 i1 i2 i4 i8 u1 u2 u4 u8 f2 f4 f8";
  if (code.size() != 2 || known.find(code) == std::string_view::npos || known.find(code) % 3 != 0) {
    throw error("unsupported dtype " + quote(descr) + "; these are read: " + std::string(known));
  }
  array.kind = code[0];
  array.type.bytes = static_cast<std::size_t>(code[1] - '0');
  if (array.kind == 'i') array.type.kind = scalar_kind::signed_integer;
  if (array.kind == 'f') array.type.kind = scalar_kind::floating;
}

/// Sets the shape and type, and returns whether the data is in Fortran order.
inline bool parse_npy_header(std::string_view header, npy_array& array) {
  npy_tokens tokens{header};
  bool fortran_order = false, has_descr = false, has_order = false, has_shape = false;
  tokens.expect("{");
  tokens.list("}", [&] {
    const std::string_view key = tokens.text();
    tokens.expect(":");
    if (key == "descr" && !std::exchange(has_descr, true)) {
      if (tokens.accept("[")) throw error("unsupported dtype: the array is structured");
      parse_npy_type(tokens.text(), array);
    } else if (key == "fortran_order" && !std::exchange(has_order, true)) {
      fortran_order = tokens.accept("True");
      if (!fortran_order && !tokens.accept("False")) tokens.fail("True or False");
    } else if (key == "shape" && !std::exchange(has_shape, true)) {
      tokens.expect("(");
      tokens.list(")", [&] { array.shape.push_back(tokens.extent()); });
    } else {
      throw error("bad .npy header: the key " + quote(key) + " is unknown or repeated");
    }
  });
  if (!has_descr || !has_order || !has_shape) {
    throw error("bad .npy header: it needs 'descr', 'fortran_order' and 'shape'");
  }
  if (array.shape.size() > 64) throw error("the array has more than 64 dimensions");
  return fortran_order;
}

/// The bytes that the array's shape and type call for. Throws if that is more than `available`.
inline std::size_t npy_data_size(const npy_array& array, std::size_t available) {
  for (const std::int64_t extent : array.shape) {
    if (extent == 0) return 0;
  }
  std::string shape;
  std::uint64_t room = available / array.type.bytes, size = array.type.bytes;
  for (const std::int64_t extent : array.shape) {
    room /= static_cast<std::uint64_t>(extent);
    size *= static_cast<std::uint64_t>(extent);
    shape += (shape.empty() ? "" : ", ") + std::to_string(extent);
  }
  if (room == 0) {
    throw error("truncated: the shape (" + shape + ") needs more than the " + std::to_string(available) +
                " bytes of data in the file");
  }
  return static_cast<std::size_t>(size);
}

inline std::string fortran_to_c_order(std::string_view data, const npy_array& array) {
  std::string result;
  result.reserve(data.size());
  for (std::size_t i = 0; i < data.size() / array.type.bytes; ++i) {
    std::size_t rest = i, source = 0;
    for (auto axis = array.shape.rbegin(); axis != array.shape.rend(); ++axis) {
      const auto extent = static_cast<std::size_t>(*axis);
      source = source * extent + rest % extent;
      rest /= extent;
    }
    result += data.substr(source * array.type.bytes, array.type.bytes);
  }
  return result;
}

}  // namespace detail

/// Parses the bytes of a .npy file. Like numpy.load, it ignores what follows the first array.
inline npy_array parse_npy(std::string_view bytes) {
  if (detail::consume(bytes, "PK\3\4")) throw error("this is a .npz archive: unzip it first");
  if (!detail::consume(bytes, "\x93NUMPY")) throw error("not a .npy file: it does not start with \\x93NUMPY");
  const auto take = [&](std::size_t count) {
    if (count > bytes.size()) throw error("truncated: the file ends inside its header");
    const std::string_view front = bytes.substr(0, count);
    bytes.remove_prefix(count);
    return front;
  };
  const int version = static_cast<unsigned char>(take(2)[0]);
  if (version < 1 || version > 3) throw error("unsupported .npy version " + std::to_string(version));
  const std::string_view length = take(version == 1 ? 2 : 4);
  std::size_t header_size = 0;
  for (std::size_t i = length.size(); i-- > 0;) {
    header_size = header_size << 8 | static_cast<unsigned char>(length[i]);
  }

  npy_array array;
  const bool fortran_order = detail::parse_npy_header(take(header_size), array);
  const std::string_view data = take(detail::npy_data_size(array, bytes.size()));
  array.bytes = fortran_order ? detail::fortran_to_c_order(data, array) : std::string(data);
  return array;
}

inline npy_array read_npy(const std::filesystem::path& path) {
  npy_array array = detail::parse_file(path, parse_npy);
  array.name = path.string();
  return array;
}

}  // namespace io
