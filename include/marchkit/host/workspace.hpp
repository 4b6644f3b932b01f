#pragma once

#include "../batch/scratch.hpp"
#include "buffer.hpp"

namespace marchkit {

/// Scratch memory that grows to what each call needs; pass it as any call's `scratch`. Growing allocates,
/// which a graph capture does not allow and which invalidates earlier captures: first run the calls once, or
/// reserve().
template <class Executor>
class workspace : detail::memory_owner {
 public:
  explicit workspace(Executor executor = Executor{}, int64_t bytes = 0) : memory_(executor, bytes) {}

  int64_t bytes() const { return memory_.size(); }
  void reserve(int64_t size) { check(try_reserve(size)); }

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
