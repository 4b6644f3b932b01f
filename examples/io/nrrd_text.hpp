// The lines, words and numbers of NRRD text. Internal to the NRRD reader.
#pragma once

#include <algorithm>
#include <charconv>
#include <cmath>
#include <cstdint>
#include <string>
#include <string_view>
#include <vector>

#include "examples/io/file.hpp"

namespace io::detail {

/// Removes the first line of `text`, and returns it without the blanks around it.
inline std::string_view take_line(std::string_view& text) {
  const std::string_view line = text.substr(0, text.find('\n'));
  text.remove_prefix(std::min(line.size() + 1, text.size()));
  return trim(line);
}

/// Removes the first word of `text` and returns it; empty at the end. Blanks and commas separate words.
inline std::string_view take_word(std::string_view& text) {
  constexpr std::string_view separators = " \t\r\n\v\f,";
  text.remove_prefix(std::min(text.find_first_not_of(separators), text.size()));
  const std::string_view word = text.substr(0, text.find_first_of(separators));
  text.remove_prefix(word.size());
  return word;
}

/// Parses all of `word` as a number, whatever the locale.
inline double parse_number(std::string_view word) {
  consume(word, "+");
  double value = 0;
  const auto [end, code] = std::from_chars(word.data(), word.data() + word.size(), value);
  if (code != std::errc{} || end != word.data() + word.size()) throw error(quote(word) + " is not a number");
  return value;
}

/// Field names and types are compared in lower case and without blanks: "Data File" is "datafile".
inline std::string canonical(std::string_view text) {
  std::string result = lower_case(text);
  result.erase(std::remove_if(result.begin(), result.end(), [](char c) { return c == ' ' || c == '\t'; }),
               result.end());
  return result;
}

inline bool is_among(std::string_view word, std::string_view list) {
  while (!list.empty()) {
    if (take_word(list) == word && !word.empty()) return true;
  }
  return false;
}

inline std::vector<std::string_view> words_of(std::string_view text) {
  std::vector<std::string_view> words;
  for (auto word = take_word(text); !word.empty(); word = take_word(text)) words.push_back(word);
  return words;
}

inline std::int64_t parse_integer(std::string_view word, std::int64_t lowest, std::int64_t highest) {
  const double value = parse_number(word);
  if (!(value >= static_cast<double>(lowest) && value <= static_cast<double>(highest)) ||
      value != std::floor(value)) {
    throw error(quote(word) + " is not a whole number from " + std::to_string(lowest) + " to " +
                std::to_string(highest));
  }
  return static_cast<std::int64_t>(value);
}

}  // namespace io::detail
