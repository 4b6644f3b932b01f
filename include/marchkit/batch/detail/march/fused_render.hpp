#pragma once

// Marching, the field and compositing in one kernel, which stores no samples.
//
// The method is front-to-back compositing with early ray termination. A lane per ray clips a few rays. Teams
// of lanes then march those that are left, with a lane for each of some steps in a row.

#include "../../../ray/detail/step_walk.hpp"
#include "../../background.hpp"
#include "marching_task.hpp"
#include "team_compositor.hpp"

namespace marchkit::detail {

template <class Field>
inline constexpr bool field_takes_ray = std::is_invocable_v<const Field&, const sample&, int>;

template <class Field>
MARCHKIT_INLINE auto evaluate_field(const Field& field, const sample& s, [[maybe_unused]] int ray) {
  if constexpr (field_takes_ray<Field>) {
    return as_field_values(field(s, ray));
  } else {
    return as_field_values(field(s));
  }
}

template <class Field>
using field_result = decltype(evaluate_field(declval<const Field&>(), sample{}, 0));

/// The lanes for each ray of a large batch. Fewer would do on a picture, but scatter their reads on rays in
/// no order. Shared memory cannot hold the sums of several teams for very many channels.
inline constexpr int small_team = 8, most_channels_in_teams = 64;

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

template <class Grid, class Field, class Outputs, class Teams>
struct fused_render {
  static constexpr int channels = field_result<Field>::channels;
  static constexpr int resident_warps = channels <= 4 ? 16 : 8;
  static constexpr int most_teams = channels <= most_channels_in_teams ? 32 / small_team : 1;
  using compositor = team_compositor<channels, Teams>;

  marching_task<Grid> task;
  Field field;
  float thickest;  ///< The optical depth of the early stop.
  background_color background;
  Outputs out;
  Teams teams;
  ray_deal deal;

  struct queued_ray {
    path steps;
    step_jumper jumper;
    int ray;
    ray_end ending;
  };

  /// Few channels wait in shared memory, so that the lanes can finish their rays together.
  static constexpr bool finishes_together = channels <= 16;

  template <int Lanes>
  struct shared {
    queued_ray queue[Lanes];
    ray_sums<channels> results[finishes_together ? Lanes : 1];
    typename compositor::earlier_sums earlier[lesser(Lanes, most_teams)];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    // Clip each ray, with as many lanes as there are for it.
    const int lane = group.rank(),
              ray = deal.ray_of(static_cast<int>(task_index), deal.searchers.index(group));
    const bool has_ray = ray < static_cast<int>(task.rays.size()),
               owns_ray = has_ray && deal.searchers.rank(group) == 0;
    const planned_path plan = has_ray && thickest >= 0.0f ? task.plan(ray) : planned_path{};
    queued_ray own{plan.steps, {}, ray, plan.end};
    path& p = own.steps;
    if (p.k_begin < p.k_end) own.jumper = step_jumper(p.direction, grid_for(task.grid, ray));
    if constexpr (Group::size > 1 && is_same<plain<decltype(grid_for(task.grid, ray))>, grid_view>)
      trim(group, own);
    // Queue those that have steps left.
    const bool is_queued = owns_ray && p.k_begin < p.k_end;
    const uint32_t queued = group.ballot(is_queued);
    const int count = count_bits(queued), own_place = count_bits(queued & bits_below(lane));
    if (is_queued) memory.queue[own_place] = own;
    group.sync();
    MARCHKIT_NO_UNROLL
    for (int first = 0; first < count; first += teams.count(Group::size))
      march(group, memory, first + teams.index(group), count);
    group.sync();
    if (owns_ray && (finishes_together || !is_queued))
      finish(ray, is_queued ? memory.results[own_place] : ray_sums<channels>{},
             is_queued ? memory.queue[own_place].ending : plan.end);
  }

 private:
  /// A team's progress along its ray.
  struct cursor {
    int k, open_until = 0, samples = 0;
    bool capped = false;
  };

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

  /// A team whose place is past the queue's end borrows the last ray, and takes no step on it.
  template <class Group>
  MARCHKIT_INLINE void march(const Group& group, shared<Group::size>& memory, int place, int count) const {
    const queued_ray queued = memory.queue[lesser(place, count - 1)];
    const path& p = queued.steps;
    const auto& grid = grid_for(task.grid, queued.ray);
    auto& earlier = memory.earlier[teams.index(group)];
    // A host compiler cannot tell that it is written before it is read, and would warn.
    if constexpr (Group::size == 1) earlier = {};
    compositor sums(teams, thickest);
    cursor at{place < count ? p.k_begin : p.k_end};
    bool any_put_aside = false;
    for (bool more = true; more;) {
      int rounds_left = compositor::rounds_in_float;
      MARCHKIT_NO_UNROLL
      do {
        if (!cull_legs(group, p, grid, at) && take_steps(group, queued, grid, at, sums)) --rounds_left;
        more = teams.size() == Group::size ? at.k < p.k_end : group.ballot(at.k < p.k_end) != 0;
      } while (more && rounds_left > 0);
      if (rounds_left < compositor::rounds_in_float) sums.gather(group);
      if (!more && !any_put_aside) break;
      sums.put_aside(group, earlier, !any_put_aside, thickest);
      any_put_aside = true;
    }
    group.sync();
    if (place >= count || teams.rank(group) != teams.size() - 1) return;
    const ray_end ending =
        sums.saturated() ? ray_end::complete : (at.capped ? ray_end::sample_cap : memory.queue[place].ending);
    const ray_sums<channels> result = sums.result(any_put_aside ? &earlier : nullptr);
    if constexpr (finishes_together) {
      memory.results[place] = result;
      memory.queue[place].ending = ending;
    } else {
      finish(queued.ray, result, ending);
    }
  }

  /// Where there are no jumps, a team that has passed its open legs tests a new one in each lane. True if any
  /// did.
  template <class Group, class Scene>
  MARCHKIT_INLINE bool cull_legs([[maybe_unused]] const Group& group, [[maybe_unused]] const path& p,
                                 [[maybe_unused]] const Scene& grid, [[maybe_unused]] cursor& at) const {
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

  /// True if any team had a sample.
  template <class Group, class Scene>
  MARCHKIT_INLINE bool take_steps(const Group& group, const queued_ray& queued, const Scene& grid, cursor& at,
                                  compositor& sums) const {
    // Test a step in each lane, and go on from the last lane's.
    const path& p = queued.steps;
    const int k = at.k + teams.rank(group);
    const sample step = p.sample_at(task.steps(), k);
    const int empty = empty_steps<Group>(queued.jumper, grid, step, k < p.k_end);
    at.k = lesser(teams.from_last(group, k + greater(empty, 1)), p.k_end);
    bool present = empty == 0 && k < p.k_end;
    const uint32_t all_found = group.ballot(present);
    if (all_found == 0) return false;
    if (task.sample_cap < limits::steps_per_ray) {
      const uint32_t found = teams.own_part(group, all_found);
      present = present && at.samples + count_bits(found & bits_below(teams.rank(group))) < task.sample_cap;
      at.samples += count_bits(found);
      at.capped = at.samples > task.sample_cap;
      if (at.capped) at.k = p.k_end;
    }
    // Composite the samples among them.
    field_result<Field> value;
    float thickness = 0.0f;
    if (present) {
      value = evaluate_field(field, step, queued.ray);
      thickness = optical_depth(value.density, step.t_start, step.t_end);
    }
    sums.add(group, present, thickness, lattice::between(step.t_start, step.t_end), value.values);
    if (sums.saturated()) at.k = p.k_end;
    return true;
  }

  MARCHKIT_INLINE void finish(int ray, const ray_sums<channels>& sums, ray_end ending) const {
    const attenuation light = attenuation::of_density(sums.thickness, 1.0f);
    if (out.opacity.present()) out.opacity(ray) = light.opacity;
    if (out.depth.present()) out.depth(ray) = sums.depth;
    if (out.samples.present()) out.samples(ray) = static_cast<int32_t>(sums.samples);
    if (out.ending.present()) out.ending(ray) = ending;
    if (!out.color.present()) return;
    MARCHKIT_UNROLL
    for (int c = 0; c < channels; ++c)
      out.color(ray, c) = add_weighed(light.transmittance, background(ray, c), sums.color[c]);
  }
};

/// The arguments have been checked.
template <class Executor, class Grid, class Field, class Options, class Outputs>
status launch_fused_render(const Executor& executor, const ray_batch& rays, const Grid& grid,
                           const Field& field, const Options& options, const Outputs& output) {
  constexpr int lanes = Executor::group_size,
                few_lanes =
                    lesser(lanes, field_result<Field>::channels <= most_channels_in_teams ? small_team : 32);
  const bool is_small = rays.size() <= 32768;
  const ray_deal deal(rays.size(), rays_per_task(rays.size(), lanes), lanes);
  const float thickest = options.early_stop_eps > 0.0f ? -logf(options.early_stop_eps) : infinity;
  return with_marching_task(rays, grid, options.march, [&](const auto& task) {
    using scene = decltype(task.grid);
    const auto launch = [&](auto teams) {
      return executor.for_each_group(deal.tasks,
                                     fused_render<scene, Field, Outputs, decltype(teams)>{
                                         task, field, thickest, options.background, output, teams, deal});
    };
    // Only the commonest case is worth a kernel for each size of team.
    if constexpr (is_same<scene, plain_grid> || lanes == few_lanes) {
      return is_small ? launch(lane_teams<lanes>{}) : launch(lane_teams<few_lanes>{});
    } else {
      return launch(lane_teams<>{is_small ? lanes : few_lanes});
    }
  });
}

}  // namespace marchkit::detail
