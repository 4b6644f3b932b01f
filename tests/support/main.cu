// doctest's main, which also says when the GPU cases were skipped. Run alone without a GPU, the gpu and graph
// suites exit with 77, which ctest shows as skipped.

#include <doctest/doctest.h>

#include <cstdio>

#include "tests/support/backend.hpp"

namespace {

bool only_gpu_suites(int argc, char** argv) {
  for (int i = 1; i < argc; ++i) {
    const std::string argument = argv[i];
    if (argument.rfind("--test-suite=gpu", 0) == 0 || argument == "--test-suite=graph") return true;
  }
  return false;
}

int skipped_cases = 0;

struct skip_counter : doctest::IReporter {
  explicit skip_counter(const doctest::ContextOptions& /*options*/) {}
  void test_case_skipped(const doctest::TestCaseData& test) override { skipped_cases += test.m_skip ? 1 : 0; }

  void report_query(const doctest::QueryData& /*query*/) override {}
  void test_run_start() override {}
  void test_run_end(const doctest::TestRunStats& /*stats*/) override {}
  void test_case_start(const doctest::TestCaseData& /*test*/) override {}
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
  if (testing::gpu_present() || result != 0) return result;
  if (testing::gpu_required()) {
    std::printf("FAILED: MARCHKIT_REQUIRE_GPU=1, but there is no GPU or this build has no CUDA\n");
    return 1;
  }
  std::printf("SKIPPED: %d GPU test cases, since there is no GPU or this build has no CUDA\n", skipped_cases);
  return only_gpu_suites(argc, argv) ? 77 : 0;
}
