#pragma once

#include "../core/segments.hpp"
#include "cpu.hpp"

namespace marchkit {
namespace detail {

/// What only a kind of executor knows about its memory. checked.cuh has the GPU's.
template <class Executor>
struct inspector {
  static_assert(std::is_base_of_v<cpu, Executor>,
                "marchkit: to check a GPU executor, include <marchkit/exec/checked.cuh>.");

  static status memory(const char* /*name*/, const void* /*pointer*/) { return {}; }
  static status can_read(const Executor& /*executor*/, const char* /*name*/) { return {}; }
};

}  // namespace detail

/// The checking mode: checked{gpu{stream}} or checked{cpu{}} is that executor, and also refuses, by name and
/// before anything is written,
///
///   - offsets that are negative, not sorted or past the arrays;
///   - on the GPU, pageable host memory and the memory of another device.
///
/// Reading offsets waits for the stream. A graph capture forbids that, so there a call on packed offsets is
/// refused, and the capture stays valid. Pointers inside your own functors are not seen.
template <class Executor>
class checked : public Executor {
 public:
  checked() = default;
  explicit checked(const Executor& executor) : Executor(executor) {}

  status inspect_memory(const char* name, const void* pointer) const {
    return detail::inspector<Executor>::memory(name, pointer);
  }

  status inspect_offsets(const char* name, const segments& layout) const {
    MARCHKIT_TRY(detail::inspector<Executor>::can_read(*this, name));
    // Piece by piece, because algorithms do not allocate.
    constexpr int64_t piece = 8192;
    int32_t host[piece];
    const span<const int32_t> offsets = layout.offsets();
    int32_t previous = 0;
    for (int64_t start = 0; start < offsets.size(); start += piece) {
      const int64_t count = detail::lesser(offsets.size() - start, int64_t{piece});
      MARCHKIT_TRY(this->copy(host, offsets.data() + start, static_cast<size_t>(count) * sizeof(int32_t)));
      for (int64_t i = 0; i < count; ++i) {
        if (host[i] < 0) return detail::invalid(name, "holds a negative offset");
        if (host[i] < previous)
          return detail::invalid(name, "is not sorted: an offset is below the one before", previous, host[i]);
        if (host[i] > layout.capacity())
          return detail::invalid(name, "runs past the capacity of the arrays", layout.capacity(), host[i]);
        previous = host[i];
      }
    }
    return {};
  }
};

}  // namespace marchkit
