#pragma once

/// @file
/// Turns a status into a message or an exception.

#include <cstdio>
#include <cstdlib>
#include <stdexcept>
#include <string>

#include "../core/status.hpp"

namespace marchkit {
namespace detail {

inline std::string architecture_names(const char* compiled) {
  std::string list;
  for (const char* c = compiled; *c != '\0'; ++c) {
    // The compiler lists sm_90 as 900.
    const bool last_digit = c[1] == ',' || c[1] == '\0';
    if (c == compiled) list += "sm_";
    if (!last_digit) list += *c == ',' ? std::string(", sm_") : std::string(1, *c);
  }
  return list;
}

inline std::string architecture_advice(int gpu_architecture, const char* compiled) {
  const std::string number = std::to_string(gpu_architecture), list = architecture_names(compiled);
  return "This GPU is sm_" + number + ", and the code was compiled for " + (list.empty() ? "another" : list) +
         ". Add -arch=sm_" + number + " to nvcc, or -DCMAKE_CUDA_ARCHITECTURES=" + number + " to CMake.";
}

}  // namespace detail

/// Gives the status as one message, such as "marchkit: options.step must be positive and finite".
inline std::string to_string(const status& result) {
  if (result.ok()) return "marchkit: success";
  const bool step_failed = result.code == error_code::cuda || result.code == error_code::out_of_memory;
  std::string text =
      std::string("marchkit: ") + result.argument + (step_failed ? " failed: " : " ") + result.reason;
  if (result.expected >= 0) {
    text += (result.code == error_code::limit_exceeded ? " (the limit is " : " (expected ") +
            std::to_string(result.expected) + ", got " + std::to_string(result.actual) + ")";
  }
  if (result.gpu_architecture != 0) {
    text += ". " + detail::architecture_advice(result.gpu_architecture, result.compiled_architectures);
  }
  return text;
}

/// The exception that `check()` and the owners in host/ throw. Its `what()` is the message of `to_string()`.
class error : public std::runtime_error {
 public:
  /// Keeps a copy of the status.
  explicit error(const status& result) : std::runtime_error(to_string(result)), result_(result) {}
  /// The status that failed.
  const status& result() const { return result_; }

 private:
  status result_;
};

/// Throws `marchkit::error` unless the status is ok. With exceptions turned off, it prints the message and
/// aborts.
inline void check(const status& result) {
  if (result.ok()) return;
#if defined(__cpp_exceptions) || defined(_CPPUNWIND)
  throw error(result);
#else
  std::fprintf(stderr, "%s\n", to_string(result).c_str());
  std::abort();
#endif
}

}  // namespace marchkit
