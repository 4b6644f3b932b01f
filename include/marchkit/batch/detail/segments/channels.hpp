#pragma once

// Up to four channels ride through a scan in a lane's registers. With more, the lanes spread across the
// channels instead, and take each sample's weight and ray from shared memory.

#include "../../../core/status.hpp"
#include "../tile.hpp"

namespace marchkit::detail {

inline constexpr int most_narrow_channels = 4;

template <int Channels>
struct channel_count {
  static constexpr int value = Channels;
};

/// Calls run(channel_count<C>) with the narrow count of a view, or with dynamic_channels for a wide one.
template <class T, int Channels, class Run>
status dispatch_channels(const view<T, Channels>& values, Run run) {
  static_assert(is_real_storage<T>, "marchkit: values must be float, half or bfloat16.");
  if constexpr (Channels == dynamic_channels) {
    if (values.channels() == 1) return run(channel_count<1>{});
    if (values.channels() == 2) return run(channel_count<2>{});
    if (values.channels() == 3) return run(channel_count<3>{});
    if (values.channels() == 4) return run(channel_count<4>{});
  }
  constexpr int otherwise = Channels <= most_narrow_channels ? Channels : dynamic_channels;
  return run(channel_count<otherwise>{});
}

/// The channels that a scan carries.
template <int Channels>
inline constexpr int narrow_channels = Channels == dynamic_channels ? 0 : Channels;

template <class T, int Channels, int Items>
using narrow_packet = conditional<(Channels > 0), packet<T, Items * greater(Channels, 1)>, nothing>;

/// Wide rows are read once the weights are known, so this asks for them early. Rows of more than 64 bytes
/// keep enough loads in flight by themselves.
template <class T, int Items>
MARCHKIT_INLINE void prefetch_wide_rows(const view<const T, dynamic_channels>& values,
                                        const tile<Items>& at) {
  const int row_bytes = values.channels() * static_cast<int>(sizeof(T));
  if (values.tight() && row_bytes <= 64 && at.first <= at.begin && at.valid != 0)
    prefetch_range(&values(at.first), (at.end - at.first) * row_bytes);
}

/// Loads narrow values, and prefetches wide ones.
template <class T, int Channels, int Items>
MARCHKIT_INLINE narrow_packet<T, Channels, Items> load_if_narrow(
    [[maybe_unused]] const view<const T, Channels>& values, [[maybe_unused]] const tile<Items>& at) {
  if constexpr (Channels > 0) {
    return load_rows_if_present(values, at);
  } else {
    if constexpr (Channels == dynamic_channels) prefetch_wide_rows(values, at);
    return {};
  }
}

template <int TileSamples>
struct alignas(16) wide_tile {
  float partial_sums[lesser(2 * TileSamples, 256)];  // Up to eight channels from each lane.
  float weights[TileSamples];
  float extras[TileSamples];  // The transmittance behind each sample, or its dot product.
  int rays[TileSamples];
};

/// A launch sums at most this many channels, which is what `running` has room for.
inline constexpr int window_channels = 128;

template <int TileSamples>
struct wide_sum_tile : wide_tile<TileSamples> {
  double running[window_channels];  // Of the ray that goes on into the next tile. A float would drift.
};

/// Some neighbouring channels of an array, which may be absent.
template <class T>
view<T, dynamic_channels> channel_window(const view<T, dynamic_channels>& array, int first) {
  if (!array.present()) return array;
  return {array.base() + first * array.channel_stride(), array.rows(),
          lesser(array.channels() - first, int{window_channels}), array.row_stride(), array.channel_stride()};
}

template <int Channels, int TileSamples>
using wide_memory = conditional<Channels == dynamic_channels, wide_tile<TileSamples>, nothing>;

}  // namespace marchkit::detail
