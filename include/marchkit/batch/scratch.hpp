#pragma once

/// @file
/// The temporary memory of a call.

#include "../core/span.hpp"
#include "../core/status.hpp"

namespace marchkit {

/// Temporary memory for one call, in the executor's memory. Pass a `workspace`, which grows as needed, or an
/// array of at least as many bytes as the call's comment asks for. It needs no alignment and no clearing, and
/// calls on one stream can share it. It must not overlap a call's other arrays.
class scratch_view {
 public:
  /// A function that makes `bytes` bytes available at `*memory`, for an owner with its own allocator.
  using reserve_function = status (*)(void* owner, int64_t bytes, void** memory);

  /// Makes a view of no memory, which serves a call that needs 0 bytes.
  scratch_view() = default;
  /// Views `bytes` bytes from `memory` on.
  scratch_view(void* memory, int64_t bytes) : target_(memory), bytes_(bytes) {}
  /// Makes a view that gets its memory by calling `reserve` with `owner`, whenever a call needs some.
  scratch_view(void* owner, reserve_function reserve) : target_(owner), reserve_(reserve) {}
  /// Views an array of bytes, such as a `span` or a `buffer` of `uint8_t`.
  template <class Bytes, detail::enable_if<sizeof(detail::element_of<Bytes>) == 1> = 0>
  scratch_view(Bytes&& array)
      : scratch_view(detail::raw_pointer(array.data()), static_cast<int64_t>(array.size())) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(scratch_view)

  /// Sets `*memory` to the start of `bytes` bytes. If there are fewer, it returns
  /// `error_code::scratch_too_small`, or the failure of the owner's function.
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
