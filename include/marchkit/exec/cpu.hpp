#pragma once

/// @file
/// The executor that runs algorithms on the host.

#include <new>

#include "../group/group.hpp"
#include "executor.hpp"

namespace marchkit {

/// Runs algorithms on host memory, and has finished when a call returns. Compiled with OpenMP, it uses all of
/// OpenMP's threads. Results do not depend on their number.
class cpu : detail::runs_on_host {
 public:
  static constexpr int group_size = single_lane::size;  ///< The lanes of a group, which is one here.

  /// An executor whose owners take their memory from `operator new`.
  cpu() = default;
  /// An executor whose owners take their memory from `source`, which must outlive them.
  explicit constexpr cpu(allocator* source) : allocator_(source) {}

  /// Calls `functor(i)` for each `int64_t i` in [0, n), in any order and perhaps on several threads at once.
  /// It does nothing unless `n` is positive.
  template <class Functor>
  status for_each(int64_t n, const Functor& functor) const {
    static_assert(!detail::is_device_lambda<Functor>,
                  "marchkit: the CPU cannot run a __device__ lambda, so mark it __host__ __device__.");
    in_batches(n, 256, functor);
    return {};
  }

  /// Calls `functor(group, shared, i)` for each `i` in [0, n), in the same way. `group` is a `single_lane`,
  /// and `shared` is a reference to an uninitialised `Functor::shared<1>`.
  template <class Functor>
  status for_each_group(int64_t n, const Functor& functor) const {
    in_batches(n, detail::clamp<int64_t>(n / 1024, 1, 64), [&functor](int64_t i) {
      typename Functor::template shared<group_size> shared;
      functor(single_lane{}, shared, i);
    });
    return {};
  }

  ///@{
  /// A check at compile time that every executor must offer: see exec/executor.hpp. The CPU has nothing to
  /// refuse.
  template <class Functor, class... Arguments>
  static void require_callable() {}
  template <class Grid, class Point>
  static void require_grid() {}
  ///@}

  /// Sets `*memory` to `bytes` bytes of host memory, or reports that there are none. Without an allocator,
  /// the memory is aligned to 64 bytes or more.
  status allocate(void** memory, size_t bytes) const {
    if (allocator_ != nullptr) return detail::allocate_from(*allocator_, memory, bytes);
    *memory = ::operator new(bytes, alignment, std::nothrow);
    if (*memory == nullptr) return {error_code::out_of_memory, "allocate", "the host has too little memory"};
    return {};
  }
  /// Frees what `allocate()` gave. Only an allocator needs the size.
  void deallocate(void* memory, size_t bytes = 0) const {
    if (allocator_ != nullptr) return allocator_->deallocate(memory, bytes);
    ::operator delete(memory, alignment);
  }
  /// Copies between any two of the host's memory and the executor's, and waits for the copy.
  status copy(void* to, const void* from, size_t bytes) const {
    if (bytes > 0) memcpy(to, from, bytes);
    return {};
  }
  /// Succeeds at once, since every call has finished when it returns.
  status synchronize() const { return {}; }

 private:
  static constexpr std::align_val_t alignment{64};

  template <class Functor>
  static void in_batches(int64_t n, int64_t batch, const Functor& functor) {
    const int64_t batches = n > 0 ? detail::divide_up(n, batch) : 0;
#if defined(_OPENMP)
#pragma omp parallel for schedule(dynamic) if (batches > 1)
#endif
    for (int64_t b = 0; b < batches; ++b) {
      const int64_t end = detail::lesser(n, (b + 1) * batch);
      for (int64_t i = b * batch; i < end; ++i) functor(i);
    }
  }

  allocator* allocator_ = nullptr;
};

}  // namespace marchkit
