// `field_tests [cpu|gpu] [doctest options]` runs one suite, or both. Without a GPU it exits with 77 instead
// of passing the GPU's suite, or fails if MARCHKIT_REQUIRE_GPU=1.
#define DOCTEST_CONFIG_IMPLEMENT
#include <doctest/doctest.h>

#include <cstdio>
#include <cstdlib>
#include <string>

namespace {

/// Null if there is a GPU.
const char* why_no_gpu() {
#ifdef __CUDACC__
  int devices = 0;
  const cudaError_t error = cudaGetDeviceCount(&devices);
  return error == cudaSuccess ? nullptr : cudaGetErrorString(error);
#else
  return "built without CUDA";
#endif
}

}  // namespace

int main(int argc, char** argv) {
  const std::string suite = argc > 1 ? argv[1] : "";
  doctest::Context context(argc, argv);
  if (suite == "cpu" || suite == "gpu") context.addFilter("test-suite", suite.c_str());
  const char* reason = suite == "cpu" ? nullptr : why_no_gpu();
  if (reason == nullptr) return context.run();

  context.addFilter("test-suite-exclude", "gpu");
  if (suite != "gpu" && context.run() != 0) return 1;
  const char* setting = std::getenv("MARCHKIT_REQUIRE_GPU");
  const bool required = setting != nullptr && std::string(setting) == "1";
  std::printf("GPU cases %s: %s\n", required ? "are required but cannot run" : "skipped", reason);
  return required ? 1 : 77;
}
