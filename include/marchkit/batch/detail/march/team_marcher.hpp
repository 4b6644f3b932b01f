#pragma once

// Marches rays with teams of lanes, for a kernel that uses each sample at once. A lane per ray clips a few
// rays. Teams then march those that are left, with a lane for each of some steps in a row.

#include "../../../ray/detail/step_walk.hpp"
#include "../lane_teams.hpp"
#include "marching_task.hpp"

namespace marchkit::detail {

/// Which rays a task takes. Costly rays come in patches, and a task full of them would finish long after the
/// others. So it takes a few neighbours from each of several bands of the batch, at different places in each.
struct ray_deal {
  lane_teams<> searchers;  ///< A team for each of a task's rays.
  int tasks, neighbour_bits;

  ray_deal(int64_t rays, int rays_per_task, int group_size)
      : searchers{group_size / rays_per_task},
        tasks(static_cast<int>(divide_up<int64_t>(rays, rays_per_task))),
        neighbour_bits(highest_bit(static_cast<uint32_t>(lesser(rays_per_task, 8)))) {}

  MARCHKIT_INLINE int ray_of(int task, int slot) const {
    const int band = slot >> neighbour_bits, shifted = task + band * (tasks / 17);
    const int place = shifted < tasks ? shifted : shifted - tasks;
    return ((band * tasks + place) << neighbour_bits) + (slot & static_cast<int>(bits_below(neighbour_bits)));
  }
};

struct queued_ray {
  path steps;
  step_jumper jumper;
  int ray;
  ray_end ending;
};

/// A team's progress along its ray.
struct team_cursor {
  int k, open_until = 0, samples = 0;
  bool capped = false;
};

/// A lane's step of one round.
struct team_step {
  sample step;
  int k;
  bool present;  ///< Whether it is a sample.
};

template <class Grid, class Teams>
struct team_marcher {
  using teams_type = Teams;
  using cursor = team_cursor;

  marching_task<Grid> task;
  Teams teams;
  ray_deal deal;

  int groups() const { return deal.tasks; }

  /// What a lane knows of the ray that it clipped.
  struct clipped_ray {
    int ray;
    ray_end ending;
    bool owned, queued;
    int place, queue_length;
  };

  /// Clips each of a task's rays, with as many lanes as there are for it, and queues those that have steps
  /// left.
  template <class Group>
  MARCHKIT_INLINE clipped_ray fill_queue(const Group& group, int task_index, bool any_counts,
                                         queued_ray* queue) const {
    queued_ray own = clip(group, task_index, any_counts);
    if constexpr (Group::size > 1 && is_same<plain<decltype(grid_for(task.grid, 0))>, grid_view>)
      trim(group, own);
    return enqueue(group, own, leads_ray(group, own), queue);
  }

  /// Moves each team on by a round. If any then has samples, every lane calls use(team_step), and it is true.
  template <class Group, class Scene, class Use>
  MARCHKIT_INLINE bool take_round(const Group& group, const queued_ray& queued, const Scene& grid,
                                  team_cursor& at, const Use& use) const {
    const path& p = queued.steps;
    if (cull_legs(group, p, grid, at)) return false;
    // Test a step in each lane, and go on from the last lane's.
    const int k = at.k + teams.rank(group);
    const sample step = p.sample_at(task.steps(), k);
    const int empty = empty_steps<Group>(queued.jumper, grid, step, k < p.k_end);
    at.k = lesser(teams.from_last(group, k + greater(empty, 1)), p.k_end);
    return hand_over(group, p, team_step{step, k, empty == 0 && k < p.k_end}, at, use);
  }

 protected:
  template <class Group>
  MARCHKIT_INLINE queued_ray clip(const Group& group, int task_index, bool any_counts) const {
    const int ray = deal.ray_of(task_index, deal.searchers.index(group));
    const bool has_ray = ray < static_cast<int>(task.rays.size());
    const planned_path plan = has_ray && any_counts ? task.plan(ray) : planned_path{};
    queued_ray own{plan.steps, {}, ray, plan.end};
    const path& p = own.steps;
    if (p.k_begin < p.k_end) own.jumper = step_jumper(p.direction, grid_for(task.grid, ray));
    return own;
  }

  /// Whether this is the first of the lanes that clipped a ray of the batch.
  template <class Group>
  MARCHKIT_INLINE bool leads_ray(const Group& group, const queued_ray& own) const {
    return own.ray < static_cast<int>(task.rays.size()) && deal.searchers.rank(group) == 0;
  }

  template <class Group>
  MARCHKIT_INLINE static clipped_ray enqueue(const Group& group, const queued_ray& own, bool owned,
                                             queued_ray* queue) {
    const bool is_queued = owned && own.steps.k_begin < own.steps.k_end;
    const uint32_t queued = group.ballot(is_queued);
    const int place = count_bits(queued & bits_below(group.rank()));
    if (is_queued) queue[place] = own;
    group.sync();
    return {own.ray, own.ending, owned, is_queued, place, count_bits(queued)};
  }

  /// The end of a round, which applies the cap on a ray's samples.
  template <class Group, class Use>
  MARCHKIT_INLINE bool hand_over(const Group& group, const path& p, team_step own, team_cursor& at,
                                 const Use& use) const {
    const uint32_t all_found = group.ballot(own.present);
    if (all_found == 0) return false;
    if (task.sample_cap < limits::steps_per_ray) {
      const uint32_t found = teams.own_part(group, all_found);
      own.present =
          own.present && at.samples + count_bits(found & bits_below(teams.rank(group))) < task.sample_cap;
      at.samples += count_bits(found);
      at.capped = at.samples > task.sample_cap;
      if (at.capped) at.k = p.k_end;
    }
    use(own);
    return true;
  }

 private:
  /// A whole warp rules out legs sooner than it jumps through a cascade, where a step costs more.
  template <class Group, class Scene>
  MARCHKIT_INLINE bool jumps(const Scene& grid) const {
    return is_same<Grid, plain_grid> ||
           (has_reaches(grid) && (Group::size == 1 || teams.size() < Group::size));
  }

  /// Each of a ray's lanes looks for a sample in its own stretch of the steps. Many rays have none, and the
  /// rest then start at their first.
  template <class Group>
  MARCHKIT_INLINE void trim(const Group& group, queued_ray& own) const {
    path& p = own.steps;
    const int rank = deal.searchers.rank(group),
              each = ((p.k_end - p.k_begin) >> highest_bit(static_cast<uint32_t>(deal.searchers.size()))) + 1;
    path stretch = p;
    stretch.k_begin += rank * each;
    stretch.k_end = lesser(stretch.k_begin + each, p.k_end);
    int first = stretch.k_begin;
    sample unused;
    if (first < stretch.k_end && jumps<Group>(grid_for(task.grid, own.ray)))
      first = own.jumper.jump_to_sample(stretch, grid_for(task.grid, own.ray), task.steps(), first, unused);
    const uint32_t found = deal.searchers.votes(group, first < stretch.k_end);
    const int end = lesser(p.k_begin + (highest_bit(found) + 1) * each, p.k_end);
    first = group.shuffle(first, group.rank() - rank + greater(lowest_bit(found), 0));
    p.k_begin = found != 0 ? first : end;
    p.k_end = end;
  }

  /// Where there are no jumps, a team that has passed its open legs tests a new one in each lane. True if any
  /// did.
  template <class Group, class Scene>
  MARCHKIT_INLINE bool cull_legs([[maybe_unused]] const Group& group, [[maybe_unused]] const path& p,
                                 [[maybe_unused]] const Scene& grid, [[maybe_unused]] team_cursor& at) const {
    if constexpr (can_skip<Scene> && !is_same<Grid, plain_grid>) {
      const bool culls = !jumps<Group>(grid) && at.k >= at.open_until && at.k < p.k_end;
      if (group.ballot(culls) == 0) return false;
      const int leg = at.k + teams.rank(group) * leg_steps;
      const uint32_t open =
          teams.votes(group, culls && leg < p.k_end && leg_may_have_samples(p, grid, task.steps(), leg));
      if (culls) {
        // Adding the lowest bit carries through the first open legs in a row.
        const uint32_t first_run = open & ~(open + (open & (0u - open)));
        at.open_until = at.k + (highest_bit(first_run) + 1) * leg_steps;
        at.k += (open != 0 ? lowest_bit(open) : teams.size()) * leg_steps;
      }
      return true;
    } else {
      return false;
    }
  }

  /// As the jumper's, for any grid. A user's grid is asked only about steps of the path.
  template <class Group, class Scene>
  MARCHKIT_INLINE int empty_steps([[maybe_unused]] const step_jumper& jumper, const Scene& grid,
                                  const sample& step, bool on_path) const {
    if constexpr (is_same<Scene, grid_view>) {
      if (jumps<Group>(grid)) return jumper.empty_steps(grid, task.steps(), step);
    }
    return on_path && grid.occupied(step.position) ? 0 : 1;
  }
};

}  // namespace marchkit::detail
