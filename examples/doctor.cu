// Reports the driver, the GPU and what this program was compiled for, and what to change if they do not
// match. Compile it with your project's flags. It exits with 0 if kernels run.
#include <cstdio>

#if defined(__CUDACC__)
#include <marchkit/host/diagnose.cuh>
#endif
#include <marchkit/version.hpp>

int main() {
  std::printf("marchkit: %d.%d.%d\n", MARCHKIT_VERSION_MAJOR, MARCHKIT_VERSION_MINOR, MARCHKIT_VERSION_PATCH);
#if defined(__CUDACC__)
  const marchkit::gpu_diagnosis found = marchkit::diagnose(marchkit::gpu{});
  std::puts(marchkit::to_string(found).c_str());
  return found.ok() ? 0 : 1;
#else
  std::puts("compiled: without CUDA\nOnly marchkit::cpu is available. For the GPU, compile with nvcc.");
  return 1;
#endif
}
