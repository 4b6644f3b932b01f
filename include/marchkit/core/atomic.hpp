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

/// Sets or clears some bits. It looks first, since many threads often ask for what is so already.
MARCHKIT_INLINE void atomic_assign_bits(uint32_t* word, uint32_t bits, bool value) {
  const uint32_t wanted = value ? bits : 0u;
#if defined(__CUDA_ARCH__)
  if ((*static_cast<volatile uint32_t*>(word) & bits) == wanted) return;
  static_cast<void>(value ? atomicOr(word, bits) : atomicAnd(word, ~bits));
#elif defined(__GNUC__)
  if ((__atomic_load_n(word, __ATOMIC_RELAXED) & bits) == wanted) return;
  static_cast<void>(value ? __atomic_fetch_or(word, bits, __ATOMIC_RELAXED)
                          : __atomic_fetch_and(word, ~bits, __ATOMIC_RELAXED));
#else
  auto& shared = *reinterpret_cast<std::atomic<uint32_t>*>(word);
  if ((shared.load(std::memory_order_relaxed) & bits) == wanted) return;
  static_cast<void>(value ? shared.fetch_or(bits, std::memory_order_relaxed)
                          : shared.fetch_and(~bits, std::memory_order_relaxed));
#endif
}

MARCHKIT_INLINE void atomic_add(uint64_t* word, uint64_t term) {
#if defined(__CUDA_ARCH__)
  atomicAdd(reinterpret_cast<unsigned long long*>(word), term);
#elif defined(__GNUC__)
  __atomic_fetch_add(word, term, __ATOMIC_RELAXED);
#else
  reinterpret_cast<std::atomic<uint64_t>*>(word)->fetch_add(term, std::memory_order_relaxed);
#endif
}

MARCHKIT_INLINE void atomic_or(uint64_t* word, uint64_t bits) {
#if defined(__CUDA_ARCH__)
  atomicOr(reinterpret_cast<unsigned long long*>(word), bits);
#elif defined(__GNUC__)
  __atomic_fetch_or(word, bits, __ATOMIC_RELAXED);
#else
  reinterpret_cast<std::atomic<uint64_t>*>(word)->fetch_or(bits, std::memory_order_relaxed);
#endif
}

/// Makes the word at least `least`. It looks first, as above.
MARCHKIT_INLINE void atomic_raise(uint32_t* word, uint32_t least) {
#if defined(__CUDA_ARCH__)
  if (*static_cast<volatile uint32_t*>(word) < least) atomicMax(word, least);
#else
#if defined(__GNUC__)
  uint32_t seen = __atomic_load_n(word, __ATOMIC_RELAXED);
#else
  uint32_t seen = reinterpret_cast<std::atomic<uint32_t>*>(word)->load(std::memory_order_relaxed);
#endif
  while (seen < least) seen = atomic_compare_exchange(word, seen, least);
#endif
}

MARCHKIT_INLINE void raise_flag(uint32_t* flag) { static_cast<void>(atomic_compare_exchange(flag, 0, 1)); }

}  // namespace marchkit::detail
