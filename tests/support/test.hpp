#pragma once

#include <doctest/doctest.h>

#include "tests/support/backend.hpp"
#include "tests/support/tolerance.hpp"

namespace testing {

/// Whether a call was refused, naming this argument.
inline bool refused(const mk::status& result, const std::string& argument) {
  return !result.ok() && result.argument == argument;
}

}  // namespace testing

#define CHECK_CLOSE(...) CHECK(::testing::mismatch(__VA_ARGS__) == "")
#define CHECK_SUMS(...) CHECK(::testing::mismatch_of_sums(__VA_ARGS__) == "")
#define CHECK_GRADIENT(...) CHECK(::testing::mismatch(__VA_ARGS__, true) == "")

#if defined(__CUDACC__)
#define TESTING_ON_GPU(...) __VA_ARGS__
#else
#define TESTING_ON_GPU(...) FAIL("this build has no CUDA")
#endif

/// A test that needs a GPU, and is skipped without one.
#define GPU_TEST_IN(suite, name) \
  TEST_CASE((name) * doctest::test_suite(suite) * doctest::skip(!::testing::gpu_present()))

// The names differ because doctest merges cases with the same name and line.
#define TESTING_BACKEND_TEST(name, body)                                                                 \
  template <class Executor>                                                                              \
  static void body(const ::testing::backend<Executor>& on);                                              \
  TEST_CASE(name " (cpu)" * doctest::test_suite("cpu")) { body(::testing::backend<::marchkit::cpu>()); } \
  TEST_CASE(name " (warp)" * doctest::test_suite("warp")) {                                              \
    body(::testing::backend<::testing::simulated_warp>());                                               \
  }                                                                                                      \
  GPU_TEST_IN("gpu", name " (gpu)") { TESTING_ON_GPU(body(::testing::gpu_backend(false))); }             \
  GPU_TEST_IN("graph", name " (graph)") { TESTING_ON_GPU(body(::testing::gpu_backend(true))); }          \
  template <class Executor>                                                                              \
  static void body(const ::testing::backend<Executor>& on)

/// A test body that runs in the suites cpu, warp, gpu and graph. It sees the backend as `on`, and its
/// executor's type as `Executor`.
#define BACKEND_TEST(name) TESTING_BACKEND_TEST(name, DOCTEST_ANONYMOUS(backend_test_))
