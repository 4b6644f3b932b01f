#pragma once

// Marches a small batch through a plain grid, with a whole warp for each ray.
//
// Such a launch lasts as long as its busiest warp, whose rounds wait for one load after another. So several
// warps clip the same bunch of rays and share out those that are left by their length, which evens out their
// work. And a warp tests the steps of several rounds at once, so that it waits once for them all.

#include "team_marcher.hpp"

namespace marchkit::detail {

struct warp_cursor : team_cursor {
  uint32_t ahead = 0;  ///< For each of the next rounds, whether this lane's step is a sample.
  int known_rounds = 0;
};

struct warp_marcher : team_marcher<plain_grid, lane_teams<32>> {
  using cursor = warp_cursor;
  static constexpr int warps_per_bunch = 6, first_jumps = 4, rounds_ahead = 4;

  explicit warp_marcher(const marching_task<plain_grid>& given)
      : team_marcher{given, {}, {given.rays.size(), 8 * rays_per_task(given.rays.size(), 4), 32}} {}

  int groups() const { return warps_per_bunch * deal.tasks; }

  template <class Group>
  MARCHKIT_INLINE clipped_ray fill_queue(const Group& group, int group_index, bool any_counts,
                                         queued_ray* queue) const {
    const int turn = group_index % warps_per_bunch;
    queued_ray own = clip(group, group_index / warps_per_bunch, any_counts);
    jump_ahead(own);
    const bool leads = leads_ray(group, own);
    const int length = leads ? greater(own.steps.k_end - own.steps.k_begin, 0) : 0;
    // Deal back and forth, from the longest. One warp finishes all the rays that have no steps.
    const int phase = place_by_length(group, length) % (2 * warps_per_bunch);
    const int dealt_to = length > 0 ? lesser(phase, 2 * warps_per_bunch - 1 - phase) : warps_per_bunch - 1;
    return enqueue(group, own, leads && dealt_to == turn, queue);
  }

  /// As the base's.
  template <class Group, class Use>
  MARCHKIT_INLINE bool take_round(const Group& group, const queued_ray& queued, const grid_view& grid,
                                  warp_cursor& at, const Use& use) const {
    const path& p = queued.steps;
    if (at.known_rounds == 0 && !look_ahead(group, queued, grid, at)) return false;
    const int k = at.k + group.rank();
    const bool present = (at.ahead & 1u) != 0;
    at.ahead >>= 1;
    --at.known_rounds;
    at.k = lesser(at.k + Group::size, p.k_end);
    return hand_over(group, p, team_step{p.sample_at(task.steps(), k), k, present}, at, use);
  }

 private:
  /// A few jumps in each lane end most rays that meet nothing. More would keep the other lanes waiting.
  MARCHKIT_INLINE void jump_ahead(queued_ray& own) const {
    path& p = own.steps;
    MARCHKIT_NO_UNROLL
    for (int jump = 0; jump < first_jumps && p.k_begin < p.k_end; ++jump) {
      const int empty = own.jumper.empty_steps(grid_for(task.grid, own.ray), task.steps(),
                                               p.sample_at(task.steps(), p.k_begin));
      if (empty == 0) break;
      p.k_begin = lesser(p.k_begin + empty, p.k_end);
    }
  }

  /// A lane's place in the order of descending length, to within a quarter of an octave.
  template <class Group>
  MARCHKIT_INLINE static int place_by_length(const Group& group, int length) {
    // From 2 upward, the low five bits of a float's exponent ascend. The key adds two bits of its fraction.
    const uint32_t key = bit_cast<uint32_t>(static_cast<float>(2 * length + 2)) >> 21;
    uint32_t longer = 0, alike = ~0u;
    MARCHKIT_UNROLL
    for (int bit = 6; bit >= 0; --bit) {
      const bool is_set = (key >> bit & 1u) != 0;
      const uint32_t set = group.ballot(is_set);
      if (!is_set) longer |= alike & set;
      alike &= is_set ? set : ~set;
    }
    return count_bits(longer | (alike & bits_below(group.rank())));
  }

  /// If none of the steps is a sample, it jumps on from the last, and is false.
  template <class Group>
  MARCHKIT_INLINE bool look_ahead(const Group& group, const queued_ray& queued, const grid_view& grid,
                                  warp_cursor& at) const {
    const path& p = queued.steps;
    sample step;
    at.ahead = 0;
    MARCHKIT_UNROLL
    for (int round = 0; round < rounds_ahead; ++round) {
      const int k = at.k + round * Group::size + group.rank();
      step = p.sample_at(task.steps(), k);
      // Past the path's end the cell is clamped to the grid, so no branch keeps the loads apart.
      const grid_cell cell{0, grid.geometry().cell_in_first_level(step.position)};
      at.ahead |= (grid_access::cell_bit(grid, cell) & (k < p.k_end ? 1u : 0u)) << round;
    }
    if (group.ballot(at.ahead != 0) != 0) {
      at.known_rounds = rounds_ahead;
      return true;
    }
    const int last = at.k + rounds_ahead * Group::size - 1;
    const int empty = last < p.k_end ? queued.jumper.empty_steps(grid, task.steps(), step) : 1;
    at.k = lesser(last + group.shuffle(greater(empty, 1), Group::size - 1), p.k_end);
    return false;
  }
};

}  // namespace marchkit::detail
