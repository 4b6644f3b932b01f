// The three things that training does differently on each executor: replaying a step, timing, and
// measuring memory.
#pragma once

#include <cstdint>
#include <functional>
#include <memory>
#include <optional>
#include <utility>
#include <vector>

#include "examples/common/device.hpp"
#ifdef __CUDACC__
#include "examples/train_nerf/field/launch.cuh"
#endif

namespace nerf {

/// Does the same work again at each call.
template <class Executor>
class replay {
 public:
  replay(const Executor& /*ex*/, std::function<void()> work) : work_(std::move(work)) {}
  void operator()() const { work_(); }

 private:
  std::function<void()> work_;
};

/// Numbered moments in the executor's work.
template <class Executor>
class time_stamps {
 public:
  explicit time_stamps(const Executor& /*ex*/) {}
  void record(size_t i) {
    if (i >= times_.size()) times_.resize(i + 1);
    times_[i] = clock_.seconds();
  }
  double seconds_between(size_t first, size_t second) const { return times_[second] - times_[first]; }

 private:
  common::stopwatch clock_;
  std::vector<double> times_;
};

inline std::optional<uint64_t> gpu_bytes_in_use(const marchkit::cpu& /*ex*/) { return std::nullopt; }

#ifdef __CUDACC__
template <class Handle>
using cuda_owner = std::unique_ptr<std::remove_pointer_t<Handle>, cudaError_t (*)(Handle)>;

/// Captures the work in a graph, without running it.
template <>
class replay<marchkit::gpu> {
 public:
  replay(const marchkit::gpu& ex, const std::function<void()>& work) : stream_(ex.stream()) {
    cudaGraph_t captured = nullptr;
    check_cuda(cudaStreamBeginCapture(stream_, cudaStreamCaptureModeThreadLocal));
    work();
    check_cuda(cudaStreamEndCapture(stream_, &captured));
    const cuda_owner<cudaGraph_t> graph(captured, cudaGraphDestroy);
    cudaGraphExec_t ready = nullptr;
    check_cuda(cudaGraphInstantiateWithFlags(&ready, graph.get(), 0));
    ready_.reset(ready);
  }
  void operator()() const { check_cuda(cudaGraphLaunch(ready_.get(), stream_)); }

 private:
  cudaStream_t stream_;
  cuda_owner<cudaGraphExec_t> ready_{nullptr, cudaGraphExecDestroy};
};

template <>
class time_stamps<marchkit::gpu> {
 public:
  explicit time_stamps(const marchkit::gpu& ex) : stream_(ex.stream()) {}
  void record(size_t i) {
    while (i >= events_.size()) {
      cudaEvent_t event = nullptr;
      check_cuda(cudaEventCreate(&event));
      events_.emplace_back(event, cudaEventDestroy);
    }
    check_cuda(cudaEventRecord(events_[i].get(), stream_));
  }
  double seconds_between(size_t first, size_t second) const {
    float milliseconds = 0;
    check_cuda(cudaEventSynchronize(events_[second].get()));
    check_cuda(cudaEventElapsedTime(&milliseconds, events_[first].get(), events_[second].get()));
    return milliseconds / 1e3;
  }

 private:
  cudaStream_t stream_;
  std::vector<cuda_owner<cudaEvent_t>> events_;
};

/// On the whole GPU, so CUDA's own memory and that of other programs count too.
inline std::optional<uint64_t> gpu_bytes_in_use(const marchkit::gpu& /*ex*/) {
  size_t unused = 0, total = 0;
  check_cuda(cudaMemGetInfo(&unused, &total));
  return total - unused;
}
#endif

}  // namespace nerf
