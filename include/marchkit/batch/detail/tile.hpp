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
  int begin = 0, end = 0;  ///< The samples to be processed, over all lanes.
  int live_end = 0;        ///< Rows up to here may be read, valid or not.

  MARCHKIT_INLINE bool has(int j) const { return ((valid >> j) & 1u) != 0; }
  MARCHKIT_INLINE bool whole() const { return valid == bits_through(Items - 1); }
};

/// Count values in registers. Small types stay packed in words, so that nothing waits for a load before
/// the values are used.
template <class T, int Count>
class packet {
  static constexpr int size = sizeof(T), bytes = Count * size;
  static constexpr bool in_words = (size == 1 || size == 2 || size == 4) && bytes % 4 == 0;
  static constexpr int per_word = in_words ? 4 / size : 1;
  using word = conditional<in_words, uint32_t, T>;
  using bits = conditional<size == 1, uint8_t, conditional<size == 2, uint16_t, uint32_t>>;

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
      words_[i / per_word] |= static_cast<uint32_t>(bit_cast<bits>(value)) << (8 * size * (i % per_word));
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
      memcpy(static_cast<void*>(words_ + i * vector_bytes / 4), &loaded, vector_bytes);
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
      memcpy(&storing, static_cast<const void*>(words_ + i * vector_bytes / 4), vector_bytes);
      // The intrinsic keeps the compiler from merging this with the element-wise path and splitting it.
      __stwb(reinterpret_cast<vector*>(to) + i, storing);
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

template <int Alignment, class T, int Channels>
MARCHKIT_INLINE bool rows_are_contiguous(const view<T, Channels>& array) {
  return array.row_stride() == Channels && (Channels == 1 || array.channel_stride() == 1) &&
         is_aligned<Alignment>(array.base());
}

/// The lane's rows, with value (j, c) at j * Channels + c. Rows that are not valid hold anything.
template <int Items, class T, int Channels>
MARCHKIT_INLINE packet<T, Items * Channels> load_rows(const view<const T, Channels>& array,
                                                      const tile<Items>& at) {
  using result_type = packet<T, Items * Channels>;
  result_type result;
  if constexpr (result_type::alignment != 0) {
#if defined(__CUDA_ARCH__)
    const bool readable = at.first + Items <= at.live_end;
#else
    const bool readable = at.whole();  // Another thread may be writing the neighbours in place.
#endif
    if (rows_are_contiguous<result_type::alignment>(array) && readable) {
      if (at.valid != 0) result.read(array.base() + static_cast<int64_t>(at.first) * Channels);
      return result;
    }
  }
  MARCHKIT_UNROLL
  for (int i = 0; i < Items * Channels; ++i) {
    if (at.has(i / Channels)) result.set_stored(i, array(at.first + i / Channels, i % Channels));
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
  if constexpr (packet_type::alignment != 0) {
    if (rows_are_contiguous<packet_type::alignment>(array) && at.whole()) {
      values.write(array.base() + static_cast<int64_t>(at.first) * Channels);
      return;
    }
  }
  if (at.valid == 0) return;
  MARCHKIT_UNROLL
  for (int i = 0; i < Items * Channels; ++i) {
    if (at.has(i / Channels)) array(at.first + i / Channels, i % Channels) = values.stored(i);
  }
}

/// A view whose channel count is known to be Channels.
template <int Channels, class T, int Any>
MARCHKIT_INLINE view<T, Channels> with_channels(const view<T, Any>& array) {
  return {array.base(), array.rows(), array.channels(), array.row_stride(), array.channel_stride()};
}

}  // namespace marchkit::detail
