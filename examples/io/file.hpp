// What every reader shares: the error type, whole-file reads and a few text helpers.
#pragma once

#include <cerrno>
#include <cstddef>
#include <cstdint>
#include <filesystem>
#include <fstream>
#include <new>
#include <stdexcept>
#include <string>
#include <string_view>
#include <system_error>

namespace io {

/// Functions that take a path say "PATH: CAUSE"; those that take bytes say "CAUSE".
struct error : std::runtime_error {
  using std::runtime_error::runtime_error;
};

namespace detail {

/// Returns work(), and puts `context` in front of the cause of any failure.
template <class Work>
auto within(const std::string& context, const Work& work) {
  try {
    return work();
  } catch (const error& failure) {
    throw error(context + ": " + failure.what());
  } catch (const std::bad_alloc&) {
    throw error(context + ": out of memory");
  }
}

inline std::string read_bytes(const std::filesystem::path& path) {
  std::error_code code;
  if (std::filesystem::is_directory(path, code)) throw error("is a folder, not a file");
  const std::uintmax_t size = std::filesystem::file_size(path, code);
  if (code == std::errc::not_supported) throw error("is not a regular file");
  if (code) throw error("cannot open: " + code.message());
  std::ifstream stream(path, std::ios::binary);
  if (!stream) throw error("cannot open: " + std::generic_category().message(errno));
  std::string bytes(static_cast<std::size_t>(size), '\0');
  if (!stream.read(bytes.data(), static_cast<std::streamsize>(size))) throw error("cannot read");
  return bytes;
}

/// Returns parse(the file's bytes), and names the file in any failure.
template <class Parse>
auto parse_file(const std::filesystem::path& path, const Parse& parse) {
  return within(path.string(), [&] { return parse(read_bytes(path)); });
}

/// Removes `prefix` from the front of `text` if it is there.
inline bool consume(std::string_view& text, std::string_view prefix) {
  if (text.substr(0, prefix.size()) != prefix) return false;
  text.remove_prefix(prefix.size());
  return true;
}

inline std::string_view trim(std::string_view text) {
  constexpr std::string_view blanks = " \t\r\n";
  const std::size_t first = text.find_first_not_of(blanks);
  if (first == std::string_view::npos) return text.substr(text.size());
  return text.substr(first, text.find_last_not_of(blanks) - first + 1);
}

inline std::string lower_case(std::string_view text) {
  std::string result;
  for (const char c : text) result += c >= 'A' && c <= 'Z' ? static_cast<char>(c - 'A' + 'a') : c;
  return result;
}

/// Drops a UTF-8 byte order mark. Throws on a UTF-16 one.
inline std::string_view without_byte_order_mark(std::string_view text) {
  if (consume(text, "\xFF\xFE") || consume(text, "\xFE\xFF"))
    throw error("the text is UTF-16: save it as UTF-8");
  consume(text, "\xEF\xBB\xBF");
  return text;
}

/// A path that may have been written on Windows.
inline std::string with_forward_slashes(std::string path) {
  for (char& c : path) c = c == '\\' ? '/' : c;
  return path;
}

/// Deflate cannot expand by more than this, which bounds what a compressed file can hold.
inline constexpr std::uint64_t max_deflate_ratio = 1032;

/// Text from a file, made short and printable for a message.
inline std::string quote(std::string_view text) {
  constexpr std::size_t longest = 60;
  std::string result = "'";
  for (const char c : text.substr(0, longest)) result += c >= ' ' && c <= '~' ? c : '?';
  return result + (text.size() > longest ? "...'" : "'");
}

}  // namespace detail
}  // namespace io
