// What the examples' command lines share.
#pragma once

#include <CLI/CLI.hpp>
#include <cstdlib>
#include <sstream>
#include <string>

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

}  // namespace common
