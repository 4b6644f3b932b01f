#pragma once

// Shares packed rays out evenly, whatever their lengths. Rays and samples are merged into one sequence,
// in which ray r starts at offset(r) + r, and that is cut into equal slices. A group sweeps the rays that
// start in its slice. A long ray is instead cut at the slices' borders: the first launch summarises each
// piece, and a second combines the summaries in order and sweeps the pieces. Nothing is atomic, so the same
// call gives the same bits.

#include "arguments.hpp"
#include "run_sweeper.hpp"

namespace marchkit {
namespace detail {

inline constexpr int most_slices = 16384, shortest_slice = 128;

/// The long rays that have a piece in a slice, or -1: one that enters it, and one that starts in it.
struct alignas(8) long_rays {
  int entering, starting;
};

constexpr int slice_count(const segments& layout) {
  const int64_t length =
      clamp<int64_t>(layout.capacity(), 0, limits::samples) + clamp<int64_t>(layout.rays(), 0, limits::rays);
  return static_cast<int>(lesser<int64_t>(divide_up<int64_t>(length, shortest_slice), most_slices));
}

template <class Operation>
struct segment_engine {
  static constexpr int resident_warps = Operation::resident_warps;
  static constexpr bool summarises = scans_forward<Operation> || scans_backward<Operation>;
  using carries = scan_carries<Operation>;
  template <int Lanes>
  using shared = sweep_memory<Operation, Lanes>;

  Operation op;
  segments layout;
  int slices;
  long_rays* pieces;
  carries* summaries;  ///< Two for each slice, as in long_rays.
  bool second_launch;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory,
                                  int64_t slice_index) const {
    const int index = static_cast<int>(slice_index);
    long_rays pending{-1, -1};
    if (second_launch) {
      pending = pieces[index];
      if (pending.entering < 0 && pending.starting < 0) return;
    }
    const run_sweeper<Operation, Group> sweeper{op, group, memory, layout.live_samples()};
    const slice own = slice_at(index, sweeper.live_end);
    int ray = rays();
    if (!second_launch && own.begin < own.end) {
      ray = group_search(group, 0, rays(), [&](int r) { return start_of(r) >= own.begin; });
      if (ray > 0 && is_long(layout.count(ray - 1), own) && start_of(ray) - 1 > own.begin)
        pending.entering = ray - 1;
    }
    // One loop for whole rays and pieces, so that the sweep is compiled once.
    for (;;) {
      ray_run run;
      carries outside = sweeper.no_carries();
      if (ray < rays()) {
        run = gather_rays(group, memory, own, ray, pending.starting);
      } else if ((second_launch || !summarises) && (pending.entering >= 0 || pending.starting >= 0)) {
        run = piece_of(take(pending), own);
        if constexpr (summarises) outside = combine_other_pieces(group, run, own);
        if constexpr (!Operation::stores) continue;
      } else {
        break;
      }
      sweeper.sweep(run, outside);
    }
    if constexpr (summarises && Operation::splits_long_rays) {
      if (!second_launch && pieces != nullptr) summarise_pieces(sweeper, pending, own);
    }
  }

 private:
  struct slice {
    int index;
    uint32_t width, begin, end;
  };

  MARCHKIT_INLINE int rays() const { return static_cast<int>(layout.rays()); }
  MARCHKIT_INLINE uint32_t start_of(int ray) const {
    return static_cast<uint32_t>(layout.offset(ray)) + static_cast<uint32_t>(ray);
  }
  MARCHKIT_INLINE static bool is_long(int length, const slice& own) {
    return Operation::splits_long_rays && length > longest_unsplit_ray &&
           static_cast<uint32_t>(length) > own.width;
  }
  MARCHKIT_INLINE static int take(long_rays& pending) {
    const int ray = pending.entering >= 0 ? pending.entering : pending.starting;
    pending = {-1, pending.entering >= 0 ? pending.starting : -1};
    return ray;
  }

  /// Slices share out the live samples, however much larger the capacity is.
  MARCHKIT_INLINE slice slice_at(int index, int live_samples) const {
    const uint32_t length = static_cast<uint32_t>(live_samples) + static_cast<uint32_t>(rays());
    const auto width = greater<uint32_t>(divide_up(length, static_cast<uint32_t>(slices)), shortest_slice);
    const uint32_t begin = lesser(static_cast<uint32_t>(index) * width, length);
    return {index, width, begin, lesser(begin + width, length)};
  }

  /// Marks the slice's next rays in the table, finishes the empty ones, and advances `ray`: to rays() at
  /// the slice's end.
  template <class Group>
  MARCHKIT_INLINE ray_run gather_rays(const Group& group, shared<Group::size>& memory, const slice& own,
                                      int& ray, int& long_ray) const {
    const int lane = group.rank(), first_sample = layout.offset(ray);
    ray_run run{first_sample, first_sample, ray, ray, true};
    group.sync();
    memory.table.clear(group);
    group.sync();
    for (;;) {
      const int r = lesser(ray + lane, rays()), begin = layout.offset(r),
                end = layout.offset(lesser(r + 1, rays()));
      const bool in_slice = r < rays() && static_cast<uint32_t>(begin) + static_cast<uint32_t>(r) < own.end;
      const bool owned = in_slice && !is_long(end - begin, own);
      const uint32_t refused =
          group.ballot(!owned || static_cast<uint32_t>(begin - run.base()) >= run_table_samples);
      const int taken = refused != 0 ? lowest_bit(refused) : Group::size;

      const bool has_samples = lane < taken && end > begin;
      if (has_samples) memory.table.mark(r - run.first_ray, begin - run.base(), end - run.base());
      const uint32_t filled = group.ballot(has_samples);
      if (filled != 0) {
        run.end = group.shuffle(end, highest_bit(filled));
        run.last_ray = ray + highest_bit(filled);
      }
      if constexpr (Operation::finishes) {
        if (lane < taken && !has_samples) op.finish(r, op.forward.identity());
      }
      if constexpr (Operation::finishes_empty_rays)
        op.finish_empty(group, ray, group.ballot(lane < taken && !has_samples));

      ray += taken;
      if (refused != 0) {
        if (((group.ballot(in_slice && !owned) >> taken) & 1u) != 0) long_ray = ray;
        if (((group.ballot(owned) >> taken) & 1u) == 0) ray = rays();
        break;
      }
      if (ray - run.first_ray + Group::size > run_table_rays) break;
    }
    group.sync();
    return run;
  }

  MARCHKIT_INLINE ray_run piece_of(int ray, const slice& own) const {
    const int begin = layout.offset(ray), end = greater(layout.offset(ray + 1), begin);
    const auto sample_at = [&](uint32_t position) {
      return static_cast<int>(clamp<int64_t>(int64_t{position} - ray, begin, end));
    };
    return {sample_at(own.begin), sample_at(own.end), ray, ray, false};
  }

  template <class Sweeper>
  MARCHKIT_INLINE void summarise_pieces(const Sweeper& sweeper, long_rays pending, const slice& own) const {
    if (sweeper.group.rank() == 0) pieces[own.index] = pending;
    MARCHKIT_NO_UNROLL
    while (pending.entering >= 0 || pending.starting >= 0) {
      const int which = pending.entering >= 0 ? 0 : 1;
      const carries summary = sweeper.summarise(piece_of(take(pending), own));
      if (sweeper.group.rank() == 0) summaries[2 * own.index + which] = summary;
    }
  }

  /// What lies before and after a piece on its ray. The last piece also finishes the ray.
  template <class Group>
  MARCHKIT_INLINE carries combine_other_pieces(const Group& group, const ray_run& piece,
                                               const slice& own) const {
    const int ray = piece.first_ray;
    const int first = lesser(static_cast<int>(start_of(ray) / own.width), own.index);
    const int last = clamp(static_cast<int>((start_of(ray + 1) - 2) / own.width), own.index, slices - 1);
    const auto summary = [&](int index) -> const carries& {
      return summaries[2 * index + (index == first ? 1 : 0)];
    };
    carries result{op.forward.identity(), op.backward.identity()};
    if constexpr (scans_forward<Operation>) {
      if (Operation::stores || own.index == last) {
        result.forward =
            combine(group, op.forward, first, own.index, [&](int i) { return summary(i).forward; });
      }
      if constexpr (Operation::finishes) {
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
    for (int i = first; i < lesser(first + share, end); ++i) own = op(own, value(i));
    return group_reduce(group, own, op);
  }
};

}  // namespace detail

/// The scratch of every call that scans, reduces or composites along rays: about 1.2 MB at most, and none up
/// to 2,048 samples. It also serves any smaller layout. Pass `value_bytes` for a scan or reduction of a type
/// larger than 16 bytes.
constexpr int64_t segment_scratch_bytes(const segments& layout, int64_t value_bytes = 0) {
  if (layout.capacity() <= detail::longest_unsplit_ray) return 0;
  const int64_t summary_bytes = value_bytes <= 16 ? 32 : value_bytes + 16;
  return detail::slice_count(layout) * (2 * summary_bytes + 8) + 2 * detail::scratch_arena::alignment;
}

namespace detail {

/// Runs an operation, if `check` has found nothing wrong with the call's other arguments.
template <class Executor, class Operation>
status run_segments(const Executor& executor, arguments<Executor>& check, const segments& layout,
                    const Operation& op, const scratch_view& scratch = {}) {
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

  engine pass{op, layout, slice_count(layout), nullptr, nullptr, false};
  const int64_t longest = layout.is_dense() ? layout.samples_per_ray() : layout.capacity();
  if (!may_split || longest <= longest_unsplit_ray) return executor.for_each_group(pass.slices, pass);
  pass.pieces = arena.take<long_rays>(pass.slices);
  pass.summaries = arena.take<carries>(2 * int64_t{pass.slices});
  MARCHKIT_TRY(executor.for_each_group(pass.slices, pass));
  pass.second_launch = true;
  return executor.for_each_group(pass.slices, pass);
}

}  // namespace detail
}  // namespace marchkit
