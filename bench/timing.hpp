#pragma once

// Each row reports the median time of one call, in microseconds.

#include <benchmark/benchmark.h>

#include <algorithm>
#include <chrono>
#include <functional>
#include <vector>

#include <marchkit/exec/cpu.hpp>
#include <marchkit/host/check.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

namespace bench {

namespace mk = marchkit;

using call = std::function<mk::status()>;

/// Repeats a measurement for about a tenth of a second, 3 to 25 times.
inline double median_of(const std::function<double()>& seconds) {
  const int count = static_cast<int>(std::clamp(0.1 / seconds(), 3.0, 25.0)) | 1;
  std::vector<double> times(count);
  for (double& time : times) time = seconds();
  std::sort(times.begin(), times.end());
  return times[count / 2];
}

/// `prepare` runs before each call, outside the timing.
inline double median_seconds(const mk::cpu& /*executor*/, const call& work, const call& prepare = {}) {
  return median_of([&] {
    if (prepare) mk::check(prepare());
    const auto start = std::chrono::steady_clock::now();
    mk::check(work());
    return std::chrono::duration<double>(std::chrono::steady_clock::now() - start).count();
  });
}

#if defined(__CUDACC__)
inline void check_cuda(cudaError_t error) { mk::check(mk::cuda_status(error, "a benchmark's CUDA call")); }

class stopwatch {
 public:
  explicit stopwatch(cudaStream_t stream) : stream_(stream) {
    check_cuda(cudaEventCreate(&start_));
    check_cuda(cudaEventCreate(&stop_));
  }
  stopwatch(const stopwatch&) = delete;
  stopwatch& operator=(const stopwatch&) = delete;
  ~stopwatch() {
    cudaEventDestroy(start_);
    cudaEventDestroy(stop_);
  }

  double seconds(const call& work) const {
    check_cuda(cudaEventRecord(start_, stream_));
    mk::check(work());
    check_cuda(cudaEventRecord(stop_, stream_));
    check_cuda(cudaEventSynchronize(stop_));
    float milliseconds = 0.0f;
    check_cuda(cudaEventElapsedTime(&milliseconds, start_, stop_));
    return 1e-3 * milliseconds;
  }

 private:
  cudaStream_t stream_;
  cudaEvent_t start_ = nullptr, stop_ = nullptr;
};

/// A graph of `repeats` calls in a row.
class timed_graph {
 public:
  timed_graph(const mk::gpu& executor, const call& work, int repeats)
      : stream_(executor.stream()), repeats_(repeats) {
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeGlobal));
    mk::status result;
    for (int i = 0; i < repeats && result.ok(); ++i) result = work();
    const cudaError_t ended = cudaStreamEndCapture(stream_, &graph_);
    mk::check(result);
    check_cuda(ended);
    check_cuda(cudaGraphInstantiate(&runnable_, graph_, 0));
  }
  timed_graph(const timed_graph&) = delete;
  timed_graph& operator=(const timed_graph&) = delete;
  ~timed_graph() {
    cudaGraphExecDestroy(runnable_);
    cudaGraphDestroy(graph_);
  }

  double seconds_per_call() const {
    return watch_.seconds([&] {
      return mk::cuda_status(cudaGraphLaunch(runnable_, stream_), "cudaGraphLaunch");
    }) / repeats_;
  }

 private:
  cudaStream_t stream_;
  int repeats_;
  cudaGraph_t graph_ = nullptr;
  cudaGraphExec_t runnable_ = nullptr;
  stopwatch watch_{stream_};
};

inline double median_seconds(const mk::gpu& executor, const call& work, const call& prepare = {}) {
  mk::check(work());  // Grows the workspace, which a capture cannot.
  const timed_graph once(executor, work, 1);
  if (prepare) {
    return median_of([&] {
      mk::check(prepare());
      return once.seconds_per_call();
    });
  }
  const timed_graph many(executor, work,
                         static_cast<int>(std::clamp(2e-3 / once.seconds_per_call(), 1.0, 100.0)));
  return median_of([&] { return many.seconds_per_call(); });
}
#endif

}  // namespace bench
