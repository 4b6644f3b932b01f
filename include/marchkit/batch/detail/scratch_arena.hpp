#pragma once

#include "../scratch.hpp"

namespace marchkit::detail {

/// Hands out aligned arrays from scratch memory, one after another.
class scratch_arena {
 public:
  static constexpr int64_t alignment = 16;

  /// What take<T>(count) may use up.
  template <class T>
  static constexpr int64_t bytes_for(int64_t count) {
    return count * static_cast<int64_t>(sizeof(T)) + alignment;
  }

  scratch_arena() = default;
  scratch_arena(void* memory, int64_t bytes) : next_(static_cast<uint8_t*>(memory)), left_(bytes) {}

  template <class T>
  T* take(int64_t count) {
    static_assert(alignof(T) <= alignment, "marchkit: values may be aligned to at most 16 bytes.");
    const auto padding = static_cast<int64_t>((0 - reinterpret_cast<size_t>(next_)) % alignment);
    uint8_t* const start = next_ + padding;
    const int64_t used = padding + count * static_cast<int64_t>(sizeof(T));
    next_ += used;
    left_ -= used;
    return reinterpret_cast<T*>(start);
  }

  int64_t bytes_left() const { return left_; }
  /// What has not been taken, for a nested call.
  scratch_view rest() const { return {next_, left_}; }

 private:
  uint8_t* next_ = nullptr;
  int64_t left_ = 0;
};

}  // namespace marchkit::detail
