// Takes values out of JSON, with errors that name the key.
#pragma once

#include <algorithm>
#include <array>
#include <cmath>
#include <cstddef>
#include <limits>
#include <nlohmann/json.hpp>

#include "examples/io/file.hpp"

namespace io::detail {

using nlohmann::json;

inline void require(bool condition, const char* message) {
  if (!condition) throw error(message);
}

[[noreturn]] inline void fail_type(const std::string& wanted, const json& value) {
  const std::string found = value.is_string()  ? "the text " + quote(value.get<std::string>())
                            : value.is_array() ? "a list of " + std::to_string(value.size())
                                               : value.type_name();
  throw error("expected " + wanted + ", but found " + found);
}

/// Calls use(value) if the key is there and is not null, naming the key in any failure.
template <class Use>
bool with_key(const json& object, const std::string& key, const Use& use) {
  const auto found = object.find(key);
  if (found == object.end() || found->is_null()) return false;
  within("'" + key + "'", [&] { use(*found); });
  return true;
}

inline bool is_among(std::string_view name, std::initializer_list<std::string_view> names) {
  return std::find(names.begin(), names.end(), name) != names.end();
}

inline float number(const json& value) {
  if (value.is_string()) {  // Converters often quote their numbers.
    const json unquoted = json::parse(value.get<std::string>(), nullptr, /*allow_exceptions=*/false);
    if (unquoted.is_number()) return number(unquoted);
  }
  if (!value.is_number()) fail_type("a number", value);
  require(std::abs(value.get<double>()) <= std::numeric_limits<float>::max(), "too large for a float");
  return value.get<float>();
}

inline float positive(const json& value) {
  require(number(value) > 0, "must be positive");
  return number(value);
}

inline bool flag(const json& value) { return value.is_boolean() ? value.get<bool>() : number(value) != 0; }

inline std::string text_of(const json& value) {
  if (!value.is_string()) fail_type("text", value);
  return value.get<std::string>();
}

template <std::size_t Count>
std::array<float, Count> numbers(const json& list) {
  if (!list.is_array() || list.size() != Count) fail_type(std::to_string(Count) + " numbers", list);
  std::array<float, Count> result{};
  std::transform(list.begin(), list.end(), result.begin(), number);
  return result;
}

}  // namespace io::detail
