#pragma once

// One way to run library calls on each of the CPU, the simulated warp, the GPU and a captured graph.

#include <algorithm>
#include <cstdlib>
#include <cstring>
#include <string>
#include <vector>

#include <marchkit/host/buffer.hpp>
#include <marchkit/host/workspace.hpp>

#include "tests/support/simulated_warp.hpp"

#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

namespace testing {

namespace mk = marchkit;

inline bool gpu_required() {
  const char* value = std::getenv("MARCHKIT_REQUIRE_GPU");
  return value != nullptr && std::string(value) == "1";
}

/// What fresh outputs and scratch are filled with: a NaN as a float or half, and -1 as an integer.
inline constexpr unsigned char poison = 0xff;

template <class T>
bool is_poison(const T& value) {
  const auto* bytes = reinterpret_cast<const unsigned char*>(&value);
  return std::all_of(bytes, bytes + sizeof(T), [](unsigned char byte) { return byte == poison; });
}

/// Whether every element from `first` on is as backend::allocate() left it.
template <class T>
bool untouched(const std::vector<T>& values, size_t first = 0) {
  return std::all_of(values.data() + first, values.data() + values.size(), is_poison<T>);
}
template <class T, class Executor>
bool untouched(const mk::buffer<T, Executor>& array) {
  return untouched(array.to_host());
}

template <class Executor>
class backend {
 public:
  /// With `captured`, run() goes through a CUDA graph.
  explicit backend(Executor chosen = Executor{}, bool captured = false)
      : executor(chosen), captured_(captured) {}

  Executor executor;

  template <class T>
  mk::buffer<T, Executor> upload(const std::vector<T>& host) const {
    return {executor, host};
  }

  /// Poisoned, so that a test sees what was not written.
  template <class T>
  mk::buffer<T, Executor> allocate(int64_t size) const {
    mk::buffer<T, Executor> array(executor, size);
    const std::vector<unsigned char> bytes(static_cast<size_t>(size) * sizeof(T), poison);
    mk::check(executor.copy(array.data(), bytes.data(), bytes.size()));
    return array;
  }

  /// Runs `calls`, which returns a status and makes library calls only, and waits. Throws if it fails.
  template <class Calls>
  void run(Calls&& calls) const {
    mk::check(attempt(calls));
  }

  /// The same, returning the status.
  template <class Calls>
  mk::status attempt(Calls&& calls) const {
#if defined(__CUDACC__)
    if constexpr (std::is_same_v<Executor, mk::gpu>) {
      if (captured_) return through_graph(calls);
    }
#endif
    MARCHKIT_TRY(calls());
    return executor.synchronize();
  }

  bool captured() const { return captured_; }

 private:
#if defined(__CUDACC__)
  template <class Calls>
  mk::status through_graph(Calls& calls) const {
    using mk::cuda_status;
    cudaGraph_t graph = nullptr;
    cudaGraphExec_t runnable = nullptr;
    MARCHKIT_TRY(
        cuda_status(cudaStreamBeginCapture(executor.stream(), cudaStreamCaptureModeThreadLocal), "capture"));
    mk::status result = calls();
    const cudaError_t ended = cudaStreamEndCapture(executor.stream(), &graph);
    if (result.ok()) result = cuda_status(ended, "capture");
    if (result.ok()) result = cuda_status(cudaGraphInstantiate(&runnable, graph, 0), "cudaGraphInstantiate");
    if (result.ok()) result = cuda_status(cudaGraphLaunch(runnable, executor.stream()), "cudaGraphLaunch");
    if (result.ok()) result = executor.synchronize();
    if (runnable != nullptr) cudaGraphExecDestroy(runnable);
    if (graph != nullptr) cudaGraphDestroy(graph);
    return result;
  }
#endif

  bool captured_;
};

#if defined(__CUDACC__)
inline bool gpu_present() { return mk::gpu_available(); }

/// On a stream of its own, which does not wait for the default stream.
inline backend<mk::gpu> gpu_backend(bool captured) {
  static const cudaStream_t stream = [] {
    cudaStream_t created = nullptr;
    mk::check(
        mk::cuda_status(cudaStreamCreateWithFlags(&created, cudaStreamNonBlocking), "cudaStreamCreate"));
    return created;
  }();
  return backend<mk::gpu>(mk::gpu{stream}, captured);
}
#else
inline bool gpu_present() { return false; }
#endif

}  // namespace testing
