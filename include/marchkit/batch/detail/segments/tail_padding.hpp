#pragma once

// Fills the rows after the live samples. The host does not know how many there are, so a bounded number of
// threads stride over them.

#include "../arguments.hpp"

namespace marchkit::detail {

template <class T>
struct tail_padding {
  segments layout;
  int64_t multiple, threads;
  T value;
  view<T, dynamic_channels> array;
  int32_t* padded_count;

  template <class Options>
  tail_padding(const segments& rays, const Options& options, const view<T, dynamic_channels>& rows)
      : layout(rays),
        multiple(options.multiple),
        threads(clamp<int64_t>((multiple > 0 ? multiple : rays.capacity()) * rows.channels(), 1, 1 << 18)),
        value(encode<T>(options.value)),
        array(rows),
        padded_count(options.padded_count) {}

  MARCHKIT_INLINE void operator()(int64_t thread) const {
    const int64_t live = layout.live_samples(), channels = array.channels();
    const int64_t end = multiple > 0 ? divide_up(live, multiple) * multiple : layout.capacity();
    if (thread == 0 && padded_count != nullptr) *padded_count = static_cast<int32_t>(end);
    for (int64_t i = live * channels + thread; i < end * channels; i += threads) {
      // Contiguous rows need no division.
      (array.tight() ? array.base()[i] : array(i / channels, static_cast<int>(i % channels))) = value;
    }
  }
};

}  // namespace marchkit::detail
