#pragma once

// Runs an operation along packed rays. A group sweeps the rays that start in its slice. A long ray is instead
// cut at the slices' borders: the first launch summarises each piece, and a second combines the summaries in
// order and sweeps the pieces. Nothing is atomic, so the same call gives the same bits.

#include "../../scratch_sizes.hpp"
#include "../arguments.hpp"
#include "run_sweeper.hpp"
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

template <class Operation>
struct segment_engine {
  static constexpr int resident_warps = Operation::resident_warps;
  static constexpr bool summarises = scans_forward<Operation> || scans_backward<Operation>;
  using carries = scan_carries<Operation>;
  template <int Lanes>
  using shared = sweep_memory<Operation, Lanes>;

  Operation op;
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
  MARCHKIT_INLINE bool is_long(int length, const slice& own) const {
    return Operation::splits_long_rays && own.splits(length) && (!summarises || pieces != nullptr);
  }

  template <class Group>
  MARCHKIT_INLINE void run_slice(const Group& group, shared<Group::size>& memory, int index,
                                 bool second_launch) const {
    const uint32_t first_probe = cut.first_probe(group);
    const run_sweeper<Operation, Group> sweeper{op, group, memory, cut.layout.live_samples()};
    const slice own = cut.at(index, sweeper.live_end);
    long_rays pending = second_launch ? pieces[index] : long_rays{-1, -1};
    int ray = cut.rays();
    if (!second_launch && own.begin < own.end) {
      ray = cut.first_ray(group, own, first_probe);
      const int previous = greater(ray - 1, 0), begin = cut.layout.offset(previous),
                end = cut.layout.offset(ray);
      if (is_long(end - begin, own) && cut.position(end, previous) > own.begin) pending.entering = previous;
    }
    // One loop for whole rays and pieces, so that the sweep is compiled once.
    for (;;) {
      ray_run run;
      int gathered = 0;
      carries outside = sweeper.no_carries();
      if (ray < cut.rays()) {
        run = gather_rays(group, memory, own, ray, gathered, pending.starting);
      } else if ((second_launch || !summarises) && pending.any()) {
        run = piece_of(group, memory, pending.take(), own);
        if constexpr (summarises) outside = combine_other_pieces(group, run, own);
        if constexpr (!stores<Operation>) continue;
      } else {
        break;
      }
      sweeper.sweep(run, outside);
      if constexpr (finishes<Operation>) {
        group.sync();
        MARCHKIT_NO_UNROLL
        for (int place = group.rank(); place < gathered; place += Group::size)
          op.finish(run.first_ray + place, memory.totals[place]);
      }
    }
    if constexpr (summarises && Operation::splits_long_rays) {
      if (!second_launch && pieces != nullptr) summarise_pieces(sweeper, pending, own);
    }
  }

  /// Marks the slice's next `gathered` rays in the table, and advances `ray`: past the last ray at the
  /// slice's end.
  template <class Group>
  MARCHKIT_INLINE ray_run gather_rays(const Group& group, shared<Group::size>& memory, const slice& own,
                                      int& ray, int& gathered, int& long_ray) const {
    const int lane = group.rank(), rays = cut.rays(), first_sample = cut.layout.offset(ray);
    const auto offset = [&](int r) { return cut.layout.offset(lesser(r, rays)); };
    int next_begin = offset(ray + lane), next_end = offset(ray + lane + 1);
    ray_run run{first_sample, first_sample, ray, ray, true};
    group.sync();
    memory.table.clear(group);
    group.sync();
    for (;;) {
      const int r = ray + lane, begin = next_begin, end = next_end;
      next_begin = offset(r + Group::size);
      next_end = offset(r + Group::size + 1);
      const bool in_slice = r < rays && cut.position(begin, r) < own.end;
      const bool owned = in_slice && !is_long(end - begin, own);
      // Offsets that step back end the run, or two lanes could mark the same place.
      const uint32_t backward = group.ballot(end < begin);
      const uint32_t refused =
          group.ballot(!owned || static_cast<uint32_t>(begin - run.base()) >= run_table_samples) |
          ((backward << 1) & bits_through(Group::size - 1));
      const int taken = refused != 0 ? lowest_bit(refused) : Group::size;

      const bool has_samples = lane < taken && end > begin;
      if constexpr (finishes<Operation>) memory.totals[gathered + lane] = op.forward.identity();
      if (has_samples) memory.table.mark(gathered + lane, begin - run.base(), end - run.base());
      if constexpr (prepares_rays<Operation>) {
        if (has_samples) op.prepare(memory.own, gathered + lane, r);
      }
      const uint32_t filled = group.ballot(has_samples);
      if (filled != 0) {
        run.end = group.shuffle(end, highest_bit(filled));
        run.last_ray = ray + highest_bit(filled);
      }
      if constexpr (finishes_empty_rays<Operation>)
        op.finish_empty(group, ray, group.ballot(lane < taken && !has_samples));

      ray += taken;
      gathered += taken;
      if (refused != 0) {
        if (((group.ballot(in_slice && !owned) >> taken) & 1u) != 0) long_ray = ray;
        if (((group.ballot(owned) >> taken) & 1u) == 0) ray = rays;
        break;
      }
      if (backward != 0 || gathered == shared<Group::size>::most_rays) break;
    }
    group.sync();
    return run;
  }

  template <class Group>
  MARCHKIT_INLINE ray_run piece_of([[maybe_unused]] const Group& group,
                                   [[maybe_unused]] shared<Group::size>& memory, int ray,
                                   const slice& own) const {
    if constexpr (prepares_rays<Operation>) {
      group.sync();
      if (group.rank() == 0) op.prepare(memory.own, 0, ray);
      group.sync();
    }
    const int begin = cut.layout.offset(ray), end = greater(cut.layout.offset(ray + 1), begin);
    const auto sample_at = [&](uint32_t position) {
      return static_cast<int>(clamp<int64_t>(int64_t{position} - cut.position(0, ray), begin, end));
    };
    return {sample_at(own.begin), sample_at(own.end), ray, ray, false};
  }

  template <class Sweeper>
  MARCHKIT_INLINE void summarise_pieces(const Sweeper& sweeper, long_rays pending, const slice& own) const {
    if (sweeper.group.rank() == 0) pieces[own.index] = pending;
    MARCHKIT_NO_UNROLL
    while (pending.any()) {
      const int which = pending.entering >= 0 ? 0 : 1;
      const carries summary = sweeper.summarise(piece_of(sweeper.group, sweeper.memory, pending.take(), own));
      if (sweeper.group.rank() == 0) summaries[2 * own.index + which] = summary;
    }
  }

  /// What lies before and after a piece on its ray. The last piece also finishes the ray.
  template <class Group>
  MARCHKIT_INLINE carries combine_other_pieces(const Group& group, const ray_run& piece,
                                               const slice& own) const {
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
    auto own = op.identity();
    MARCHKIT_NO_UNROLL
    for (int i = first, stop = lesser(first + share, end); i < stop; i += 2) {
      const auto one = value(i), another = value(lesser(i + 1, stop - 1));
      own = op(op(own, one), i + 1 < stop ? another : op.identity());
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
      check.scratch(scratch, engine::summarises ? segment_scratch_bytes(layout, value_bytes) : 0, arena)
          .result());
  if (layout.rays() == 0) return {};

  const slicing cut(layout, lesser(slicing::count(layout), Operation::most_slices));
  engine pass{op, cut, nullptr, nullptr, 0};
  const bool short_rays = layout.longest_ray() <= longest_unsplit_ray ||
                          (layout.is_dense() && layout.samples_per_ray() <= longest_unsplit_ray);
  if (!may_split || short_rays) return executor.for_each_group(cut.slices, pass);
  pass.pieces = arena.take<long_rays>(cut.slices);
  pass.summaries = arena.take<carries>(2 * int64_t{cut.slices});
  MARCHKIT_TRY(executor.for_each_group(cut.slices, pass));
  pass.second_launch_groups = divide_up(cut.slices, lesser(Executor::group_size, 8));
  return executor.for_each_group(pass.second_launch_groups, pass);
}

}  // namespace marchkit::detail
