#pragma once

// Applies an operation to one run, a tile at a time.
//
// Each tile is a segmented scan, with a carry from the tile before. An operation that scans both ways is
// checkpointed: a first pass notes the forward carry into each tile, and the second goes from the last tile
// to the first.
//
// Invariant: no ray has more than block_samples samples in a run. That bounds the checkpoints, and the
// roundings that a carry goes through.

#include "cascade.hpp"
#include "ray_run.hpp"
#include "segment_operation.hpp"

namespace marchkit::detail {

template <class Operation>
struct scan_carries {
  forward_value<Operation> forward;
  backward_value<Operation> backward;
};

template <class Operation, int Lanes>
struct sweep_memory {
  static constexpr int tile_samples = Operation::items * Lanes;
  static constexpr bool two_way = scans_forward<Operation> && scans_backward<Operation>;
  /// A lone lane rounds its carry at every sample, and a warp only a few times a tile.
  static constexpr int block_samples = Lanes == 1 ? 1024 : (two_way ? 2048 : 8192);
  static constexpr int checkpoint_count =
      two_way ? (run_table_samples + block_samples) / tile_samples + 1 : 1;
  static constexpr int cascade_levels = 21;
  static_assert(limits::samples / block_samples < (1 << cascade_levels) - 1);

  // A byte of the table holds a ray's place plus one, and the totals get 2 KiB.
  static constexpr int most_rays =
      prepares_rays<Operation>
          ? most_prepared_rays
          : (finishes<Operation> ? 32 * clamp(64 / static_cast<int>(sizeof(forward_value<Operation>)), 1, 7)
                                 : 224);

  run_table<tile_samples> table;
  forward_value<Operation>
      totals[finishes<Operation> ? most_rays : 1];         // Finished together, a lane for each.
  forward_value<Operation> checkpoints[checkpoint_count];  // The forward carry into each tile.
  cascade<forward_value<Operation>, cascade_levels> blocks_in_front;
  cascade<backward_value<Operation>, cascade_levels> blocks_behind;
  typename Operation::template shared<Lanes> own;
};

template <class Operation, class Group>
struct run_sweeper {
  static constexpr int items = Operation::items;
  using memory_type = sweep_memory<careful_of<Operation>, Group::size>;
  using forward_type = forward_value<Operation>;
  using backward_type = backward_value<Operation>;

  const Operation& op;
  const Group& group;
  memory_type& memory;
  int live_end;

  MARCHKIT_INLINE scan_carries<Operation> no_carries() const {
    return {op.forward.identity(), op.backward.identity()};
  }

  /// `carries` combines the ray's samples on either side of a block. True if a plain store() gave this lane a
  /// result that is not finite.
  MARCHKIT_INLINE bool sweep(const ray_run& run, scan_carries<Operation> carries) const {
    const int tiles = run.tiles(memory_type::tile_samples);
    bool spoiled = false;
    if constexpr (memory_type::two_way) {
      if (tiles > 0) note_checkpoints(run, carries.forward, tiles);
      MARCHKIT_NO_UNROLL
      for (int index = tiles - 1; index >= 0; --index) {
        forward_type checkpoint = memory.checkpoints[index];
        spoiled |= process(run, index, checkpoint, carries.backward);
      }
    } else {
      MARCHKIT_NO_UNROLL
      for (int step = 0; step < tiles; ++step) {
        spoiled |= process(run, scans_backward<Operation> ? tiles - 1 - step : step, carries.forward,
                           carries.backward);
      }
    }
    return spoiled;
  }

  /// Combines a block's terms, in each direction.
  MARCHKIT_INLINE scan_carries<Operation> summarise(const ray_run& block) const {
    scan_carries<Operation> total = no_carries();
    MARCHKIT_NO_UNROLL
    for (int index = 0; index < block.tiles(memory_type::tile_samples); ++index) {
      const auto at = block.place_tile<items>(group, index, 1, live_end);
      const auto data = op.load(group, memory.own, at);
      if constexpr (scans_forward<Operation>) {
        forward_type terms[items];
        forward_terms(at, data, terms);
        total.forward = op.forward(total.forward, reduce_tile(op.forward, terms));
      }
      if constexpr (scans_backward<Operation>) {
        backward_type terms[items];
        backward_terms(at, data, terms);
        total.backward = op.backward(total.backward, reduce_tile(op.backward, terms));
      }
    }
    return total;
  }

 private:
  template <class Monoid, class T>
  MARCHKIT_INLINE T reduce_tile(const Monoid& combine, const T (&terms)[items]) const {
    T own = terms[0];
    MARCHKIT_UNROLL
    for (int j = 1; j < items; ++j) own = combine(own, terms[j]);
    return group_reduce(group, own, combine);
  }

  template <class Data>
  MARCHKIT_INLINE void forward_terms(const tile<items>& at, const Data& data,
                                     forward_type (&terms)[items]) const {
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const forward_type term = op.forward_term(data, j);
      terms[j] = Operation::zeros_are_neutral || at.has(j) ? term : op.forward.identity();
    }
  }

  template <class Data>
  MARCHKIT_INLINE void backward_terms(const tile<items>& at, const Data& data,
                                      backward_type (&terms)[items]) const {
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const backward_type term = op.backward_term(data, j);
      terms[j] = Operation::zeros_are_neutral || at.has(j) ? term : op.backward.identity();
    }
  }

  MARCHKIT_INLINE void note_checkpoints(const ray_run& run, forward_type carry, int tiles) const {
    group.sync();
    MARCHKIT_NO_UNROLL
    for (int index = 0;; ++index) {
      if (group.rank() == 0) memory.checkpoints[index] = carry;
      if (index == tiles - 1) break;
      auto at = run.place_tile<items>(group, index, 1, live_end);
      const auto data = op.load_forward(group, memory.own, at);
      run.find_rays<false>(group, memory.table, index, at);
      forward_type terms[items], unused[items];
      forward_terms(at, data, terms);
      scan_tile<false>(group, op.forward, at, terms, carry, unused);
    }
    group.sync();
  }

  MARCHKIT_INLINE bool process(const ray_run& run, int index, [[maybe_unused]] forward_type& forward_carry,
                               [[maybe_unused]] backward_type& backward_carry) const {
    // Load the tile. Where the order is free, its rays are found while the loads are in flight.
    auto at = run.place_tile<items>(group, index, scans_backward<Operation> ? -1 : 1, live_end);
    if constexpr (Operation::needs_rays) run.find_rays<true>(group, memory.table, index, at);
    const auto data = op.load(group, memory.own, at);
    if constexpr (!Operation::needs_rays) run.find_rays<finishes<Operation>>(group, memory.table, index, at);

    // Scan it each way.
    [[maybe_unused]] forward_type before[items] = {};
    [[maybe_unused]] backward_type after[items] = {};
    if constexpr (scans_forward<Operation>) {
      forward_type terms[items];
      forward_terms(at, data, terms);
      scan_tile<false>(group, op.forward, at, terms, forward_carry, before);
      if constexpr (finishes<Operation>) note_totals(at, terms, before);
    }
    if constexpr (scans_backward<Operation>) {
      backward_type terms[items];
      backward_terms(at, data, terms);
      scan_tile<true>(group, op.backward, at, terms, backward_carry, after);
    }
    bool spoiled = false;
    if constexpr (is_plain<Operation> && !finishes<Operation>) {
      spoiled = op.store(group, memory.own, at, data, before, after);
    } else if constexpr (stores<Operation>) {
      op.store(group, memory.own, at, data, before, after);
    }
    return spoiled;
  }

  MARCHKIT_INLINE void note_totals(const tile<items>& at, const forward_type (&terms)[items],
                                   const forward_type (&before)[items]) const {
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const forward_type total = op.forward(before[j], terms[j]);
      if (((at.tails >> j) & 1u) != 0) memory.totals[at.rays[j] - at.first_ray] = total;
    }
  }
};

}  // namespace marchkit::detail
