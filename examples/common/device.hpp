// Chooses between the CPU and the GPU, and says which.
#pragma once

#include <chrono>
#include <cstdio>
#include <new>
#include <stdexcept>
#include <string>

#if defined(__CUDACC__)
#include <marchkit/marchkit.cuh>
#else
#include <marchkit/marchkit.hpp>
#endif

namespace common {

/// Returns work(executor). `wanted` is "cpu", "gpu", or empty for the GPU if there is one.
template <class Work>
auto on_device(const std::string& wanted, const Work& work) {
#if defined(__CUDACC__)
  const char* const no_gpu = "no CUDA GPU or driver was found";
  if (wanted != "cpu" && marchkit::gpu_available()) {
    cudaDeviceProp properties{};
    // A stream of its own, since the default one cannot be captured in a graph.
    struct stream_owner {
      cudaStream_t stream = nullptr;
      ~stream_owner() { static_cast<void>(stream != nullptr ? cudaStreamDestroy(stream) : cudaSuccess); }
    } owner;
    cudaError_t error = cudaGetDeviceProperties(&properties, 0);
    if (error == cudaSuccess) error = cudaStreamCreate(&owner.stream);
    if (error != cudaSuccess)
      throw std::runtime_error(std::string("cannot use the GPU: ") + cudaGetErrorString(error));
    std::printf("device: gpu (%s)\n", properties.name);
    return work(marchkit::gpu{owner.stream});
  }
#else
  const char* const no_gpu = "this program was built without CUDA";
#endif
  if (wanted == "gpu") throw std::runtime_error(std::string("--device gpu: ") + no_gpu);
  std::printf("device: cpu (%s)\n", wanted == "cpu" ? "as asked" : no_gpu);
  return work(marchkit::cpu{});
}

/// Prints why a program failed, and returns its exit code.
inline int report_failure(const char* program, const std::exception& problem) {
  const bool memory = dynamic_cast<const std::bad_alloc*>(&problem) != nullptr;
  std::fflush(stdout);
  std::fprintf(stderr, "%s: %s\n", program, memory ? "out of memory" : problem.what());
  return 1;
}

/// Wall time since construction.
class stopwatch {
 public:
  double seconds() const { return std::chrono::duration<double>(clock::now() - start_).count(); }

 private:
  using clock = std::chrono::steady_clock;
  clock::time_point start_ = clock::now();
};

}  // namespace common
