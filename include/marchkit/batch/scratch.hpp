#pragma once

#include "../core/span.hpp"
#include "../core/status.hpp"

namespace marchkit {

/// Temporary memory for one call, in the executor's memory: a byte array of at least the size that the
/// call's *_scratch_bytes() gives, or a `workspace`, which grows to it. It needs no alignment and no
/// contents, and calls on one stream can share it.
class scratch_view {
 public:
  /// Makes `bytes` bytes available at `*memory`, for an owner with its own allocator.
  using reserve_function = status (*)(void* owner, int64_t bytes, void** memory);

  scratch_view() = default;
  scratch_view(void* memory, int64_t bytes) : target_(memory), bytes_(bytes) {}
  scratch_view(void* owner, reserve_function reserve) : target_(owner), reserve_(reserve) {}
  template <class Bytes, detail::enable_if<sizeof(detail::element_of<Bytes>) == 1> = 0>
  scratch_view(Bytes&& array)
      : scratch_view(detail::raw_pointer(array.data()), static_cast<int64_t>(array.size())) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(scratch_view)

  /// The start of `bytes` bytes, or why there are none.
  status acquire(int64_t bytes, void** memory) const {
    if (reserve_ != nullptr) return reserve_(target_, bytes, memory);
    const int64_t available = target_ == nullptr ? 0 : bytes_;
    if (available < bytes)
      return {error_code::scratch_too_small, "scratch", "has too few bytes", bytes, available};
    *memory = target_;
    return {};
  }

 private:
  void* target_ = nullptr;
  int64_t bytes_ = 0;
  reserve_function reserve_ = nullptr;
};

}  // namespace marchkit
