#pragma once

// The rows that a call works on, where it does not matter which ray each is on.

#include "arguments.hpp"

namespace marchkit::detail {

/// All of an array as one ray. A size that is not valid gives a layout that is refused.
constexpr segments all_rows(int64_t rows) { return segments::dense(1, rows); }

MARCHKIT_INLINE bool is_live(const segments& layout, int64_t row) {
  return row >= layout.offset(0) && row < layout.live_samples();
}

template <class T>
struct zeroing {
  view<T, dynamic_channels> array;
  MARCHKIT_INLINE void operator()(int64_t i) const {
    array(i / array.channels(), static_cast<int>(i % array.channels())) = T{};
  }
};

template <class T>
struct filling {
  T* array;
  T value;
  MARCHKIT_INLINE void operator()(int64_t i) const { array[i] = value; }
};

}  // namespace marchkit::detail
