// Prints what doctor must say on this machine, a line for each part, and exits as doctor must. It is built
// with doctor's flags, and asks CUDA itself: nothing of marchkit is used.
#include <cstdio>

#if defined(__CUDACC__)
#include <cuda_runtime.h>

__device__ int architecture_of_code;

__global__ void note_architecture() {
#if defined(__CUDA_ARCH__)
  architecture_of_code = __CUDA_ARCH__ / 10;
#endif
}

int without_a_gpu(int driver, cudaError_t error) {
  std::puts("GPU:      none");
  if (driver == 0) {
    std::puts("There is no NVIDIA driver.");
  } else if (error == cudaErrorInsufficientDriver) {
    std::puts("The driver is too old.");
  } else {
    std::puts(error == cudaErrorNoDevice ? "The driver sees no GPU." : cudaGetErrorString(error));
  }
  return 1;
}

int main() {
  int driver = 0, devices = 0, code = 0;
  cudaDeviceProp gpu{};
  cudaError_t error = cudaDriverGetVersion(&driver);
  if (error == cudaSuccess) error = cudaGetDeviceCount(&devices);
  if (error == cudaSuccess) error = cudaGetDeviceProperties(&gpu, 0);
  if (error != cudaSuccess) return without_a_gpu(driver, error);

  const int architecture = 10 * gpu.major + gpu.minor;
  std::printf("GPU:      %s, sm_%d (device 0 of %d)\n", gpu.name, architecture, devices);
  note_architecture<<<1, 1>>>();
  error = cudaGetLastError();
  if (error == cudaSuccess) error = cudaMemcpyFromSymbol(&code, architecture_of_code, sizeof(code));
  if (error == cudaErrorNoKernelImageForDevice) {
    std::printf("Add -arch=sm_%d to nvcc\n", architecture);
    return 1;
  }
  if (error != cudaSuccess) {
    std::puts(cudaGetErrorString(error));
    return 1;
  }
#if defined(__CUDA_ARCH_LIST__)  // Without it, doctor cannot know what was compiled.
  if (code != architecture) {
    std::puts("Kernels run, but from code for an older GPU");
    return 0;
  }
#endif
  std::puts("Kernels run on this GPU.");
  return 0;
}
#else
int main() {
  std::puts("compiled: without CUDA\nOnly marchkit::cpu is available.");
  return 1;
}
#endif
