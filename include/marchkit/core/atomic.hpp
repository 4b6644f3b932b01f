#pragma once

// Relaxed integer atomics, for updates whose result does not depend on their order.

#include "config.hpp"

#if !defined(__CUDACC_RTC__) && !defined(__GNUC__)
#include <atomic>
#endif

namespace marchkit::detail {

/// Stores `desired` if the word is `expected`, and returns what it was.
MARCHKIT_INLINE uint32_t atomic_compare_exchange(uint32_t* word, uint32_t expected, uint32_t desired) {
#if defined(__CUDA_ARCH__)
  return atomicCAS(word, expected, desired);
#elif defined(__GNUC__)
  __atomic_compare_exchange_n(word, &expected, desired, false, __ATOMIC_RELAXED, __ATOMIC_RELAXED);
  return expected;
#else
  reinterpret_cast<std::atomic<uint32_t>*>(word)->compare_exchange_strong(expected, desired,
                                                                          std::memory_order_relaxed);
  return expected;
#endif
}

MARCHKIT_INLINE void raise_flag(uint32_t* flag) { static_cast<void>(atomic_compare_exchange(flag, 0, 1)); }

}  // namespace marchkit::detail
