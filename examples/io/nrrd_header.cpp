#include "examples/io/nrrd_header.hpp"

#include <cmath>
#include <cstdlib>
#include <limits>
#include <map>
#include <optional>

#include "examples/io/nrrd_text.hpp"

namespace io::detail {
namespace {

constexpr std::int64_t max_int = std::numeric_limits<int>::max();
constexpr std::int64_t max_skip = std::int64_t{1} << 52;
constexpr std::int64_t max_data_files = 1 << 16;

struct field_table {
  std::map<std::string, std::string_view> values;
  std::string_view file_list;  // The lines after "data file: LIST".
  int lines = 1;

  /// Calls parse(value) if the field is there, naming it in any failure.
  template <class Parse>
  void optional(const std::string& name, const Parse& parse) const {
    const auto found = values.find(canonical(name));
    if (found != values.end()) within("field '" + name + "'", [&] { parse(found->second); });
  }
  template <class Parse>
  void required(const std::string& name, const Parse& parse) const {
    if (values.count(canonical(name)) == 0) {
      throw error("the header, which ends at line " + std::to_string(lines) + ", has no '" + name +
                  "' field");
    }
    optional(name, parse);
  }
};

field_table take_fields(std::string_view& bytes, std::vector<std::string>& warnings) {
  constexpr std::string_view used =
      "type dimension sizes encoding endian spacings space spacedirections kinds datafile lineskip byteskip";
  constexpr std::string_view unused =
      "content number blocksize min max oldmin oldmax sampleunits thicknesses axismins axismaxs centers "
      "centerings labels units spacedimension spaceunits spaceorigin measurementframe";
  field_table fields;
  while (!bytes.empty()) {
    const std::string_view line = take_line(bytes);
    const std::string where = "line " + std::to_string(++fields.lines) + ": ";
    if (line.empty()) break;
    if (line[0] == '#') continue;
    const std::size_t colon = line.find(':');
    const std::string name = canonical(line.substr(0, colon));
    if (colon == std::string_view::npos) {
      throw error(where + "expected 'field: value', or a blank line before the data, but found " +
                  quote(line));
    }
    if (line.substr(colon, 2) == ":=" || is_among(name, unused)) continue;
    if (!is_among(name, used)) {
      if (line.find(":=") == std::string_view::npos)
        warnings.push_back(where + "ignored the unknown field " + quote(line));
      continue;
    }
    const std::string_view value = trim(line.substr(colon + 1));
    if (!fields.values.emplace(name, value).second)
      throw error(where + "the field is given twice: " + quote(line));
    if (std::string_view rest = value; name == "datafile" && take_word(rest) == "LIST") {
      fields.file_list = bytes;
      break;
    }
  }
  return fields;
}

scalar_type parse_type(std::string_view text) {
  struct spellings {
    scalar_type type;
    std::string_view names;
  };
  using kind = scalar_kind;
  static constexpr spellings table[] = {
      {{kind::signed_integer, 1}, "signedchar int8 int8_t"},
      {{kind::unsigned_integer, 1}, "uchar unsignedchar uint8 uint8_t"},
      {{kind::signed_integer, 2}, "short shortint signedshort signedshortint int16 int16_t"},
      {{kind::unsigned_integer, 2}, "ushort unsignedshort unsignedshortint uint16 uint16_t"},
      {{kind::signed_integer, 4}, "int signedint int32 int32_t"},
      {{kind::unsigned_integer, 4}, "uint unsignedint uint32 uint32_t"},
      {{kind::signed_integer, 8}, "longlong longlongint signedlonglong signedlonglongint int64 int64_t"},
      {{kind::unsigned_integer, 8}, "ulonglong unsignedlonglong unsignedlonglongint uint64 uint64_t"},
      {{kind::floating, 4}, "float float32"},
      {{kind::floating, 8}, "double float64"}};
  for (const spellings& row : table) {
    if (is_among(canonical(text), row.names)) return row.type;
  }
  throw error(quote(text) + " is unsupported; use int8 to int64, uint8 to uint64, float or double");
}

nrrd_encoding parse_encoding(std::string_view text) {
  if (canonical(text) == "raw") return nrrd_encoding::raw;
  if (is_among(canonical(text), "gzip gz")) return nrrd_encoding::gzip;
  if (is_among(canonical(text), "text txt ascii")) return nrrd_encoding::text;
  throw error(quote(text) + " is unsupported; use raw, gzip or text");
}

/// Each "(x,y,z)", or nothing for "none". A fourth component is time, and is left out.
std::vector<std::optional<direction>> parse_directions(std::string_view text) {
  std::vector<std::optional<direction>> directions;
  while (!(text = trim(text)).empty()) {
    if (lower_case(text.substr(0, 4)) == "none") {
      text.remove_prefix(4);
      directions.emplace_back();
      continue;
    }
    const std::size_t close = text.find(')');
    if (text[0] != '(' || close == std::string_view::npos)
      throw error("expected '(x,y,z)' or 'none' at " + quote(text));
    const auto words = words_of(text.substr(1, close - 1));
    direction found{};
    for (std::size_t a = 0; a < 3 && a < words.size(); ++a) found[a] = parse_number(words[a]);
    const bool known = !std::isnan(found[0] + found[1] + found[2]);
    directions.push_back(known ? std::optional(found) : std::nullopt);
    text.remove_prefix(close + 1);
  }
  return directions;
}

struct file_axis {
  int size = 0;
  std::string_view kind = "none";
  double spacing = std::nan("");  ///< NaN is the format's way to say "not known".
  std::optional<direction> step = {};

  /// How much the header says that this axis is one of space.
  int signs_of_space() const {
    const std::string name = lower_case(kind);
    const int by_kind = is_among(name, "domain space") ? 1 : (is_among(name, "??? none") ? 0 : -4);
    return by_kind + (std::isnan(spacing) ? 0 : 1) + (step && *step != direction{} ? 2 : 0);
  }
};

/// A volume may be saved with one channel or one time step, on any axis. Where nothing says which, the first
/// goes, and then the last.
void keep_three_axes(std::vector<file_axis>& axes) {
  const std::size_t dimension = axes.size();
  while (axes.size() > 3) {
    auto dropped = axes.end();
    for (auto axis = axes.begin(); axis != axes.end(); ++axis) {
      if (axis->size != 1) continue;
      if (dropped == axes.end() ||
          axis->signs_of_space() < dropped->signs_of_space() + (dropped != axes.begin() ? 1 : 0))
        dropped = axis;
    }
    if (dropped == axes.end()) break;
    axes.erase(dropped);
  }
  if (axes.size() != 3)
    throw error("dimension " + std::to_string(dimension) +
                " is unsupported: a volume has 3 axes and one value per voxel");
}

void parse_axes(const field_table& fields, nrrd_header& header) {
  std::size_t dimension = 0;
  fields.required("dimension",
                  [&](auto text) { dimension = static_cast<std::size_t>(parse_integer(text, 1, 16)); });
  std::vector<file_axis> axes(dimension);
  const auto each_axis = [&](const auto& items, const auto& set) {
    if (items.size() != dimension) {
      throw error("has " + std::to_string(items.size()) + " values, but the dimension is " +
                  std::to_string(dimension));
    }
    for (std::size_t i = 0; i < dimension; ++i) set(axes[i], items[i]);
  };
  fields.required("sizes", [&](auto text) {
    each_axis(words_of(text), [](file_axis& axis, auto word) {
      axis.size = static_cast<int>(parse_integer(word, 1, max_int));
    });
  });
  fields.optional("kinds", [&](auto text) {
    each_axis(words_of(text), [](file_axis& axis, auto word) { axis.kind = word; });
  });
  fields.optional("spacings", [&](auto text) {
    each_axis(words_of(text), [](file_axis& axis, auto word) { axis.spacing = parse_number(word); });
  });
  fields.optional("space directions", [&](auto text) {
    each_axis(parse_directions(text), [](file_axis& axis, const auto& step) { axis.step = step; });
  });
  keep_three_axes(axes);

  std::array<direction, 3> steps{};
  for (std::size_t a = 0; a < 3; ++a) {
    const file_axis& axis = axes[a];
    if (axis.size > 1 && !is_among(lower_case(axis.kind), "domain space time ??? none"))
      throw error("an axis of kind " + quote(axis.kind) +
                  " is unsupported: a volume has one value per voxel");
    steps[a][a] = std::isnan(axis.spacing) ? 1 : axis.spacing;
    steps[a] = axis.step.value_or(steps[a]);
    header.sizes[a] = axis.size;
    header.spacings[a] = static_cast<float>(std::hypot(steps[a][0], steps[a][1], steps[a][2]));
    if (!std::isnormal(header.spacings[a]))
      throw error(std::string("field '") + (axis.step ? "space directions" : "spacings") +
                  "': a spacing is zero or infinite");
  }
  std::string_view space;
  fields.optional("space", [&](auto text) { space = text; });
  header.turn = find_orientation(steps, space, header.warnings);
}

/// Expands "slice%03d.raw FIRST LAST STEP". The pattern comes from a file, so printf never sees it.
std::vector<std::string> numbered_files(const std::vector<std::string_view>& words) {
  const std::string pattern(words[0]);
  const std::size_t percent = pattern.find('%'),
                    letter = pattern.find_first_not_of("0123456789", percent + 1);
  if (letter == std::string::npos || pattern[letter] != 'd')
    throw error(quote(pattern) + " needs a %d or %03d");
  const auto width =
      letter == percent + 1 ? 0 : parse_integer(pattern.substr(percent + 1, letter - percent - 1), 0, 32);
  const std::int64_t first = parse_integer(words[1], 0, max_int), last = parse_integer(words[2], 0, max_int);
  const std::int64_t step = parse_integer(words[3], -max_int, max_int);
  if (step == 0 || (last - first) * step < 0 || (last - first) / step >= max_data_files ||
      pattern.size() > 1024) {
    throw error("the pattern must give 1 to " + std::to_string(max_data_files) +
                " names of up to 1024 characters");
  }
  std::vector<std::string> names;
  for (std::int64_t i = 0; i <= (last - first) / step; ++i) {
    std::string number = std::to_string(first + i * step);
    while (static_cast<std::int64_t>(number.size()) < width)
      number.insert(0, 1, pattern[percent + 1] == '0' ? '0' : ' ');
    names.push_back(pattern.substr(0, percent) + number + pattern.substr(letter + 1));
  }
  return names;
}

std::vector<std::string> parse_data_files(std::string_view text, std::string_view list) {
  const auto words = words_of(text);
  if (words.empty()) throw error("is empty");
  if (words.size() >= 4 && words[0].find('%') != std::string_view::npos) return numbered_files(words);
  if (words[0] != "LIST") return {std::string(text)};
  std::vector<std::string> names;
  while (!list.empty()) {
    if (const auto line = take_line(list); !line.empty()) names.emplace_back(line);
  }
  if (names.empty()) throw error("no file names follow LIST");
  return names;
}

}  // namespace

nrrd_header take_nrrd_header(std::string_view& bytes) {
  bytes = without_byte_order_mark(bytes);
  if (bytes.empty()) throw error("the file is empty");
  const std::string_view magic = take_line(bytes);
  if (magic.substr(0, 4) != "NRRD")
    throw error("not a NRRD file: it starts with " + quote(magic.substr(0, 16)));
  if (magic.find('\r') != std::string_view::npos)
    throw error("lines end with CR alone: save it with LF or CRLF");
  if (!is_among(magic, "NRRD00.01 NRRD0001 NRRD0002 NRRD0003 NRRD0004 NRRD0005")) {
    throw error("unsupported NRRD version: the first line is " + quote(magic));
  }

  nrrd_header header;
  const field_table fields = take_fields(bytes, header.warnings);
  fields.required("type", [&](auto text) { header.type = parse_type(text); });
  parse_axes(fields, header);
  fields.required("encoding", [&](auto text) { header.encoding = parse_encoding(text); });
  if (header.type.bytes > 1 && header.encoding != nrrd_encoding::text) {
    fields.required("endian", [&](auto text) {
      if (!is_among(canonical(text), "little big")) throw error(quote(text) + " is neither little nor big");
      header.type.big_endian = canonical(text) == "big";
    });
  }
  fields.optional("line skip", [&](auto text) { header.line_skip = parse_integer(text, 0, max_skip); });
  fields.optional("byte skip", [&](auto text) {
    header.byte_skip = parse_integer(text, header.encoding == nrrd_encoding::text ? 0 : -1, max_skip);
  });
  fields.optional("data file",
                  [&](auto text) { header.data_files = parse_data_files(text, fields.file_list); });
  return header;
}

}  // namespace io::detail
