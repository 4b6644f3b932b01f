#pragma once

// An executor whose groups are 32 fibers, so that a machine with no GPU runs the real warp logic. It fails a
// launch whose lanes disagree about a collective, poisons shared memory, and varies the order of the lanes to
// expose a missing sync().

#include <cstdlib>
#include <cstring>
#include <functional>

#include <marchkit/core/bits.hpp>
#include <marchkit/exec/cpu.hpp>

namespace marchkit::detail {
template <class Operation>
struct ray_sweep;
template <class Operation>
struct slice_sweep;
}  // namespace marchkit::detail

namespace testing {

inline constexpr int warp_lanes = 32;
inline constexpr size_t largest_exchange = 256;

enum class collective { shuffle, shuffle_up, shuffle_down, ballot, sync };

/// Runs body(lane) on every lane. False if the lanes diverged.
bool run_warp(const std::function<void(int)>& body, bool descending);
/// Waits for all lanes, and returns what each of them passed, largest_exchange bytes apart.
const unsigned char* exchange(int lane, collective kind, const void* value, size_t bytes);

/// Host-device only so that nvcc accepts it in the library's templates.
struct simulated_group {
  static constexpr int size = warp_lanes;
  int lane;

  MARCHKIT_HOST_DEVICE int rank() const { return lane; }
  template <class T>
  MARCHKIT_HOST_DEVICE T shuffle(T value, int source) const {
    return take(collective::shuffle, value, source & (size - 1));
  }
  template <class T>
  MARCHKIT_HOST_DEVICE T shuffle_up(T value, int n) const {
    return take(collective::shuffle_up, value, lane >= n ? lane - n : lane);
  }
  template <class T>
  MARCHKIT_HOST_DEVICE T shuffle_down(T value, int n) const {
    return take(collective::shuffle_down, value, lane + n < size ? lane + n : lane);
  }
  MARCHKIT_HOST_DEVICE uint32_t ballot([[maybe_unused]] bool vote) const {
    uint32_t votes = 0;
#if !defined(__CUDA_ARCH__)
    const unsigned char* all = exchange(lane, collective::ballot, &vote, 1);
    for (size_t i = 0; i < size; ++i) votes |= static_cast<uint32_t>(all[i * largest_exchange]) << i;
#endif
    return votes;
  }
  MARCHKIT_HOST_DEVICE void sync() const { static_cast<void>(take(collective::sync, 0, lane)); }

 private:
  template <class T>
  MARCHKIT_HOST_DEVICE T take([[maybe_unused]] collective kind, T value, [[maybe_unused]] int source) const {
    static_assert(sizeof(T) <= largest_exchange);
#if !defined(__CUDA_ARCH__)
    std::memcpy(static_cast<void*>(&value),
                exchange(lane, kind, &value, sizeof(T)) + source * largest_exchange, sizeof(T));
#endif
    return value;
  }
};

class simulated_warp : public marchkit::cpu {
 public:
  static constexpr int group_size = warp_lanes;

  template <class Functor>
  marchkit::status for_each_group(int64_t n, const Functor& functor) const {
    return run_groups(n, functor);
  }

  /// The tests' batches are small, and so are swept by rays. MARCHKIT_TEST_SLICES gives them the sweep of a
  /// large one.
  template <class Operation>
  marchkit::status for_each_group(int64_t n, const marchkit::detail::ray_sweep<Operation>& pass) const {
    if (std::getenv("MARCHKIT_TEST_SLICES") == nullptr) return run_groups(n, pass);
    return run_groups(pass.cut.slices, marchkit::detail::slice_sweep<Operation>{pass, 0});
  }

 private:
  template <class Functor>
  static marchkit::status run_groups(int64_t n, const Functor& functor) {
    using shared_type = typename Functor::template shared<group_size>;
    // Last to first, since groups must not count on their order.
    for (int64_t i = n - 1; i >= 0; --i) {
      alignas(16) unsigned char memory[sizeof(shared_type)];
      std::memset(memory, 0xa5, sizeof(memory));
      auto& shared = *reinterpret_cast<shared_type*>(memory);
      if (!run_warp([&](int lane) { functor(simulated_group{lane}, shared, i); }, i % 2 != 0)) {
        return marchkit::detail::invalid("simulated warp", "diverged at a collective");
      }
    }
    return {};
  }
};

}  // namespace testing
