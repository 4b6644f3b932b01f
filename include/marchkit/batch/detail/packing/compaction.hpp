#pragma once

// Keeps the flagged samples, in order.
//
// The method is stream compaction by count, scan and scatter, over blocks of samples that ignore where rays
// begin.
//
// Invariant: a kept sample's new row is the number of kept samples before it, and a ray's new offset the
// number before its old one.

#include "../../../core/segments.hpp"
#include "../tile.hpp"
#include "prefix_sums.hpp"

namespace marchkit::detail {

/// Eight samples in a row.
struct alignas(2) octet {
  uint8_t kept;    ///< A bit for each.
  uint8_t before;  ///< The kept samples earlier in the block.
};

struct compaction {
  static constexpr int block_samples = 256, block_octets = block_samples / 8;

  segments layout;
  prefix_sums<kept_count> sums;
  octet* octets;

  /// One more than the samples need, so that the last offset has a block too.
  static constexpr int64_t blocks(int64_t capacity) { return capacity / block_samples + 1; }
  static constexpr int64_t scratch_bytes(int64_t capacity) {
    return prefix_sums<kept_count>::scratch_bytes(blocks(capacity)) +
           scratch_arena::bytes_for<octet>(blocks(capacity) * block_octets);
  }

  compaction(const segments& rays, scratch_arena& arena)
      : layout(rays),
        sums(static_cast<int>(blocks(rays.capacity())), arena),
        octets(arena.take<octet>(int64_t{sums.count} * block_octets)) {}
};

struct kept_counter : without_shared_memory {
  compaction state;
  view<const uint8_t> keep;

  static constexpr int blocks_per_group = 4;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int first_block = static_cast<int>(task) * blocks_per_group;
    const int begin = state.layout.offset(0), end = state.layout.live_samples();
    int counts[blocks_per_group] = {};
    MARCHKIT_NO_UNROLL
    for (int round = 0; round < compaction::block_octets; round += Group::size) {
      const auto octet_of = [&](int n) {
        return (first_block + n) * compaction::block_octets + round + group.rank();
      };
      // Load the flags of several blocks before using any.
      tile<8> at[blocks_per_group];
      packet<uint8_t, 8> flags[blocks_per_group];
      MARCHKIT_UNROLL
      for (int n = 0; n < blocks_per_group; ++n) {
        at[n].place(8 * octet_of(n), begin, end);
        at[n].readable = at[n].whole();
        flags[n] = load_rows(keep, at[n]);
      }
      // Pack them into bits, and scan their counts within each block.
      MARCHKIT_UNROLL
      for (int n = 0; n < blocks_per_group; ++n) {
        uint32_t kept = 0;
        MARCHKIT_UNROLL
        for (int j = 0; j < 8; ++j) kept |= flags[n][j] != 0 ? 1u << j : 0u;
        kept &= at[n].valid;
        const int through = counts[n] + group_inclusive_scan(group, count_bits(kept));
        counts[n] = group.shuffle(through, Group::size - 1);
        if (first_block + n >= state.sums.count) continue;
        state.octets[octet_of(n)] = {static_cast<uint8_t>(kept),
                                     static_cast<uint8_t>(through - count_bits(kept))};
        if (group.rank() == 0) state.sums.items[first_block + n] = {counts[n]};
      }
    }
  }
};

/// The first groups write offsets, and the rest copy a block each.
template <class Index>
struct kept_copier {
  static constexpr int rays_per_group = 128, resident_warps = 40;
  static constexpr int most_parts = prefix_sums<kept_count>::most_parts;

  compaction state;
  view<const float> t_starts, t_ends;
  const Index* ray_indices;  ///< Null if the output's are made later, or not wanted.
  basic_packed_samples<Index> out;
  Index* source_indices;

  template <int Lanes>
  struct shared {
    int part_starts[most_parts];
  };

  MARCHKIT_INLINE int offset_groups() const {
    return static_cast<int>(state.layout.rays()) / rays_per_group + 1;
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    if (task < offset_groups()) {
      write_offsets(group, memory, static_cast<int>(task) * rays_per_group);
    } else {
      copy_block(group, static_cast<int>(task) - offset_groups());
    }
  }

 private:
  template <class Group>
  MARCHKIT_INLINE void copy_block(const Group& group, int block) const {
    constexpr int in_flight = 8;
    const auto start = static_cast<int>(state.sums.start(group, block));
    const octet* const octets = state.octets + static_cast<int64_t>(block) * compaction::block_octets;
    MARCHKIT_NO_UNROLL
    for (int round = 0; round < compaction::block_samples; round += in_flight * Group::size) {
      // Three loops, for the new rows, the loads and the stores, so that the loads of each overlap.
      int targets[in_flight];
      float starts[in_flight] = {}, ends[in_flight] = {};
      Index rays[in_flight] = {};
      const int first = block * compaction::block_samples + round + group.rank();
      MARCHKIT_UNROLL
      for (int n = 0; n < in_flight; ++n) {
        const int place = round + n * Group::size + group.rank();
        const octet own = octets[place / 8];
        targets[n] = ((own.kept >> (place % 8)) & 1) != 0
                         ? own.before + count_bits(own.kept & bits_below(place % 8))
                         : -1;
      }
      MARCHKIT_UNROLL
      for (int n = 0; n < in_flight; ++n) {
        if (targets[n] < 0) continue;
        starts[n] = t_starts(first + n * Group::size);
        ends[n] = t_ends(first + n * Group::size);
        if (ray_indices != nullptr) rays[n] = ray_indices[first + n * Group::size];
      }
      MARCHKIT_UNROLL
      for (int n = 0; n < in_flight; ++n) {
        const int target = start + targets[n];
        if (targets[n] < 0 || target >= static_cast<int>(out.capacity())) continue;
        out.t_starts[target] = starts[n];
        out.t_ends[target] = ends[n];
        if (ray_indices != nullptr) out.ray_indices[target] = rays[n];
        if (source_indices != nullptr) source_indices[target] = first + n * Group::size;
      }
    }
  }

  template <class Group>
  MARCHKIT_INLINE void write_offsets(const Group& group, shared<Group::size>& memory, int first_ray) const {
    const int lane = group.rank(), rays = static_cast<int>(state.layout.rays());
    // Scan the parts' totals once for all this group's rays.
    int total = 0;
    for (int round = 0; round < state.sums.parts; round += Group::size) {
      const int own = round + lane < state.sums.parts
                          ? static_cast<int>(state.sums.part_totals[round + lane].samples)
                          : 0;
      const int through = total + group_inclusive_scan(group, own);
      memory.part_starts[round + lane] = through - own;
      total = group.shuffle(through, Group::size - 1);
    }
    group.sync();
    const auto new_offset = [&](int ray) {
      const int sample = state.layout.offset(ray), block = sample / compaction::block_samples;
      const octet own = state.octets[sample / 8];
      return memory.part_starts[block / state.sums.part_size] +
             static_cast<int>(state.sums.starts_in_part[block]) + own.before +
             count_bits(own.kept & bits_below(sample % 8));
    };

    // Find the leading rays that fit, and clamp the offsets to their end.
    int whole_rays = rays, stored = total;
    if (total > out.capacity()) {
      whole_rays =
          group_search(group, 1, rays + 1, [&](int ray) { return new_offset(ray) > out.capacity(); }) - 1;
      stored = lesser(new_offset(whole_rays), static_cast<int>(out.capacity()));
    }
    constexpr int in_flight = 4;
    for (int round = first_ray + lane; round < first_ray + rays_per_group; round += in_flight * Group::size) {
      int offsets[in_flight];
      MARCHKIT_UNROLL
      for (int n = 0; n < in_flight; ++n) offsets[n] = new_offset(lesser(round + n * Group::size, rays));
      MARCHKIT_UNROLL
      for (int n = 0; n < in_flight; ++n) {
        if (round + n * Group::size <= rays)
          out.offsets[round + n * Group::size] = lesser(offsets[n], stored);
      }
    }
    if (first_ray == 0 && lane == 0 && out.report != nullptr) *out.report = {total, stored, whole_rays};
  }
};

}  // namespace marchkit::detail
