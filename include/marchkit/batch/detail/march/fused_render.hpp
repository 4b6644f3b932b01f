#pragma once

// Marching, the field and compositing in one kernel, which stores no samples.
//
// The method is front-to-back compositing with early ray termination. A lane per ray clips a few rays, and
// then all lanes march each of those that is left.
//
// Invariant: all lanes are on the same ray and agree on its transmittance, so they stop together.

#include "../../../group/composite.hpp"
#include "../../../group/march.hpp"
#include "../../background.hpp"
#include "marching_task.hpp"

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

template <class Grid, class Field, class Outputs>
struct fused_render {
  using field_result = decltype(evaluate_field(declval<const Field&>(), sample{}, 0));
  static constexpr int channels = field_result::channels;
  static constexpr int resident_warps = channels <= 4 ? 16 : 8;

  marching_task<Grid> task;
  Field field;
  float early_stop_eps;
  background_color background;
  Outputs out;
  int rays_per_task;

  template <int Lanes>
  struct shared {
    planned_path plans[Lanes];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    const int lane = group.rank(), first_ray = static_cast<int>(task_index) * rays_per_task;
    // Clip each ray.
    const bool has_ray = lane < rays_per_task && first_ray + lane < task.rays.size();
    const planned_path own = has_ray ? task.plan(first_ray + lane) : planned_path{};
    memory.plans[lane] = own;
    group.sync();

    // March the rays in turn. Each ray's lane keeps its result, so that the stores coalesce.
    composited<channels> own_sums;
    marched own_count{0, own.end};
    for (uint32_t left = group.ballot(own.steps.legs() > 0); left != 0; left &= left - 1) {
      const int owner = lowest_bit(left), ray = first_ray + owner;
      group_compositor<channels> compositor(early_stop_eps);
      int composited_samples = 0;
      const planned_path plan = memory.plans[owner];
      const marched result = group_walk(
          group, plan, grid_for(task.grid, ray), task.steps, task.sample_cap, [&](const lane_sample& found) {
            const field_result value =
                found.present ? evaluate_field(field, found.step, ray) : field_result{};
            const attenuation light = attenuation::of_density(value.density, found.step.width());
            const bool visible =
                compositor.add(group, light, found.present ? found.step.midpoint() : 0.0f, value.values)
                    .visible;
            composited_samples += count_bits(group.ballot(found.present && visible));
            return !compositor.saturated();
          });
      const composited<channels> sums =
          result.samples > 0 ? compositor.result(group) : composited<channels>{};
      if (lane == owner) {
        own_sums = sums;
        own_count = {composited_samples, compositor.saturated() ? ray_end::complete : result.ending};
      }
    }
    if (has_ray) finish(first_ray + lane, own_sums, own_count);
  }

 private:
  MARCHKIT_INLINE void finish(int ray, const composited<channels>& sums, marched count) const {
    if (out.opacity.present()) out.opacity(ray) = sums.light.opacity;
    if (out.depth.present()) out.depth(ray) = sums.depth;
    if (out.samples.present()) out.samples(ray) = count.samples;
    if (out.ending.present()) out.ending(ray) = count.ending;
    if (!out.color.present()) return;
    MARCHKIT_UNROLL
    for (int c = 0; c < channels; ++c)
      out.color(ray, c) = add_weighed(sums.light.transmittance, background(ray, c), sums.color[c]);
  }
};

}  // namespace marchkit::detail
