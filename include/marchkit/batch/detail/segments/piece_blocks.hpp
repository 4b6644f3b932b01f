#pragma once

// Takes one group through a piece of a long ray, or through all of one.
//
// A single carry over millions of samples would drift, so the piece is cut into blocks. Each block is
// summarised from the identity, and the summaries on either side of a block are combined pairwise into its
// carries. A backward scan meets the blocks from the last to the first. If it also scans forward, it rebuilds
// the lowest levels of the cascade as it goes, which is logarithmic checkpointing and takes O(n log n).
//
// Invariant: a block is summarised before it is swept, so a scan may overwrite its input.

#include "run_sweeper.hpp"

namespace marchkit::detail {

template <class Operation, class Sweeper>
struct piece_blocks {
  using carries = scan_carries<Operation>;
  static constexpr int block_samples = Sweeper::memory_type::block_samples;

  const Sweeper& sweeper;
  ray_run piece;

  /// At least one, even if it is empty.
  MARCHKIT_INLINE int count() const { return greater(piece.end - piece.begin - 1, 0) / block_samples + 1; }
  /// The block to sweep at a turn in [0, count()).
  MARCHKIT_INLINE ray_run at_turn(int turn) const { return block(index_at(turn)); }

  /// Combines the whole piece's terms, in each direction.
  MARCHKIT_INLINE carries summarise() const {
    const Operation& op = sweeper.op;
    auto& memory = sweeper.memory;
    MARCHKIT_NO_UNROLL
    for (int i = 0; i < count(); ++i) {
      const carries summary = sweeper.summarise(block(i));
      if constexpr (scans_forward<Operation>)
        memory.blocks_in_front.push(sweeper.group, op.forward, i, summary.forward);
      if constexpr (scans_backward<Operation>)
        memory.blocks_behind.push(sweeper.group, op.backward, i, summary.backward);
    }
    return {in_front_of(count()), memory.blocks_behind.total(op.backward, count())};
  }

  /// What the piece's other blocks give to the one at this turn. Call it for each turn in order. With
  /// `to_the_end`, in_front_of(count()) holds after the last turn of a forward scan.
  MARCHKIT_INLINE carries carries_at(int turn, bool to_the_end) const {
    const Operation& op = sweeper.op;
    auto& memory = sweeper.memory;
    constexpr bool two_way = scans_forward<Operation> && scans_backward<Operation>;
    const int own = index_at(turn);
    carries result = sweeper.no_carries();
    if constexpr (scans_backward<Operation>) {
      result.backward = memory.blocks_behind.template total</*Reversed=*/true>(op.backward, turn);
    } else {
      result.forward = in_front_of(own);
    }
    // Going back by one block splits the lowest level of the turn before, whose blocks start at `first`.
    const int first = !two_way ? own : (turn == 0 ? 0 : (own + 1) & own);
    const int end = turn + 1 < count() || to_the_end ? own + 1 : own;
    MARCHKIT_NO_UNROLL
    for (int i = first; i < end; ++i) {
      const carries summary = sweeper.summarise(block(i));
      if (scans_backward<Operation> && i == own) {
        memory.blocks_behind.template push</*Reversed=*/true>(sweeper.group, op.backward, turn,
                                                              summary.backward);
      } else {
        memory.blocks_in_front.push(sweeper.group, op.forward, i, summary.forward);
      }
    }
    if constexpr (two_way) result.forward = in_front_of(own);
    return result;
  }

  MARCHKIT_INLINE forward_value<Operation> in_front_of(int index) const {
    return sweeper.memory.blocks_in_front.total(sweeper.op.forward, index);
  }

 private:
  MARCHKIT_INLINE int index_at(int turn) const {
    return scans_backward<Operation> ? count() - 1 - turn : turn;
  }
  MARCHKIT_INLINE ray_run block(int index) const {
    ray_run part = piece;
    part.begin += index * block_samples;
    part.end = part.begin + lesser(piece.end - part.begin, int{block_samples});
    return part;
  }
};

}  // namespace marchkit::detail
