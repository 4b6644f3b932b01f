#pragma once

// Runs an operation with a group for each slice of the samples, which suits any layout. A group sweeps the
// rays that start in its slice. Those that are longer than a slice go by long_pieces.hpp.

#include "long_pieces.hpp"
#include "ray_gathering.hpp"

namespace marchkit::detail {

template <class Given>
struct slice_sweep : long_pieces<Given> {
  using base = long_pieces<Given>;
  using base::cut, base::given, base::longest_own_ray, base::pieces, base::summarises;
  using Operation = careful_of<Given>;
  using carries = scan_carries<Operation>;
  static constexpr int resident_warps = Operation::resident_warps;
  template <int Lanes>
  using shared = sweep_memory<Operation, Lanes>;

  /// 0 in the first launch. The second usually has nothing to do, so a group looks at several slices, this
  /// far apart.
  int second_launch_groups;

  MARCHKIT_INLINE bool is_brief() const { return second_launch_groups > 0; }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    const bool second_launch = second_launch_groups > 0;
    uint32_t turns =
        second_launch ? this->slices_with_pieces(group, static_cast<int>(task), second_launch_groups) : 1;
    for (; turns != 0; turns &= turns - 1) {
      run_slice(group, memory, static_cast<int>(task) + lowest_bit(turns) * second_launch_groups,
                second_launch);
    }
  }

 private:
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
    for (typename base::piece_cursor piece;;) {
      gathered_rays found;
      carries outside = sweeper.no_carries();
      if (piece.ray < 0 && ray < cut.rays()) {
        const int longest = summarises ? lesser(longest_own_ray(own), int{shared<Group::size>::block_samples})
                                       : longest_own_ray(own);
        constexpr bool loops = Group::size == 1 && has_loop<Given>;
        if constexpr (loops) {
          for (; ray < cut.rays() && cut.start_of(ray) < own.end && cut.layout.count(ray) <= longest; ++ray)
            given.loop_over(ray, cut.layout.offset(ray), cut.layout.offset(ray + 1));
        }
        found = gather_rays(sweeper, cut, own, ray, longest);
        // The plain sweep comes before the bookkeeping, whose results would take registers from it.
        bool swept = loops;
        if constexpr (!loops && is_plain<Given>) {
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
        const auto next = this->advance(sweeper, piece, own);
        piece = next.rest;
        if constexpr (!stores<Operation>) continue;
        found.run = next.run;
        outside = next.outside;
      }
      sweep_and_finish(sweeper, found, outside);
    }
    // Leave the pieces' summaries for the second launch.
    if constexpr (summarises && Operation::splits_long_rays) {
      if (second_launch || pieces == nullptr) return;
      if (group.rank() == 0) pieces[own.index] = pending;
      this->summarise_pieces(sweeper, pending, own);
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
};

}  // namespace marchkit::detail
