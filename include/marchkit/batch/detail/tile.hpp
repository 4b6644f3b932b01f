#pragma once

// A tile is Items samples in a row for each lane of a group. Contiguous, aligned arrays are read and
// written 16 bytes at a time; any other layout takes the same path an element at a time.

#include "../../core/bits.hpp"
#include "../../core/view.hpp"

namespace marchkit::detail {

/// One lane's part of a tile.
template <int Items>
struct tile {
  int first = 0;       ///< The lane's first sample, a multiple of Items.
  uint32_t valid = 0;  ///< Bit j: sample first + j is to be processed.
  uint32_t heads = 0;  ///< Bit j: it is its ray's first.
  uint32_t tails = 0;  ///< Bit j: it is its ray's last.
  int rays[Items] = {};
  int first_ray = 0;       ///< Of the run.
  int ahead = 0;           ///< How many rows on the lane's next tile is, or 0.
  int begin = 0, end = 0;  ///< The samples to be processed, over all lanes.
  bool readable = false;   ///< Whether the lane may load all its rows, valid or not.
  bool all_tight = false;  ///< A constant that spares the compiler the other layouts.

  /// Starts the lane at `row`, and makes its samples in [from, to) the valid ones.
  MARCHKIT_INLINE void place(int row, int from, int to) {
    first = row;
    valid = bits_below(clamp(to - row, 0, Items)) & ~bits_below(clamp(from - row, 0, Items));
  }

  MARCHKIT_INLINE bool has(int j) const { return ((valid >> j) & 1u) != 0; }
  MARCHKIT_INLINE bool whole() const { return valid == bits_through(Items - 1); }
};

/// Count values in registers. Small types stay packed in words, so that nothing waits for a load before
/// the values are used.
template <class T, int Count>
class packet {
  static constexpr int size = sizeof(T), bytes = Count * size;
  static constexpr bool in_words = (size == 1 || size == 2 || size == 4 || size == 8) && bytes % 4 == 0;
  static constexpr int per_word = in_words && size < 4 ? 4 / size : 1;
  using bits = conditional<size == 1, uint8_t,
                           conditional<size == 2, uint16_t, conditional<size == 4, uint32_t, uint64_t>>>;
  using word = conditional<in_words, conditional<size == 8, uint64_t, uint32_t>, T>;

 public:
  /// The alignment that read() and write() need; 0 if they cannot be used.
  static constexpr int alignment = !in_words ? 0 : (bytes % 16 == 0 ? 16 : (bytes % 8 == 0 ? 8 : 4));

  MARCHKIT_INLINE T stored(int i) const {
    if constexpr (in_words) {
      return bit_cast<T>(static_cast<bits>(words_[i / per_word] >> (8 * size * (i % per_word))));
    } else {
      return words_[i];
    }
  }
  MARCHKIT_INLINE computed<T> operator[](int i) const { return decode<T>(stored(i)); }

  /// Each value may be set once.
  MARCHKIT_INLINE void set_stored(int i, T value) {
    if constexpr (in_words) {
      words_[i / per_word] |= static_cast<word>(bit_cast<bits>(value)) << (8 * size * (i % per_word));
    } else {
      words_[i] = value;
    }
  }
  MARCHKIT_INLINE void set(int i, computed<T> value) { set_stored(i, encode<T>(value)); }

  MARCHKIT_INLINE void read(const T* from) {
#if defined(__CUDA_ARCH__)
    MARCHKIT_UNROLL
    for (int i = 0; i < bytes / vector_bytes; ++i) {
      const vector loaded = reinterpret_cast<const vector*>(from)[i];
      memcpy(static_cast<void*>(words_ + i * vector_bytes / sizeof(word)), &loaded, vector_bytes);
    }
#else
    memcpy(static_cast<void*>(words_), static_cast<const void*>(from), bytes);
#endif
  }

  MARCHKIT_INLINE void write(T* to) const {
#if defined(__CUDA_ARCH__)
    MARCHKIT_UNROLL
    for (int i = 0; i < bytes / vector_bytes; ++i) {
      vector storing;
      memcpy(&storing, static_cast<const void*>(words_ + i * vector_bytes / sizeof(word)), vector_bytes);
#if defined(__NVCC__)
      // The intrinsic keeps the compiler from merging this with the element-wise path and splitting it.
      __stwb(reinterpret_cast<vector*>(to) + i, storing);
#else
      reinterpret_cast<vector*>(to)[i] = storing;
#endif
    }
#else
    memcpy(static_cast<void*>(to), static_cast<const void*>(words_), bytes);
#endif
  }

 private:
#if defined(__CUDA_ARCH__)
  using vector = conditional<alignment == 16, uint4, conditional<alignment == 8, uint2, uint32_t>>;
  static constexpr int vector_bytes = sizeof(vector);
#endif
  word words_[Count / per_word] = {};
};

template <int Alignment, class T>
MARCHKIT_INLINE bool is_aligned(const T* address) {
  return (reinterpret_cast<size_t>(address) & (Alignment - 1)) == 0;
}

/// Asks for memory that a later tile will read, which costs no register.
MARCHKIT_INLINE void prefetch([[maybe_unused]] const void* address) {
#if defined(__CUDA_ARCH__)
  asm volatile("prefetch.global.L2 [%0];" ::"l"(address));
#endif
}

/// The same for a whole range, from one lane, where the GPU can.
MARCHKIT_INLINE void prefetch_range([[maybe_unused]] const void* first, [[maybe_unused]] int bytes) {
#if defined(__CUDA_ARCH__) && __CUDA_ARCH__ >= 900
  if (bytes >= 16)
    asm volatile(
        "cp.async.bulk.prefetch.L2.global [%0], %1;" ::"l"(reinterpret_cast<size_t>(first) & ~size_t{15}),
        "r"(bytes & ~15));
#endif
}

/// The lane's rows, with value (j, c) at j * Channels + c. Rows that are not valid are zero, unless
/// the lane is `readable`.
template <int Items, class T, int Channels>
MARCHKIT_INLINE packet<T, Items * Channels> load_rows(const view<const T, Channels>& array,
                                                      const tile<Items>& at) {
  using result_type = packet<T, Items * Channels>;
  result_type result;
  if constexpr (result_type::alignment != 0) {
    if ((at.all_tight || array.tight()) && at.readable) {
      const T* const rows = array.base() + static_cast<int64_t>(at.first) * Channels;
      if (at.valid != 0) result.read(rows);
      if (at.ahead != 0) prefetch(rows + static_cast<int64_t>(at.ahead) * Channels);
      return result;
    }
  }
  if (at.valid == 0) return result;
  const int64_t row_stride = at.all_tight ? Channels : array.row_stride(),
                channel_stride = at.all_tight ? 1 : array.channel_stride();
  int64_t row = at.first * row_stride;
  MARCHKIT_UNROLL
  for (int j = 0; j < Items; ++j, row += row_stride) {
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c) {
      if (at.has(j)) result.set_stored(j * Channels + c, array.base()[row + c * channel_stride]);
    }
  }
  return result;
}

/// Zeros for an absent array.
template <int Items, class T, int Channels>
MARCHKIT_INLINE packet<T, Items * Channels> load_rows_if_present(const view<const T, Channels>& array,
                                                                 const tile<Items>& at) {
  return array.present() ? load_rows(array, at) : packet<T, Items * Channels>{};
}

/// Stores value(j, c) in the lane's valid rows, unless the array is absent.
template <int Items, class T, int Channels, class Value>
MARCHKIT_INLINE void store_rows(const view<T, Channels>& array, const tile<Items>& at, Value value) {
  if (!array.present()) return;
  using packet_type = packet<T, Items * Channels>;
  packet_type values;
  MARCHKIT_UNROLL
  for (int i = 0; i < Items * Channels; ++i) values.set(i, value(i / Channels, i % Channels));
  const auto store_each = [&](int64_t row_stride, int64_t channel_stride) {
    T* row = array.base() + at.first * row_stride;
    MARCHKIT_UNROLL
    for (int j = 0; j < Items; ++j, row += row_stride) {
      MARCHKIT_UNROLL
      for (int c = 0; c < Channels; ++c) {
        if (at.has(j)) row[c * channel_stride] = values.stored(j * Channels + c);
      }
    }
  };
  if (at.valid == 0) return;
  if constexpr (packet_type::alignment != 0) {
    if (at.all_tight || array.tight()) {
      if (at.whole()) {
        values.write(array.base() + static_cast<int64_t>(at.first) * Channels);
      } else {
        store_each(Channels, 1);
      }
      return;
    }
  }
  store_each(array.row_stride(), array.channel_stride());
}

template <class... Views>
bool tight_or_absent(const Views&... arrays) {
  return ((arrays.tight() || !arrays.present()) && ...);
}

/// A view whose channel count is known to be Channels.
template <int Channels, class T, int Any>
MARCHKIT_INLINE view<T, Channels> with_channels(const view<T, Any>& array) {
  return {array.base(), array.rows(), array.channels(), array.row_stride(), array.channel_stride()};
}

}  // namespace marchkit::detail
