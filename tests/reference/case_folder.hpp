#pragma once

#include <filesystem>
#include <map>
#include <set>
#include <stdexcept>

#include "examples/io/npy.hpp"
#include "tests/support/tolerance.hpp"

namespace reference {

/// The arrays of one case, and which of its expected outputs have been compared. Every failure throws.
class case_folder {
 public:
  explicit case_folder(const std::filesystem::path& path) {
    for (const auto& entry : std::filesystem::directory_iterator(path)) {
      if (entry.path().extension() != ".npy") continue;
      const std::string name = entry.path().stem().string();
      arrays_[name] = io::read_npy(entry.path());
      if (name.rfind("out_", 0) == 0) not_compared_.insert(name);
    }
  }

  template <class T = float>
  std::vector<T> values(const std::string& name) const {
    return array(name).as<T>();
  }

  template <class T = float>
  std::vector<T> values(const std::string& name, size_t count) const {
    if (array(name).size() != count) fail(name, "must hold " + std::to_string(count) + " values");
    return values<T>(name);
  }

  template <class T = float>
  T scalar(const std::string& name) const {
    return values<T>(name, 1)[0];
  }

  int64_t extent(const std::string& name, size_t axis) const {
    if (axis >= array(name).shape.size()) fail(name, "has too few dimensions");
    return array(name).shape[axis];
  }

  /// Compares with out_NAME.npy: integers and bools exactly, and floats within the tolerance.
  template <class T>
  void expect(const std::string& output, const std::vector<T>& actual) {
    const std::string name = "out_" + output;
    const std::vector<T> expected = values<T>(name);
    const bool gradient = output.rfind("grad_", 0) == 0;
    const std::string difference = testing::mismatch(actual, expected, gradient);
    if (!difference.empty()) fail(name, difference);
    if (std::is_integral_v<T> && actual != expected) fail(name, "differs");
    not_compared_.erase(name);
  }

  void require_all_compared() const {
    if (!not_compared_.empty()) fail(*not_compared_.begin(), "is not an output of this operation");
  }

  [[noreturn]] static void fail(const std::string& name, const std::string& why) {
    throw std::runtime_error(name + ".npy: " + why);
  }

 private:
  const io::npy_array& array(const std::string& name) const {
    const auto found = arrays_.find(name);
    if (found == arrays_.end()) fail(name, "is missing");
    return found->second;
  }

  std::map<std::string, io::npy_array> arrays_;
  std::set<std::string> not_compared_;
};

}  // namespace reference
