#pragma once

// Applies an operation to a stretch of one ray, a tile at a time, where every array is tight.
//
// An operation that scans both ways is checkpointed: a first pass leaves the forward carry into tile i in
// lane i, and the second goes from the last tile to the first.
//
// Invariant: a stretch has at most block_samples samples, which bounds the checkpoints and the roundings that
// a carry goes through.

#include "run_sweeper.hpp"

namespace marchkit::detail {

template <class Operation, int Lanes>
struct ray_memory {
  static constexpr int block_samples = limits::short_ray;
  static constexpr int cascade_levels = sweep_memory<Operation, Lanes>::cascade_levels;

  cascade<forward_value<Operation>, cascade_levels> blocks_in_front;
  cascade<backward_value<Operation>, cascade_levels> blocks_behind;
  typename Operation::template shared<Lanes> own;
};

template <class Operation, class Group>
struct ray_sweeper {
  static constexpr int items = Operation::ray_items, tile_samples = items * Group::size;
  using memory_type = ray_memory<Operation, Group::size>;
  using forward_type = forward_value<Operation>;
  using backward_type = backward_value<Operation>;

  const Operation& op;
  const Group& group;
  memory_type& memory;
  int live_end;

  MARCHKIT_INLINE scan_carries<Operation> no_carries() const {
    return {op.forward.identity(), op.backward.identity()};
  }

  /// `carries` combines the ray's samples on either side of the stretch. A scan that only goes forward leaves
  /// in it all that has been seen.
  MARCHKIT_INLINE void sweep(const ray_run& run, scan_carries<Operation>& carries) const {
    if constexpr (has_ray_loop<Operation>) {
      op.loop_along(*this, run, carries.forward);
    } else if constexpr (scans_backward<Operation>) {
      sweep_back(run, carries);
    } else {
      for_each_tile(run, [&](const tile<items>& at, const data_type& data) {
        forward_type before[items];
        scan_forward(at, data, carries.forward, before);
        [[maybe_unused]] const backward_type after[items] = {};
        if constexpr (stores<Operation>) op.store(group, memory.own, at, data, before, after);
      });
    }
  }

  /// Combines a stretch's terms, in each direction. Only long rays come here.
  MARCHKIT_INLINE scan_carries<Operation> summarise(const ray_run& run) const {
    scan_carries<Operation> total = no_carries();
    for_each_tile(run, [&](const tile<items>& at, const data_type& data) {
      if constexpr (scans_forward<Operation>) {
        forward_type unused[items];
        scan_forward(at, data, total.forward, unused);
      }
      if constexpr (scans_backward<Operation>) {
        backward_type own = op.backward.identity(), unused[items];
        scan_backward(at, data, own, unused);
        total.backward = op.backward(total.backward, own);
      }
    });
    return total;
  }

  /// Calls use(tile, its data) from the first tile to the last. Rows that are not valid may hold anything.
  template <class Use>
  MARCHKIT_INLINE void for_each_tile(const ray_run& run, Use use) const {
    MARCHKIT_NO_UNROLL
    for (int start = base_of(run); start < run.end; start += tile_samples) {
      const tile<items> at = tile_from(run, start);
      use(at, op.load(group, memory.own, at));
    }
  }

  using data_type = decltype(op.load(group, memory.own, tile<items>{}));

  MARCHKIT_INLINE static int base_of(const ray_run& run) { return run.begin & ~(items - 1); }
  MARCHKIT_INLINE static int tiles_of(const ray_run& run) {
    return run.end > run.begin ? (run.end - base_of(run) - 1) / tile_samples + 1 : 0;
  }
  MARCHKIT_INLINE tile<items> tile_at(const ray_run& run, int index) const {
    return tile_from(run, base_of(run) + index * tile_samples);
  }

  MARCHKIT_INLINE tile<items> tile_from(const ray_run& run, int start) const {
    tile<items> at;
    at.place(start + group.rank() * items, run.begin, run.end);
    at.readable = at.first + items <= live_end;
    at.all_tight = true;
    at.first_ray = run.first_ray;
    MARCHKIT_UNROLL
    for (int& ray : at.rays) ray = run.first_ray;
    return at;
  }

  MARCHKIT_INLINE void scan_forward(const tile<items>& at, const data_type& data, forward_type& carry,
                                    forward_type (&before)[items]) const {
    forward_type terms[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j)
      terms[j] = either(at.has(j), op.forward_term(data, j), op.forward.identity());
    scan_tile<false, /*OneRay=*/true>(group, op.forward, at, terms, carry, before);
  }
  MARCHKIT_INLINE void scan_backward(const tile<items>& at, const data_type& data, backward_type& carry,
                                     backward_type (&after)[items]) const {
    backward_type terms[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j)
      terms[j] = either(at.has(j), op.backward_term(data, j), op.backward.identity());
    scan_tile<true, /*OneRay=*/true>(group, op.backward, at, terms, carry, after);
  }

 private:
  /// The forward carry into tile rank().
  MARCHKIT_INLINE forward_type checkpoints(const ray_run& run, int tiles, forward_type carry) const {
    static_assert(memory_type::block_samples + items <= Group::size * tile_samples);
    forward_type own = carry;
    MARCHKIT_NO_UNROLL
    for (int index = 1; index < tiles; ++index) {
      const tile<items> at = tile_at(run, index - 1);
      forward_type unused[items];
      scan_forward(at, op.load_forward(group, memory.own, at), carry, unused);
      if (group.rank() == index) own = carry;
    }
    return own;
  }

  MARCHKIT_INLINE void sweep_back(const ray_run& run, scan_carries<Operation> carries) const {
    const int tiles = tiles_of(run);
    if constexpr (scans_forward<Operation>) carries.forward = checkpoints(run, tiles, carries.forward);
    MARCHKIT_NO_UNROLL
    for (int index = tiles - 1; index >= 0; --index) {
      const tile<items> at = tile_at(run, index);
      const data_type data = op.load(group, memory.own, at);
      forward_type before[items] = {};
      if constexpr (scans_forward<Operation>) {
        forward_type carry = group.shuffle(carries.forward, index);
        scan_forward(at, data, carry, before);
      }
      backward_type after[items];
      scan_backward(at, data, carries.backward, after);
      op.store(group, memory.own, at, data, before, after);
    }
  }
};

}  // namespace marchkit::detail
