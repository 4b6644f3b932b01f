#pragma once

// Marches a small batch through a plain grid, with a whole warp for each ray.
//
// Such a launch lasts as long as its busiest warp, whose rounds wait for one load after another. So several
// warps clip the same bunch of rays and take turns at those that are left, which evens out their work. And a
// warp tests the steps of several rounds at once, so that it waits once for them all.

#include "team_marcher.hpp"

namespace marchkit::detail {

struct warp_cursor : team_cursor {
  uint32_t ahead = 0;  ///< For each of the next rounds, whether this lane's step is a sample.
  int known_rounds = 0;
};

struct warp_marcher : team_marcher<plain_grid, lane_teams<32>> {
  using cursor = warp_cursor;
  static constexpr int warps_per_bunch = 4, rounds_ahead = 4;

  warp_marcher(const marching_task<plain_grid>& given, int rays_per_warp)
      : team_marcher{given, {}, {given.rays.size(), warps_per_bunch * rays_per_warp, 32}} {}

  int groups() const { return warps_per_bunch * deal.tasks; }

  template <class Group>
  MARCHKIT_INLINE clipped_ray fill_queue(const Group& group, int group_index, bool any_counts,
                                         queued_ray* queue) const {
    const int turn = group_index % warps_per_bunch;
    const queued_ray own = clip(group, group_index / warps_per_bunch, any_counts);
    const bool leads = leads_ray(group, own), has_steps = leads && own.steps.k_begin < own.steps.k_end;
    const int order = count_bits(group.ballot(has_steps) & bits_below(group.rank()));
    // The last warp has the fewest rays to march, so it gets those that have no steps.
    const int dealt_to = has_steps ? order % warps_per_bunch : warps_per_bunch - 1;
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
