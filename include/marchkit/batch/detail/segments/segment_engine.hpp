#pragma once

// Runs an operation along packed rays.
//
// A group sweeps the rays that start in its slice. A ray that is longer than a slice is instead cut into
// pieces at the slices' borders, and scanned by reduce-then-scan: the first launch summarises each piece, and
// a second combines the summaries in order and sweeps the pieces. A long ray that cannot be shared is one
// piece.
//
// Invariant: each sample is swept once, and the order in which terms combine depends only on the layout.
// Nothing is atomic, so the same call gives the same bits.

#include "../arguments.hpp"
#include "piece_blocks.hpp"
#include "ray_gathering.hpp"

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
struct segment_engine {
  using Operation = careful_of<Given>;
  static constexpr int resident_warps = Operation::resident_warps;
  static constexpr bool summarises = scans_forward<Operation> || scans_backward<Operation>;
  using carries = scan_carries<Operation>;
  template <int Lanes>
  using shared = sweep_memory<Operation, Lanes>;

  Given given;
  slicing cut;
  long_rays* pieces;   ///< Null if there is no second launch.
  carries* summaries;  ///< Two for each slice, as in long_rays.
  /// 0 in the first launch. The second usually has nothing to do, so a group looks at several slices, this
  /// far apart.
  int second_launch_groups;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    const bool second_launch = second_launch_groups > 0;
    uint32_t turns = 1;
    if (second_launch) {
      const int index = static_cast<int>(task) + group.rank() * second_launch_groups;
      turns = group.ballot(index < cut.slices && pieces[index].any());
    }
    for (; turns != 0; turns &= turns - 1) {
      run_slice(group, memory, static_cast<int>(task) + lowest_bit(turns) * second_launch_groups,
                second_launch);
    }
  }

 private:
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

  template <class Group>
  MARCHKIT_INLINE void run_slice(const Group& group, shared<Group::size>& memory, int index,
                                 bool second_launch) const {
    // Find the slice's first ray, and the long ray that enters it.
    const uint32_t first_probe = cut.first_probe(group);
    const run_sweeper<Operation, Group> sweeper{given, group, memory, cut.layout.live_samples()};
    const slice own = cut.at(index, sweeper.live_end);
    long_rays pending = second_launch ? pieces[index] : long_rays{-1, -1};
    int ray = cut.rays();
    if (!second_launch && own.begin < own.end) {
      ray = cut.first_ray(group, own, first_probe);
      const int previous = greater(ray - 1, 0), begin = cut.layout.offset(previous),
                end = cut.layout.offset(ray);
      if (end - begin > longest_own_ray(own) && cut.position(end, previous) > own.begin)
        pending.entering = previous;
    }
    // Sweep runs of whole rays and blocks of pieces. It is one loop so that the sweep is compiled once.
    for (piece_cursor piece;;) {
      gathered_rays found;
      carries outside = sweeper.no_carries();
      if (piece.ray < 0 && ray < cut.rays()) {
        const int longest = summarises ? lesser(longest_own_ray(own), int{shared<Group::size>::block_samples})
                                       : longest_own_ray(own);
        found = gather_rays(sweeper, cut, own, ray, longest);
        // The plain sweep comes before the bookkeeping, whose results would take registers from it.
        bool swept = false;
        if constexpr (Group::size == 1 && has_loop<Given>) {
          for (int r = ray; r < ray + found.count; ++r)
            given.loop_over(r, cut.layout.offset(r), cut.layout.offset(r + 1));
          swept = true;
        } else if constexpr (is_plain<Given>) {
          const run_sweeper<Given, Group> hasty{given, group, memory, sweeper.live_end};
          swept = group.ballot(sweep_and_finish(hasty, found, hasty.no_carries())) == 0;
        }
        ray = found.next == after_run::end_of_slice ? cut.rays() : found.run.first_ray + found.count;
        piece = {};
        pending.starting = -1;
        if (found.next == after_run::long_ray) {
          if (cut.layout.count(ray) > longest_own_ray(own)) {
            pending.starting = ray;
            ray = cut.rays();
          } else {
            piece = {ray++, 0, true};
          }
        }
        if (swept) continue;
      } else {
        if (piece.ray < 0 && (second_launch || !summarises)) piece = {pending.take(), 0, false};
        if (piece.ray < 0) break;
        const next_block next = advance(sweeper, piece, own);
        piece = next.rest;
        if constexpr (!stores<Operation>) continue;
        found.run = next.run;
        outside = next.outside;
      }
      sweep_and_finish(sweeper, found, outside);
    }
    // Leave the pieces' summaries for the second launch.
    if constexpr (summarises && Operation::splits_long_rays) {
      if (!second_launch && pieces != nullptr) summarise_pieces(sweeper, pending, own);
    }
  }

  /// True if the plain version gave this lane a result that is not finite.
  template <class Version, class Group>
  MARCHKIT_INLINE static bool sweep_and_finish(const run_sweeper<Version, Group>& sweeper,
                                               const gathered_rays& found,
                                               const scan_carries<Version>& outside) {
    bool spoiled = sweeper.sweep(found.run, outside);
    if constexpr (finishes<Version>) {
      sweeper.group.sync();
      MARCHKIT_NO_UNROLL
      for (int place = sweeper.group.rank(); place < found.count; place += Group::size) {
        if constexpr (is_plain<Version>) {
          spoiled |= sweeper.op.finish(found.run.first_ray + place, sweeper.memory.totals[place]);
        } else {
          sweeper.op.finish(found.run.first_ray + place, sweeper.memory.totals[place]);
        }
      }
      if constexpr (is_plain<Version>) sweeper.group.sync();
    }
    return spoiled;
  }

  struct next_block {
    ray_run run;
    carries outside;
    piece_cursor rest;
  };

  /// The block of a piece to sweep now. The last turn of a whole ray also finishes it.
  template <class Group>
  MARCHKIT_INLINE next_block advance(const run_sweeper<Operation, Group>& sweeper, piece_cursor at,
                                     const slice& own) const {
    [[maybe_unused]] const Operation& op = given;
    const ray_run piece = piece_of(sweeper, at.ray, at.whole_ray, own);
    next_block next{piece, sweeper.no_carries(), {}};
    if constexpr (summarises) {
      if (Operation::splits_long_rays && !at.whole_ray)
        next.outside = combine_other_pieces(sweeper.group, piece, own);
      if (!stores<Operation> && !at.whole_ray) return next;
      const piece_blocks<Operation, Group> blocks{sweeper, piece};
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

  template <class Sweeper>
  MARCHKIT_INLINE ray_run piece_of([[maybe_unused]] const Sweeper& sweeper, int ray, bool whole_ray,
                                   const slice& own) const {
    if constexpr (prepares_rays<Operation>) {
      sweeper.group.sync();
      if (sweeper.group.rank() == 0) sweeper.op.prepare(sweeper.memory.own, 0, ray);
      sweeper.group.sync();
    }
    const int begin = cut.layout.offset(ray), end = greater(cut.layout.offset(ray + 1), begin);
    if (whole_ray) return {begin, end, ray, ray, false};
    const auto sample_at = [&](uint32_t position) {
      return static_cast<int>(clamp<int64_t>(int64_t{position} - cut.position(0, ray), begin, end));
    };
    return {sample_at(own.begin), sample_at(own.end), ray, ray, false};
  }

  template <class Group>
  MARCHKIT_INLINE void summarise_pieces(const run_sweeper<Operation, Group>& sweeper, long_rays pending,
                                        const slice& own) const {
    if (sweeper.group.rank() == 0) pieces[own.index] = pending;
    MARCHKIT_NO_UNROLL
    while (pending.any()) {
      const int which = pending.entering >= 0 ? 0 : 1;
      const piece_blocks<Operation, Group> blocks{sweeper, piece_of(sweeper, pending.take(), false, own)};
      const carries summary = blocks.summarise();
      if (sweeper.group.rank() == 0) summaries[2 * own.index + which] = summary;
    }
  }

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

/// Runs an operation, if `check` has found nothing wrong with the call's other arguments.
template <class Executor, class Operation>
status run_segments(const Executor& executor, arguments<Executor>& check, const segments& layout,
                    const Operation& op, const scratch_view& scratch = {}) {
  static_assert(stores<Operation> || finishes<Operation>, "An operation needs store() or finish().");
  using engine = segment_engine<Operation>;
  using carries = typename engine::carries;
  constexpr bool may_split = engine::summarises && Operation::splits_long_rays;
  constexpr int64_t value_bytes =
      sizeof(carries) <= 32 ? 0
                            : greater(sizeof(forward_value<Operation>), sizeof(backward_value<Operation>));
  static_assert(sizeof(carries) <= 32 || sizeof(carries) <= value_bytes + 16);
  scratch_arena arena;
  MARCHKIT_TRY(
      check.scratch(scratch, engine::summarises ? piece_scratch_bytes(layout, value_bytes) : 0, arena)
          .result());
  if (layout.rays() == 0) return {};

  // Every piece combines the summaries of all the others, which a lone lane does one by one.
  constexpr int most_slices = Executor::group_size == 1 ? 1024 : Operation::most_slices;
  const slicing cut(layout, lesser(slicing::count(layout), most_slices));
  engine pass{op, cut, nullptr, nullptr, 0};
  const bool short_rays = layout.longest_ray() <= longest_unsplit_ray ||
                          (layout.is_dense() && layout.samples_per_ray() <= longest_unsplit_ray);
  if (!may_split || short_rays) return executor.for_each_group(cut.slices, pass);
  pass.pieces = arena.take<long_rays>(cut.slices);
  pass.summaries = arena.take<carries>(2 * int64_t{cut.slices});
  MARCHKIT_TRY(executor.for_each_group(cut.slices, pass));
  pass.second_launch_groups = greater(divide_up(cut.slices, lesser(Executor::group_size, 8)),
                                      lesser(cut.slices, int{Operation::fewest_second_groups}));
  return executor.for_each_group(pass.second_launch_groups, pass);
}

}  // namespace marchkit::detail
