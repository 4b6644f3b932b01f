// doctest's main, which also says when GPU cases were skipped. A run that ran no case exits with 77, which
// ctest shows as skipped, or fails if there was no reason to skip.

#include <doctest/doctest.h>

#include <cstdio>

#include "tests/support/backend.hpp"

namespace {

int skipped_cases = 0, started_cases = 0;
bool listing = true;

struct skip_counter : doctest::IReporter {
  explicit skip_counter(const doctest::ContextOptions& /*options*/) {}
  void test_case_skipped(const doctest::TestCaseData& test) override { skipped_cases += test.m_skip ? 1 : 0; }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override { listing = false; }
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override { ++started_cases; }
  void test_case_reenter(const doctest::TestCaseData& /*test*/) override {}
  void test_case_end(const doctest::CurrentTestCaseStats& /*stats*/) override {}
  void test_case_exception(const doctest::TestCaseException& /*error*/) override {}
  void subcase_start(const doctest::SubcaseSignature& /*subcase*/) override {}
  void subcase_end() override {}
  void log_assert(const doctest::AssertData& /*assertion*/) override {}
  void log_message(const doctest::MessageData& /*message*/) override {}
};

}  // namespace

int main(int argc, char** argv) {
  doctest::registerReporter<skip_counter>("skips", 1, false);
  const int result = doctest::Context(argc, argv).run();
  if (listing || result != 0) return result;
  if (testing::gpu_required() && !testing::gpu_present()) {
    std::printf("FAILED: MARCHKIT_REQUIRE_GPU=1, but there is no GPU or this build has no CUDA\n");
    return 1;
  }
  if (skipped_cases > 0) {
    std::printf("SKIPPED: %d GPU test cases, since %s\n", skipped_cases,
                testing::gpu_present() ? "the GPU has too little free memory"
                                       : "there is no GPU or this build has no CUDA");
  }
  if (started_cases > 0) return 0;
  if (skipped_cases == 0) std::printf("FAILED: no test case matches\n");
  return skipped_cases > 0 ? 77 : 1;
}
