#pragma once

// Shares a long ray among groups, by reduce-then-scan. The ray is cut into pieces at the slices' borders. A
// first launch summarises each piece, and a second combines the summaries in order and sweeps the pieces. A
// long ray that cannot be shared is one piece.

#include "piece_blocks.hpp"
#include "slicing.hpp"

namespace marchkit::detail {

/// The long rays that have a piece in a slice, or -1: one that enters it, and one that starts in it.
struct alignas(8) long_rays {
  int entering, starting;

  MARCHKIT_INLINE bool any() const { return entering >= 0 || starting >= 0; }
  MARCHKIT_INLINE int take() {
    const int ray = entering >= 0 ? entering : starting;
    *this = {-1, entering >= 0 ? starting : -1};
    return ray;
  }
};

template <class Given>
struct long_pieces {
  using Operation = careful_of<Given>;
  using carries = scan_carries<Operation>;
  static constexpr bool summarises = scans_forward<Operation> || scans_backward<Operation>;

  Given given;
  slicing cut;
  long_rays* pieces = nullptr;   ///< Null if there is no second launch.
  carries* summaries = nullptr;  ///< Two for each slice, as in long_rays.

  /// The piece that a group is working through, if any.
  struct piece_cursor {
    int ray = -1, turn = 0;
    bool whole_ray = false;  ///< Otherwise it is the ray's part in the slice.
  };

  /// Longer rays are shared among groups.
  MARCHKIT_INLINE int longest_own_ray(const slice& own) const {
    const bool shares = Operation::splits_long_rays && (!summarises || pieces != nullptr);
    return shares ? own.longest_whole_ray() : static_cast<int>(limits::samples);
  }

  struct next_block {
    ray_run run;
    carries outside;
    piece_cursor rest;
  };

  /// The block of a piece to sweep now. The last turn of a whole ray also finishes it.
  template <class Sweeper>
  MARCHKIT_INLINE next_block advance(const Sweeper& sweeper, piece_cursor at, const slice& own) const {
    [[maybe_unused]] const Operation& op = given;
    const ray_run piece = piece_of(sweeper, at.ray, at.whole_ray, own);
    next_block next{piece, sweeper.no_carries(), {}};
    if constexpr (summarises) {
      if (Operation::splits_long_rays && !at.whole_ray)
        next.outside = combine_other_pieces(sweeper.group, piece, own);
      if (!stores<Operation> && !at.whole_ray) return next;
      const piece_blocks<Operation, Sweeper> blocks{sweeper, piece};
      const carries inside = blocks.carries_at(at.turn, finishes<Operation> && at.whole_ray);
      next.run = blocks.at_turn(at.turn);
      next.outside = {op.forward(next.outside.forward, inside.forward),
                      op.backward(inside.backward, next.outside.backward)};
      if (++at.turn < blocks.count()) {
        next.rest = at;
      } else if constexpr (finishes<Operation>) {
        if (at.whole_ray && sweeper.group.rank() == 0) op.finish(at.ray, blocks.in_front_of(blocks.count()));
      }
    }
    return next;
  }

  /// Readies the operation for a run of one ray.
  template <class Sweeper>
  MARCHKIT_INLINE static void prepare([[maybe_unused]] const Sweeper& sweeper, [[maybe_unused]] int ray) {
    if constexpr (prepares_rays<Operation>) {
      sweeper.group.sync();
      if (sweeper.group.rank() == 0) sweeper.op.prepare(sweeper.memory.own, 0, ray);
      sweeper.group.sync();
    }
  }

  template <class Sweeper>
  MARCHKIT_INLINE ray_run piece_of(const Sweeper& sweeper, int ray, bool whole_ray, const slice& own) const {
    prepare(sweeper, ray);
    const int begin = cut.layout.offset(ray), end = greater(cut.layout.offset(ray + 1), begin);
    if (whole_ray) return {begin, end, ray, ray, false};
    const auto sample_at = [&](uint32_t position) {
      return static_cast<int>(clamp<int64_t>(int64_t{position} - cut.position(0, ray), begin, end));
    };
    return {sample_at(own.begin), sample_at(own.end), ray, ray, false};
  }

  /// Leaves the summary of a long ray's part in a slice for the second launch.
  template <class Sweeper>
  MARCHKIT_INLINE void summarise_piece(const Sweeper& sweeper, int ray, const slice& own,
                                       bool entering) const {
    const piece_blocks<Operation, Sweeper> blocks{sweeper, piece_of(sweeper, ray, false, own)};
    const carries summary = blocks.summarise();
    if (sweeper.group.rank() == 0) summaries[2 * own.index + (entering ? 0 : 1)] = summary;
  }

  template <class Sweeper>
  MARCHKIT_INLINE void summarise_pieces(const Sweeper& sweeper, long_rays pending, const slice& own) const {
    MARCHKIT_NO_UNROLL
    while (pending.any()) {
      const bool entering = pending.entering >= 0;
      summarise_piece(sweeper, pending.take(), own, entering);
    }
  }

  /// Bit i says whether slice first + i * stride has a piece.
  template <class Group>
  MARCHKIT_INLINE uint32_t slices_with_pieces(const Group& group, int first, int stride) const {
    const int index = first + group.rank() * stride;
    return group.ballot(index < cut.slices && pieces[index].any());
  }

 private:
  /// What lies before and after a piece on its ray. The last piece also finishes the ray.
  template <class Group>
  MARCHKIT_INLINE carries combine_other_pieces(const Group& group, const ray_run& piece,
                                               const slice& own) const {
    const Operation& op = given;
    const int ray = piece.first_ray;
    const int first = lesser(static_cast<int>(cut.start_of(ray) / own.width), own.index);
    const int last = clamp(static_cast<int>(cut.position(cut.layout.offset(ray + 1) - 1, ray) / own.width),
                           own.index, cut.slices - 1);
    const auto summary = [&](int index) -> const carries& {
      return summaries[2 * index + (index == first ? 1 : 0)];
    };
    carries result{op.forward.identity(), op.backward.identity()};
    if constexpr (scans_forward<Operation>) {
      if (stores<Operation> || own.index == last) {
        result.forward =
            combine(group, op.forward, first, own.index, [&](int i) { return summary(i).forward; });
      }
      if constexpr (finishes<Operation>) {
        if (own.index == last && group.rank() == 0)
          op.finish(ray, op.forward(result.forward, summary(last).forward));
      }
    }
    if constexpr (scans_backward<Operation>) {
      result.backward =
          combine(group, op.backward, own.index + 1, last + 1, [&](int i) { return summary(i).backward; });
    }
    return result;
  }

  template <class Group, class Monoid, class Value>
  MARCHKIT_INLINE static typename Monoid::value_type combine(const Group& group, const Monoid& op, int begin,
                                                             int end, Value value) {
    const int share = divide_up(end - begin, Group::size), first = begin + group.rank() * share;
    const int stop = lesser(first + share, end);
    // In batches, so that no sum is rounded more than a few dozen times.
    constexpr int batch = 32;
    auto own = op.identity();
    MARCHKIT_NO_UNROLL
    for (int start = first; start < stop; start += batch) {
      auto part = op.identity();
      MARCHKIT_NO_UNROLL
      for (int i = start; i < lesser(start + batch, stop); i += 2) {
        const auto one = value(i), another = value(lesser(i + 1, stop - 1));
        part = op(op(part, one), i + 1 < stop ? another : op.identity());
      }
      own = op(own, part);
    }
    return group_reduce(group, own, op);
  }
};

}  // namespace marchkit::detail
