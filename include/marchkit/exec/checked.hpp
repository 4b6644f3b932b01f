#pragma once

/// @file
/// The checking mode, which finds wrong pointers and wrong contents of arrays.

#include "../core/segments.hpp"
#include "cpu.hpp"
#include "detail/value_inspector.hpp"

namespace marchkit {

/// An executor that also checks the pointers and the contents of arrays, for debugging.
///
/// `checked{gpu{stream}}` or `checked{cpu{}}` runs calls as that executor does. It also refuses the
/// following, by name and before anything is written:
///
/// - offsets that are negative, not sorted or past the arrays;
/// - a sample that ends before it starts;
/// - samples out of order, for a depth, a distortion loss or resampling, and unsorted edges or keys;
/// - an index that is repeated in the backward pass of a gather, or in a ray's order of parts;
/// - an index that is too large, in a scatter or a sort;
/// - on the GPU, pageable host memory and the memory of another device.
///
/// Reading an array waits for the stream. A graph capture forbids that, so there a call on packed offsets is
/// refused, and the capture stays valid. Of other calls, only the pointers are checked there. Pointers inside
/// your own functors are not seen.
template <class Executor>
class checked : public Executor {
 public:
  /// Wraps a default executor.
  checked() = default;
  /// Wraps a copy of `executor`.
  explicit checked(const Executor& executor) : Executor(executor) {}

  /// Checks that the executor can use the memory at `pointer`. Algorithms call it for their arrays, and
  /// `name` is the argument that a failure names.
  status inspect_memory(const char* name, const void* pointer) const {
    return detail::inspector<Executor>::memory(name, pointer);
  }

  /// Copies a packed layout's offsets to the host, and checks that they ascend from 0 or more to at most the
  /// capacity. Algorithms call it for their layouts, and `name` is the argument that a failure names.
  status inspect_offsets(const char* name, const segments& layout) const {
    MARCHKIT_TRY(detail::inspector<Executor>::can_read(*this, name));
    status copied;
    detail::host_reader<Executor, int32_t, 1> offsets(*this, layout.offsets(), copied);
    int32_t previous = 0;
    for (int64_t i = 0; i < layout.offsets().size(); ++i) {
      const int32_t offset = offsets(i);
      MARCHKIT_TRY(copied);
      if (offset < 0) return detail::invalid(name, "holds a negative offset");
      if (offset < previous)
        return detail::invalid(name, "is not sorted: an offset is below the one before", previous, offset);
      if (offset > layout.capacity())
        return detail::invalid(name, "runs past the capacity of the arrays", layout.capacity(), offset);
      previous = offset;
    }
    return {};
  }

  /// Lets the library's own checks of arguments read arrays. Your code has no need to call it.
  friend detail::value_inspector<Executor> values_in(detail::nothing /*tag*/, const checked& executor) {
    return detail::value_inspector<Executor>(executor);
  }
};

}  // namespace marchkit
