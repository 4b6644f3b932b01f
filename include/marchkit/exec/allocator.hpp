#pragma once

#include "../core/config.hpp"

namespace marchkit {

/// Your own source of memory for the owners in host/, such as a framework's caching allocator. Give an
/// executor a pointer to one, which must outlive every owner that is made from it.
class allocator {
 public:
  virtual ~allocator() = default;

  /// Memory that the executor can use, aligned to at least 16 bytes, or null if there is none. `bytes` is
  /// positive.
  virtual void* allocate(size_t bytes) = 0;
  /// Work that uses the memory may still be queued on the executor's stream.
  virtual void deallocate(void* memory, size_t bytes) noexcept = 0;
};

}  // namespace marchkit
