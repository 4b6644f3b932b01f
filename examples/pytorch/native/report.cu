#include "report.hpp"

#include <atomic>
#include <chrono>
#include <new>

namespace native {

mk::status report_slot(const mk::cpu& /*executor*/, mk::sample_report** slot) {
  thread_local mk::sample_report report;
  *slot = &report;
  return {};
}

#if defined(__CUDACC__)
namespace {

struct pinned_report {
  void* memory = nullptr;
  ~pinned_report() {
    if (memory != nullptr) static_cast<void>(cudaFreeHost(memory));
  }
};

/// A kernel writes each field once, in no order, and none is negative.
constexpr mk::sample_report unwritten{-1, -1, -1, -1, -1, -1, -1, -1};

bool has_arrived(const volatile mk::sample_report& report) {
  // This stops compiling if the report gains a field, which `unwritten` then needs too.
  const auto& [needed, stored, whole, capped, too_long, too_fine, invalid, longest] = report;
  const bool arrived = needed >= 0 && stored >= 0 && whole >= 0 && capped >= 0 && too_long >= 0 &&
                       too_fine >= 0 && invalid >= 0 && longest >= 0;
  std::atomic_thread_fence(std::memory_order_acquire);
  return arrived;
}

}  // namespace

/// The kernel writes straight to pinned host memory, which saves a copy. A thread waits for each report
/// before it asks for the next, so it needs only one.
mk::status report_slot(const mk::gpu& /*executor*/, mk::sample_report** slot) {
  thread_local pinned_report report;
  if (report.memory == nullptr) {
    MARCHKIT_TRY(mk::cuda_status(
        cudaHostAlloc(&report.memory, sizeof(mk::sample_report), cudaHostAllocPortable | cudaHostAllocMapped),
        "cudaHostAlloc"));
  }
  *slot = new (report.memory) mk::sample_report(unwritten);
  return {};
}

/// The report comes before its kernel has stored the samples, so watching for it lets Python go on meanwhile.
/// A longer wait, or one for a kernel that failed, is left to CUDA.
mk::status wait_for(const mk::gpu& executor, const mk::sample_report* slot) {
  const auto deadline = std::chrono::steady_clock::now() + std::chrono::microseconds(60);
  while (std::chrono::steady_clock::now() < deadline) {
    if (has_arrived(*slot)) return {};
  }
  return executor.synchronize();
}
#endif

}  // namespace native
