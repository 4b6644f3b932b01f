#pragma once

// Runs an operation with a group for each ray, which suits a training batch: its time is that of one chain of
// dependent loads, and this has no search and no table in it.
//
// Many rays are empty. So several groups look at the same bunch of rays, and take turns at those that have
// samples. Beside them, a scout at each border between slices looks for a long ray, and summarises its pieces
// for the second launch of slice_sweep.hpp.
//
// Invariant: a ray is swept here exactly if no scout takes it.

#include "long_pieces.hpp"
#include "ray_sweeper.hpp"

namespace marchkit::detail {

template <class Given>
struct ray_sweep : long_pieces<Given> {
  using base = long_pieces<Given>;
  using base::cut, base::given, base::longest_own_ray, base::pieces;
  using Operation = careful_of<Given>;
  static constexpr int resident_warps = Operation::ray_warps;
  template <int Lanes>
  using shared = ray_memory<Operation, Lanes>;
  template <class Group>
  using sweeper_for = ray_sweeper<Operation, Group>;

  int scouts;
  /// The logarithms of the number of bunches, rounded up, and of the groups that share one.
  int bunch_bits, turn_bits;

  int groups() const { return scouts + (1 << (bunch_bits + turn_bits)); }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task) const {
    const int index = static_cast<int>(task) - scouts;
    if (index < 0) {
      scout(group, memory, static_cast<int>(task));
      return;
    }
    const int turn = index >> bunch_bits;
    const sweeper_for<Group> sweeper{given, group, memory, cut.layout.live_samples()};
    take_turn(sweeper, index - (turn << bunch_bits), turn,
              [&](const ray_run& ray) { sweep_ray(sweeper, ray); });
  }

  /// Calls sweep(ray) for this group's share of a bunch of rays.
  template <class Group, class Sweep>
  MARCHKIT_INLINE void take_turn(const sweeper_for<Group>& sweeper, int bunch, int turn,
                                 const Sweep& sweep) const {
    // Look at a ray in each lane.
    const Group& group = sweeper.group;
    const int last_turn = static_cast<int>(bits_below(turn_bits));
    const int first_ray = bunch * Group::size, ray = first_ray + group.rank();
    const int begin = cut.layout.offset(lesser(ray, cut.rays())),
              end = cut.layout.offset(lesser(ray + 1, cut.rays()));
    if constexpr (finishes<Operation>) {
      if (turn == last_turn && ray < cut.rays() && end <= begin)
        sweeper.op.finish(ray, sweeper.op.forward.identity());
    }
    // Deal out those that have samples, back and forth.
    int length = end - begin;
    if (length > longest_unsplit_ray && length > longest_own_ray(cut.at(0, sweeper.live_end))) length = 0;
    const int place = place_by_length(group, length);
    const int dealt_to = ((place >> turn_bits) % 2 == 0 ? place : ~place) & last_turn;
    MARCHKIT_NO_UNROLL
    for (uint32_t own = group.ballot(length > 0 && dealt_to == turn); own != 0; own &= own - 1) {
      const int owner = lowest_bit(own);
      sweep(ray_run{group.shuffle(begin, owner), group.shuffle(end, owner), first_ray + owner,
                    first_ray + owner, false});
    }
  }

  template <class Sweeper>
  MARCHKIT_INLINE void sweep_ray(const Sweeper& sweeper, const ray_run& ray) const {
    const Operation& op = sweeper.op;
    this->prepare(sweeper, ray.first_ray);
    // One block, unless the ray is longer than the caller said.
    const piece_blocks<Operation, Sweeper> blocks{sweeper, ray};
    scan_carries<Operation> seen = sweeper.no_carries();
    const bool is_long = ray.end - ray.begin > Sweeper::memory_type::block_samples;
    int turn = 0;
    MARCHKIT_NO_UNROLL
    do {
      if (is_long) seen = blocks.carries_at(turn, false);
      sweeper.sweep(is_long ? blocks.at_turn(turn) : ray, seen);
    } while (is_long && ++turn < blocks.count());
    if constexpr (finishes<Operation>) {
      if (sweeper.group.rank() == 0) op.finish(ray.first_ray, seen.forward);
    }
  }

  /// A long ray is longer than a slice, so one that starts in a slice also enters the next.
  template <class Group>
  MARCHKIT_INLINE void scout(const Group& group, shared<Group::size>& memory, int border) const {
    const uint32_t first_probe = cut.first_probe(group);
    const sweeper_for<Group> sweeper{given, group, memory, cut.layout.live_samples()};
    const slice after = cut.at(border, sweeper.live_end),
                before = cut.at(greater(border - 1, 0), sweeper.live_end);
    const int ray = greater(cut.first_ray(group, after, first_probe) - 1, 0);
    const int begin = cut.layout.offset(ray), end = cut.layout.offset(ray + 1);
    const bool crosses = after.begin < after.end && end - begin > longest_own_ray(after) &&
                         cut.position(begin, ray) < after.begin && cut.position(end, ray) > after.begin;
    const bool starts_before = crosses && cut.position(begin, ray) >= before.begin;
    if (group.rank() == 0) {
      pieces[border].entering = crosses ? ray : -1;
      pieces[border > 0 ? border - 1 : cut.slices - 1].starting = starts_before ? ray : -1;
    }
    MARCHKIT_NO_UNROLL
    for (int side = 0; side < (crosses ? 1 : 0) + (starts_before ? 1 : 0); ++side)
      this->summarise_piece(sweeper, ray, cut.at(border - side, sweeper.live_end), side == 0);
  }

 private:
  /// The rays of several tiles come first, so that they start first and their groups get the fewest others.
  template <class Group>
  MARCHKIT_INLINE static int place_by_length(const Group& group, int length) {
    constexpr int tile_samples = sweeper_for<Group>::tile_samples;
    const uint32_t longest = group.ballot(length > 2 * tile_samples),
                   longer = group.ballot(length > tile_samples), all = group.ballot(length > 0);
    const uint32_t below = bits_below(group.rank());
    return count_bits(length > 2 * tile_samples
                          ? longest & below
                          : (length > tile_samples ? longest | (longer & below) : longer | (all & below)));
  }
};

}  // namespace marchkit::detail
