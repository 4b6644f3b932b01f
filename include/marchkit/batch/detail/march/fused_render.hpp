#pragma once

// Marching, the field and compositing in one kernel, which stores no samples.
//
// The method is front-to-back compositing with early ray termination.

#include "../../background.hpp"
#include "sample_field.hpp"
#include "team_compositor.hpp"
#include "warp_marcher.hpp"

namespace marchkit::detail {

/// The lanes for each ray of a large batch. Fewer would do on a picture, but scatter their reads on rays in
/// no order. Shared memory cannot hold the sums of several teams for very many channels.
inline constexpr int small_team = 8, most_channels_in_teams = 64;

template <class Marcher, class Field, class Outputs>
struct fused_render {
  using Teams = typename Marcher::teams_type;
  static constexpr int channels = field_result<Field>::channels;
  static constexpr int resident_warps = channels <= 4 ? 16 : 8;
  static constexpr int most_teams = channels <= most_channels_in_teams ? 32 / small_team : 1;
  using compositor = team_compositor<channels, Teams>;

  Marcher marcher;
  Field field;
  float thickest;  ///< The optical depth of the early stop.
  background_color background;
  Outputs out;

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
    const auto own = marcher.fill_queue(group, static_cast<int>(task_index), thickest >= 0.0f, memory.queue);
    MARCHKIT_NO_UNROLL
    for (int first = 0; first < own.queue_length; first += marcher.teams.count(Group::size))
      march(group, memory, first + marcher.teams.index(group), own.queue_length);
    group.sync();
    if (own.owned && (finishes_together || !own.queued))
      finish(own.ray, own.queued ? memory.results[own.place] : ray_sums<channels>{},
             own.queued ? memory.queue[own.place].ending : own.ending);
  }

 private:
  /// A team whose place is past the queue's end borrows the last ray, and takes no step on it.
  template <class Group>
  MARCHKIT_INLINE void march(const Group& group, shared<Group::size>& memory, int place, int count) const {
    const queued_ray queued = memory.queue[lesser(place, count - 1)];
    const path& p = queued.steps;
    const Teams teams = marcher.teams;
    const auto& grid = grid_for(marcher.task.grid, queued.ray);
    auto& earlier = memory.earlier[teams.index(group)];
    // A host compiler cannot tell that it is written before it is read, and would warn.
    if constexpr (Group::size == 1) earlier = {};
    compositor sums(teams, thickest);
    typename Marcher::cursor at{};
    at.k = place < count ? p.k_begin : p.k_end;
    const auto composite_round = [&](const team_step& own) {
      field_result<Field> value;
      float thickness = 0.0f;
      if (own.present) {
        value = evaluate_field(field, own.step, queued.ray);
        thickness = optical_depth(value.density, own.step.t_start, own.step.t_end);
      }
      sums.add(group, own.present, thickness, lattice::between(own.step.t_start, own.step.t_end),
               value.values);
      if (sums.saturated()) at.k = p.k_end;
    };
    bool any_put_aside = false;
    for (bool more = true; more;) {
      int rounds_left = compositor::rounds_in_float;
      MARCHKIT_NO_UNROLL
      do {
        if (marcher.take_round(group, queued, grid, at, composite_round)) --rounds_left;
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
  const int rays_per_group = rays_per_task(rays.size(), lanes);
  const float thickest = thickest_ray(options.early_stop_eps);
  const auto launch = [&](const auto& marcher) {
    using kernel = fused_render<plain<decltype(marcher)>, Field, Outputs>;
    return executor.for_each_group(marcher.groups(),
                                   kernel{marcher, field, thickest, options.background, output});
  };
  return with_marching_task(rays, grid, options.march, [&](const auto& task) {
    using scene = decltype(task.grid);
    const auto in_teams = [&](auto teams) {
      return launch(team_marcher<scene, decltype(teams)>{task, teams, {rays.size(), rays_per_group, lanes}});
    };
    // Only the commonest case is worth a kernel for each size of batch.
    if constexpr (is_same<scene, plain_grid> && lanes == 32) {
      return is_small ? launch(warp_marcher(task)) : in_teams(lane_teams<few_lanes>{});
    } else if constexpr (lanes == few_lanes) {
      return in_teams(lane_teams<lanes>{});
    } else {
      return in_teams(lane_teams<>{is_small ? lanes : few_lanes});
    }
  });
}

}  // namespace marchkit::detail
