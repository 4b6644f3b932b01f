// Built for sm_75 alone. On any other GPU, a failed launch and diagnose() must both give the flag to add.
#include <cstdio>
#include <string>

#include <marchkit/batch/random.hpp>
#include <marchkit/host/diagnose.cuh>

#include "tests/support/backend.hpp"

namespace mk = marchkit;

/// Of the first GPU, such as 90, or 0 without one.
int first_architecture() {
  cudaDeviceProp properties{};
  return cudaGetDeviceProperties(&properties, 0) == cudaSuccess ? 10 * properties.major + properties.minor
                                                                : 0;
}

int main() {
  const int architecture = first_architecture();
  if (architecture == 0 || architecture == 75) {
    std::puts("This test needs a GPU other than sm_75.");
    return architecture == 0 && testing::gpu_required() ? 1 : 77;
  }
  const std::string number = std::to_string(architecture);
  const std::string advice = "This GPU is sm_" + number +
                             ", and the code was compiled for sm_75. Add -arch=sm_" + number +
                             " to nvcc, or -DCMAKE_CUDA_ARCHITECTURES=" + number + " to CMake.";
  const auto advises = [&](const std::string& message) {
    std::printf("%s\n\n", message.c_str());
    return message.find(advice) != std::string::npos;
  };

  auto counter = mk::make_buffer<uint64_t>(mk::gpu{}, 1);
  const mk::status launch = mk::advance_counter(mk::gpu{}, counter.data());
  const mk::gpu_diagnosis found = mk::diagnose(mk::gpu{});
  const bool launch_advises = advises(mk::to_string(launch)) && launch.code == mk::error_code::cuda;
  const bool diagnosis_advises = advises(mk::to_string(found)) && !found.ok();
  return launch_advises && diagnosis_advises ? 0 : 1;
}
