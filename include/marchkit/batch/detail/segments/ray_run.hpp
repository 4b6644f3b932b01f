#pragma once

// A run is a stretch of samples that one group sweeps tile by tile: some whole rays, or a piece of a long
// one. A table in shared memory marks where its rays start.

#include "../../../core/segments.hpp"
#include "../../../group/scan.hpp"
#include "../tile.hpp"

namespace marchkit::detail {

/// The rays of a run all start within this many samples. The last may end anywhere.
inline constexpr int run_table_samples = 1536;

/// Runs start on a 32-byte sector.
inline constexpr int run_alignment = 8;

MARCHKIT_INLINE void clear_16_bytes(uint8_t* aligned) {
#if defined(__CUDA_ARCH__)
  *reinterpret_cast<uint4*>(aligned) = uint4{0, 0, 0, 0};
#else
  memset(aligned, 0, 16);
#endif
}

template <int TileSamples>
struct alignas(16) run_table {
  static constexpr int tiles = run_table_samples / TileSamples;
  static_assert(run_table_samples % TileSamples == 0);

  uint8_t heads[run_table_samples + 16];  // 0 where no ray starts.
  uint8_t opening[tiles];                 // The ray that is under way as each tile begins.

  template <class Group>
  MARCHKIT_INLINE void clear(const Group& group) {
    MARCHKIT_UNROLL
    for (int round = 0; round < static_cast<int>(sizeof(*this)); round += 16 * Group::size) {
      const int i = round + 16 * group.rank();
      if (i < static_cast<int>(sizeof(*this))) clear_16_bytes(reinterpret_cast<uint8_t*>(this) + i);
    }
  }

  /// Positions count from the run's base, and `begin` is within the table.
  MARCHKIT_INLINE void mark(int place, int begin, int end) {
    heads[begin] = static_cast<uint8_t>(place + 1);
    const int last = lesser((end - 1) / TileSamples, tiles - 1);
    MARCHKIT_NO_UNROLL
    for (int t = begin / TileSamples + 1; t <= last; ++t) opening[t] = static_cast<uint8_t>(place);
  }
};

struct ray_run {
  int begin = 0, end = 0;
  int first_ray = 0, last_ray = 0;
  bool whole_rays = false;  ///< Otherwise it is a piece, with no table and no first or last sample.

  MARCHKIT_INLINE int base() const { return begin & ~(run_alignment - 1); }
  MARCHKIT_INLINE int tiles(int tile_samples) const {
    return end > begin ? (end - base() - 1) / tile_samples + 1 : 0;
  }

  /// A tile's extent alone. `step` is +1 or -1, to the tile that comes next.
  template <int Items, class Group>
  MARCHKIT_INLINE tile<Items> place_tile(const Group& group, int index, int step, int live_end) const {
    const int start = base() + index * Items * Group::size;
    tile<Items> at;
    at.place(start + group.rank() * Items, begin, end);
    at.begin = greater(start, begin);
    at.end = lesser(start + Items * Group::size, end);
    // The first head and the last tail keep other rays' samples out of the scans, but a piece has neither.
    // A lone lane is a CPU thread, whose neighbours may be writing those samples in place.
    at.readable = (whole_rays && at.first + Items <= live_end && Group::size > 1) || at.whole();
    at.first_ray = first_ray;
    const int next = at.first + step * Items * Group::size;
    at.ahead = next >= base() && next < end ? next - at.first : 0;
    MARCHKIT_UNROLL
    for (int& ray : at.rays) ray = last_ray;
    return at;
  }

  /// Fills in a tile's heads and tails and, if wanted, each sample's ray.
  template <bool WantRays, int Items, class Group, class Table>
  MARCHKIT_INLINE void find_rays(const Group& group, const Table& table, int index, tile<Items>& at) const {
    if (!whole_rays) return;
    if (index < Table::tiles) {
      const uint8_t* const marks = table.heads + (at.first - base());
      packet<uint8_t, Items> places;
      places.read(marks);
      int latest = 0;
      MARCHKIT_UNROLL
      for (int j = 0; j < Items; ++j) {
        at.heads |= places[j] != 0 ? 1u << j : 0u;
        latest = greater<int>(latest, places[j]);
      }
      at.tails = (at.heads >> 1) | (marks[Items] != 0 ? 1u << (Items - 1) : 0u);
      if constexpr (WantRays) {
        const int source = highest_bit(group.ballot(at.heads != 0) & bits_below(group.rank()));
        const int earlier = group.shuffle(latest, greater(source, 0));
        int place = source >= 0 ? earlier : table.opening[index] + 1;
        MARCHKIT_UNROLL
        for (int j = 0; j < Items; ++j) {
          place = greater<int>(place, places[j]);
          at.rays[j] = first_ray + place - 1;
        }
      }
    }
    if (at.first < end && end - at.first <= Items) at.tails |= 1u << (end - 1 - at.first);
    at.tails &= at.valid;
  }
};

}  // namespace marchkit::detail
