#pragma once

#include "config.hpp"

namespace marchkit {

enum class error_code {
  none,
  invalid_argument,
  limit_exceeded,
  scratch_too_small,
  out_of_memory,
  cuda,
};

/// The outcome of a call. An argument is refused before anything is written. All strings are literals;
/// to_string() in host/check.hpp joins them into one message.
struct [[nodiscard]] status {
  error_code code = error_code::none;
  const char* argument = "";  ///< The argument at fault, or the CUDA step that failed.
  const char* reason = "";
  int64_t expected = -1;  ///< For a wrong size: the size needed,
  int64_t actual = -1;    ///< and the size given.
  int cuda_error = 0;     ///< For error_code::cuda: the cudaError_t.
  /// For a kernel with no code for this GPU: its architecture, such as 90, and those compiled, such as
  /// "750,800".
  int gpu_architecture = 0;
  const char* compiled_architectures = "";

  MARCHKIT_INLINE constexpr bool ok() const { return code == error_code::none; }
};

namespace detail {

MARCHKIT_INLINE constexpr status invalid(const char* argument, const char* reason, int64_t expected = -1,
                                         int64_t actual = -1) {
  return {error_code::invalid_argument, argument, reason, expected, actual};
}

MARCHKIT_INLINE constexpr status over_limit(const char* argument, const char* reason, int64_t limit,
                                            int64_t actual) {
  return {error_code::limit_exceeded, argument, reason, limit, actual};
}

}  // namespace detail
}  // namespace marchkit

/// Returns a failed status from the enclosing function.
#define MARCHKIT_TRY(...)                                         \
  do {                                                            \
    const ::marchkit::status marchkit_try_status = (__VA_ARGS__); \
    if (!marchkit_try_status.ok()) return marchkit_try_status;    \
  } while (false)
