#pragma once

/// @file
/// Finds out why kernels do not run on a machine.

#include <string>

#include "../exec/gpu.cuh"
#include "check.hpp"

namespace marchkit {

/// What `diagnose()` found. Versions are as CUDA gives them, so 12040 is 12.4.
struct gpu_diagnosis {
  int driver_version = 0;   ///< The newest CUDA that the driver supports; 0 without a driver.
  int runtime_version = 0;  ///< The CUDA that the calling file was compiled with.
  int devices = 0;          ///< How many GPUs the driver sees.
  int device = 0;           ///< The current device, which the members below describe.
  std::string name;         ///< The GPU's name; empty without one.
  int architecture = 0;     ///< The GPU's architecture, such as 90; 0 without one.
  /// The architectures that the calling file was compiled for, such as "750,900". It is empty if the compiler
  /// does not tell.
  const char* compiled_architectures = "";
  status result;  ///< The outcome of finding a GPU and running a kernel on it.

  /// Whether a kernel ran.
  bool ok() const { return result.ok(); }
};

namespace detail {

struct do_nothing {
  MARCHKIT_INLINE void operator()(int64_t /*i*/) const {}
};

template <class Tag>
status examine(const tagged_gpu<Tag>& executor, gpu_diagnosis& found) {
  cudaDeviceProp properties{};
  MARCHKIT_TRY(cuda_status(cudaDriverGetVersion(&found.driver_version), "cudaDriverGetVersion"));
  MARCHKIT_TRY(cuda_status(cudaGetDeviceCount(&found.devices), "cudaGetDeviceCount"));
  MARCHKIT_TRY(cuda_status(cudaGetDevice(&found.device), "cudaGetDevice"));
  MARCHKIT_TRY(cuda_status(cudaGetDeviceProperties(&properties, found.device), "cudaGetDeviceProperties"));
  found.name = properties.name;
  found.architecture = 10 * properties.major + properties.minor;
  MARCHKIT_TRY(executor.for_each(1, do_nothing{}));
  return executor.synchronize();
}

inline std::string version_text(int version) {
  return "CUDA " + std::to_string(version / 1000) + "." + std::to_string(version % 1000 / 10);
}

inline std::string verdict(const gpu_diagnosis& found) {
  if (found.driver_version == 0) return "There is no NVIDIA driver. Install one, or use marchkit::cpu.";
  if (found.result.cuda_error == cudaErrorInsufficientDriver) {
    return "The driver is too old. Install one for " + version_text(found.runtime_version) +
           ", or compile with " + version_text(found.driver_version) + ".";
  }
  if (found.result.cuda_error == cudaErrorNoDevice)
    return "The driver sees no GPU. Look at CUDA_VISIBLE_DEVICES, and at a container's access to the GPU.";
  if (!found.ok()) return to_string(found.result);
  const std::string list = std::string(",") + found.compiled_architectures + ",";
  if (list == ",," || list.find("," + std::to_string(found.architecture) + "0,") != std::string::npos)
    return "Kernels run on this GPU.";
  return "Kernels run, but from code for an older GPU, which may start or run slower. " +
         architecture_advice(found.architecture, found.compiled_architectures);
}

}  // namespace detail

/// Finds out whether kernels of the calling file run here. It looks at the driver and the current device,
/// runs an empty kernel on the stream of `executor`, which is a `gpu`, and waits for it. It works on a
/// machine with neither a driver nor a GPU.
template <class Tag>
gpu_diagnosis diagnose(const detail::tagged_gpu<Tag>& executor) {
  gpu_diagnosis found;
  found.runtime_version = CUDART_VERSION;
  found.compiled_architectures = Tag::architectures();
  found.result = detail::examine(executor, found);
  return found;
}

/// Gives a report with a line each for the driver, the GPU and the build, and then what to do about them.
inline std::string to_string(const gpu_diagnosis& found) {
  const std::string compiled = detail::architecture_names(found.compiled_architectures);
  const std::string device = found.name + ", sm_" + std::to_string(found.architecture) + " (device " +
                             std::to_string(found.device) + " of " + std::to_string(found.devices) + ")";
  return "driver:   " + (found.driver_version > 0 ? detail::version_text(found.driver_version) : "none") +
         "\nGPU:      " + (found.architecture > 0 ? device : "none") +
         "\ncompiled: " + detail::version_text(found.runtime_version) + ", for " +
         (compiled.empty() ? "architectures that this compiler does not tell" : compiled) + "\n" +
         detail::verdict(found);
}

}  // namespace marchkit
