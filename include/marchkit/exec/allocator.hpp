#pragma once

/// @file
/// The interface through which the owners can take memory from your own allocator.

#include "../core/config.hpp"

namespace marchkit {

/// Your own source of memory for the owners in host/, such as a framework's caching allocator. Derive from
/// it, and give an executor a pointer to your object, which must outlive every owner that is made from that
/// executor.
class allocator {
 public:
  /// The library never destroys an allocator.
  virtual ~allocator() = default;

  /// Must give memory that the executor can use, aligned to at least 16 bytes, or null if there is none.
  /// `bytes` is positive.
  virtual void* allocate(size_t bytes) = 0;
  /// Takes back what `allocate()` gave for the same `bytes`. Work that uses the memory may still be queued on
  /// the executor's stream.
  virtual void deallocate(void* memory, size_t bytes) noexcept = 0;
};

}  // namespace marchkit
