// Decodes stored numbers of any width and byte order, whatever the host's order is.
#pragma once

#include <cmath>
#include <cstddef>
#include <cstdint>
#include <cstring>
#include <limits>
#include <string>
#include <string_view>
#include <type_traits>

#include "examples/io/file.hpp"

namespace io::detail {

enum class scalar_kind { signed_integer, unsigned_integer, floating };

struct scalar_type {
  scalar_kind kind = scalar_kind::unsigned_integer;
  std::size_t bytes = 1;  // 1 (integers only), 2, 4 or 8
  bool big_endian = false;
};

struct half_bits {
  std::uint16_t bits;
};

inline float to_float(half_bits half) {
  const int exponent = (half.bits >> 10) & 31;
  const int fraction = half.bits & 1023;
  float magnitude = fraction == 0 ? std::numeric_limits<float>::infinity() : std::nanf("");
  if (exponent == 0) {
    magnitude = std::ldexp(static_cast<float>(fraction), -24);
  } else if (exponent < 31) {
    magnitude = std::ldexp(static_cast<float>(fraction + 1024), exponent - 25);
  }
  return half.bits >> 15 ? -magnitude : magnitude;
}

/// A floating T takes the nearest value, bool takes `value != 0`, and an integer T must hold it exactly.
template <class T, class Stored>
T convert(Stored value) {
  if constexpr (std::is_same_v<Stored, half_bits>) {
    return convert<T>(to_float(value));
  } else if constexpr (std::is_floating_point_v<T> || std::is_same_v<T, bool>) {
    return static_cast<T>(value);
  } else {
    const auto wide = static_cast<double>(value);
    bool exact = std::is_signed_v<T> || wide >= 0;
    if constexpr (std::is_floating_point_v<Stored>) {
      const double end = std::ldexp(1.0, std::numeric_limits<T>::digits);
      exact = exact && wide >= -end && wide < end;
    }
    exact = exact && static_cast<Stored>(static_cast<T>(value)) == value &&
            (static_cast<double>(static_cast<T>(value)) < 0) == (wide < 0);
    if (!exact) throw error("the value " + std::to_string(value) + " does not fit the integer type wanted");
    return static_cast<T>(value);
  }
}

template <class T, class Stored, class Bits, class Output>
void decode_as(std::string_view data, bool big_endian, Output out) {
  for (; data.size() >= sizeof(Bits); data.remove_prefix(sizeof(Bits)), ++out) {
    Bits bits = 0;
    for (std::size_t b = 0; b < sizeof(Bits); ++b) {
      const auto byte = static_cast<unsigned char>(data[big_endian ? b : sizeof(Bits) - 1 - b]);
      bits = static_cast<Bits>(bits << 8 | byte);
    }
    Stored value;
    std::memcpy(&value, &bits, sizeof value);
    *out = convert<T>(value);
  }
}

/// Converts the numbers in `data` to T, and writes them through the iterator `out`.
template <class T, class Output>
void decode(std::string_view data, scalar_type type, Output out) {
  const auto of_width = [&](auto bits, auto floating) {
    using bits_type = decltype(bits);
    if (type.kind == scalar_kind::signed_integer) {
      decode_as<T, std::make_signed_t<bits_type>, bits_type>(data, type.big_endian, out);
    } else if (type.kind == scalar_kind::unsigned_integer) {
      decode_as<T, bits_type, bits_type>(data, type.big_endian, out);
    } else {
      decode_as<T, decltype(floating), bits_type>(data, type.big_endian, out);
    }
  };
  if (type.bytes == 1) of_width(std::uint8_t{}, std::uint8_t{});
  if (type.bytes == 2) of_width(std::uint16_t{}, half_bits{});
  if (type.bytes == 4) of_width(std::uint32_t{}, float{});
  if (type.bytes == 8) of_width(std::uint64_t{}, double{});
}

}  // namespace io::detail
