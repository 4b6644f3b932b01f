#pragma once

/// @file
/// Makes `checked{gpu{stream}}` work. The class itself is in exec/checked.hpp.

#include "checked.hpp"
#include "gpu.cuh"

namespace marchkit::detail {

/// Whether kernels on `device` may use a pointer with these attributes.
inline status usable_on(int device, const char* name, const void* pointer,
                        const cudaPointerAttributes& found) {
  if (found.type == cudaMemoryTypeUnregistered)
    return invalid(name, "is host memory, and the GPU needs device, managed or pinned memory");
  if (found.type == cudaMemoryTypeHost && found.devicePointer != pointer)
    return invalid(name, "is pinned host memory that the GPU does not see at this address");
  if (found.type == cudaMemoryTypeDevice && found.device != device)
    return invalid(name, "is memory of another device than the current one", device, found.device);
  return {};
}

template <class Tag>
void derives_from_gpu(const tagged_gpu<Tag>& executor);

template <class Executor>
struct inspector<Executor, decltype(derives_from_gpu(declval<const Executor&>()))> {
  static status memory(const char* name, const void* pointer) {
    int device = 0;
    cudaPointerAttributes found{};
    MARCHKIT_TRY(cuda_status(cudaGetDevice(&device), "cudaGetDevice"));
    MARCHKIT_TRY(cuda_status(cudaPointerGetAttributes(&found, pointer), "cudaPointerGetAttributes"));
    return usable_on(device, name, pointer, found);
  }

  static status can_read(const Executor& executor, const char* name) {
    cudaStreamCaptureStatus capture = cudaStreamCaptureStatusNone;
    MARCHKIT_TRY(cuda_status(cudaStreamIsCapturing(executor.stream(), &capture), "cudaStreamIsCapturing"));
    if (capture == cudaStreamCaptureStatusNone) return {};
    return invalid(name, "cannot be checked during a graph capture, so capture with the plain executor");
  }
};

}  // namespace marchkit::detail
