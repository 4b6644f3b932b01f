#if defined(__CUDACC__)
#include <marchkit/host/diagnose.cuh>
#endif

#include "tests/support/test.hpp"

using namespace testing;

TEST_CASE("a launch with no code for the GPU gives the flag to add" * doctest::test_suite("cpu")) {
  mk::status launch{mk::error_code::cuda, "kernel launch", "no kernel image"};
  launch.gpu_architecture = 120;
  launch.compiled_architectures = "750,1000";
  CHECK(mk::to_string(launch) ==
        "marchkit: kernel launch failed: no kernel image. This GPU is sm_120, and the code was compiled for "
        "sm_75, sm_100. Add -arch=sm_120 to nvcc, or -DCMAKE_CUDA_ARCHITECTURES=120 to CMake.");
}

#if defined(__CUDACC__)
TEST_CASE("a diagnosis says what to do" * doctest::test_suite("cpu")) {
  CHECK(std::string(mk::detail::toolkit_tag<750, 1000>::architectures()) == "750,1000");
  mk::gpu_diagnosis found{12040, 12000, 2, 1, "Some GPU", 90, "750,900", {}};
  const auto says = [&](const char* text) { return mk::to_string(found).find(text) != std::string::npos; };
  CHECK(mk::to_string(found) ==
        "driver:   CUDA 12.4\nGPU:      Some GPU, sm_90 (device 1 of 2)\n"
        "compiled: CUDA 12.0, for sm_75, sm_90\nKernels run on this GPU.");
  found.compiled_architectures = "750";
  CHECK(says("from code for an older GPU"));
  CHECK(says("Add -arch=sm_90 to nvcc"));
  found.result = mk::cuda_status(cudaErrorNoDevice, "cudaGetDeviceCount");
  CHECK(says("The driver sees no GPU"));
  found.result = mk::cuda_status(cudaErrorInsufficientDriver, "cudaGetDeviceCount");
  found.runtime_version = 13000;
  CHECK(says("The driver is too old. Install one for CUDA 13.0, or compile with CUDA 12.4."));
  found.driver_version = 0;
  CHECK(says("There is no NVIDIA driver"));
}

TEST_CASE("a diagnosis of this machine agrees with gpu_available" * doctest::test_suite("cpu")) {
  const mk::gpu_diagnosis found = mk::diagnose(mk::gpu{});
  CHECK(found.runtime_version == CUDART_VERSION);
  CHECK(found.ok() == mk::gpu_available());
  CHECK(found.architecture == mk::detail::current_architecture());
  CHECK(found.name.empty() != mk::gpu_available());
}
#endif
