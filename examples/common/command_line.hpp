// What the examples' command lines share.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <optional>
#include <sstream>
#include <string>

#include "examples/common/view_options.hpp"

namespace common {

/// Like CLI::Range, which lets NaN through.
inline CLI::Validator between(double low, double high) {
  std::ostringstream range;
  range << "between " << low << " and " << high;
  return {[low, high, wanted = range.str()](const std::string& text) {
            char* end = nullptr;
            const double value = std::strtod(text.c_str(), &end);
            const bool good = !text.empty() && *end == '\0' && value >= low && value <= high;
            return good ? std::string() : text + " is not a number " + wanted;
          },
          ""};
}

/// An option with a range, whose default --help shows.
template <class T>
CLI::Option* add_number(CLI::App& app, const std::string& name, T& value, double low, double high,
                        const std::string& help) {
  return app.add_option(name, value, help)->check(between(low, high))->capture_default_str();
}

inline void add_device(CLI::App& app, std::string& device) {
  app.add_option("--device", device, "Without it: the GPU if there is one")
      ->check(CLI::IsMember({"cpu", "gpu"}));
}

inline void add_volume(CLI::App& app, std::string& path) {
  app.add_option("VOLUME", path, "A .nrrd or .nhdr file. Without it: a built-in scene");
}

inline void add_view(CLI::App& app, view_options& view) {
  add_number(app, "--width", view.width, 1, 16384, "In pixels");
  add_number(app, "--height", view.height, 1, 16384, "In pixels");
  add_number(app, "--azimuth", view.azimuth, -360, 360, "The camera's angle about z, in degrees");
  add_number(app, "--elevation", view.elevation, -90, 90, "Its angle above the xy plane");
  add_number(app, "--roll", view.roll, -360, 360, "Its angle about the line of sight");
  add_number(app, "--zoom", view.zoom, 0.01, 1000, "1 fits the whole volume");
}

inline void add_window(CLI::App& app, window_options& window) {
  app.add_option("--low", window.low, "Values up to this are clear. Without it: from the volume's values")
      ->check(between(-1e39, 1e39));
  app.add_option("--high", window.high, "The value of full colour and opacity. Without it: likewise")
      ->check(between(-1e39, 1e39));
}

/// Returns an exit code if the program should end: after --help or a mistake, which it has printed.
inline std::optional<int> parse_arguments(CLI::App& app, int argc, char** argv) {
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem);
  }
  return std::nullopt;
}

}  // namespace common
