#pragma once

/// @file
/// How calls report success and failure.

#include "config.hpp"

namespace marchkit {

/// The kind of failure that a `status` reports.
enum class error_code {
  none,               ///< Success. On the GPU, the work has been queued.
  invalid_argument,   ///< A size, a pointer or an option is wrong.
  limit_exceeded,     ///< A size is past one of the `limits`. `status::expected` is the limit.
  scratch_too_small,  ///< `status::expected` is the bytes of scratch that the call needs.
  out_of_memory,      ///< An allocation failed, as when a buffer or a workspace could not grow.
  cuda,               ///< A CUDA call failed. `status::cuda_error` says how.
};

/// The outcome of a call. A default one is a success. A wrong argument is refused before anything is written.
/// All strings are literals, and `to_string()`, in host/check.hpp, joins them into one message.
struct [[nodiscard]] status {
  error_code code = error_code::none;  ///< The kind of failure, if there was one.
  const char* argument = "";           ///< The argument at fault, or the CUDA step that failed.
  const char* reason = "";             ///< What is wrong with that argument, or how that step failed.
  int64_t expected = -1;               ///< For a wrong size, the size needed or the limit. Otherwise -1.
  int64_t actual = -1;                 ///< For a wrong size, the size given. Otherwise -1.
  int cuda_error = 0;                  ///< The `cudaError_t` of a CUDA call that failed. Otherwise 0.
  /// If a kernel has no code for this GPU, the GPU's architecture, such as 90. Otherwise 0.
  int gpu_architecture = 0;
  /// In that case, the architectures that were compiled, such as "750,800".
  const char* compiled_architectures = "";

  /// Whether the call succeeded.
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

/// Evaluates an expression that gives a `status`, and returns that from the enclosing function if it is a
/// failure.
#define MARCHKIT_TRY(...)                                         \
  do {                                                            \
    const ::marchkit::status marchkit_try_status = (__VA_ARGS__); \
    if (!marchkit_try_status.ok()) return marchkit_try_status;    \
  } while (false)
