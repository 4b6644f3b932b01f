#pragma once

/// @file
/// Scratch memory that grows by itself.

#include "../batch/scratch.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Owns scratch memory that grows to what each call needs. Pass it as any call's `scratch`.
///
/// Growing allocates, which a graph capture does not allow, and which invalidates graphs that were captured
/// earlier. So before you capture, run the calls once or call `reserve()`.
template <class Executor>
class workspace : detail::memory_owner {
 public:
  /// Starts with `bytes` bytes. It throws `marchkit::error` if they cannot be allocated.
  explicit workspace(Executor executor = Executor{}, int64_t bytes = 0) : memory_(executor, bytes) {}

  /// The present size, which is the most that has been asked of it.
  int64_t bytes() const { return memory_.size(); }
  /// Grows to at least `size` bytes, and never shrinks. It throws `marchkit::error` on failure.
  void reserve(int64_t size) { check(try_reserve(size)); }

  /// Lets a call grow this workspace and use it. A failure to grow becomes that call's status.
  operator scratch_view() {
    return {this, [](void* owner, int64_t size, void** memory) {
              auto& self = *static_cast<workspace*>(owner);
              const status result = self.try_reserve(size);
              *memory = self.memory_.data();
              return result;
            }};
  }

 private:
  status try_reserve(int64_t size) { return size > bytes() ? memory_.try_resize(size) : status{}; }

  buffer<uint8_t, Executor> memory_;
};

}  // namespace marchkit
