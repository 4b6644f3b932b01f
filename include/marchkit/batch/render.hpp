#pragma once

#include "../group/composite.hpp"
#include "../group/march.hpp"
#include "background.hpp"
#include "detail/grid/grid_arguments.hpp"

namespace marchkit {

struct render_options {
  march_options march;
  /// A ray ends before its first sample whose transmittance is below this. 0 never stops.
  float early_stop_eps = 1e-4f;
  background_color background = {};
};

/// For each ray. Each is optional.
struct render_outputs {
  view<float, dynamic_channels> color = {};
  view<float> opacity = {}, depth = {};
  view<int32_t> samples = {};  ///< How many were composited.
  view<ray_end> ending = {};   ///< Whether a limit cut it short.
};

namespace detail {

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

/// A lane per ray clips a few rays, and then all lanes march each of those that is left.
template <class Grid, class Field>
struct fused_render {
  using field_result = decltype(evaluate_field(declval<const Field&>(), sample{}, 0));
  static constexpr int channels = field_result::channels;
  static constexpr int resident_warps = channels <= 4 ? 16 : 8;

  marching_task<Grid> task;
  Field field;
  float early_stop_eps;
  background_color background;
  render_outputs out;
  int rays_per_task;

  template <int Lanes>
  struct shared {
    planned_path plans[Lanes];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    const int lane = group.rank(), first_ray = static_cast<int>(task_index) * rays_per_task;
    const bool has_ray = lane < rays_per_task && first_ray + lane < task.rays.size();
    const planned_path own = has_ray ? task.plan(first_ray + lane) : planned_path{};
    memory.plans[lane] = own;
    group.sync();

    composited<channels> own_sums;
    marched own_count{0, own.end};
    for (uint32_t left = group.ballot(own.steps.words() > 0); left != 0; left &= left - 1) {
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
      out.color(ray, c) = add_product(sums.light.transmittance, background(ray, c), sums.color[c]);
  }
};

}  // namespace detail

/// march(), the field and composite() in one launch that stores no samples and needs no scratch. The field is
/// a functor from `const sample&`, and optionally the ray's index, to `radiance` or `field_values<Channels>`.
/// It may also be called for up to 31 samples past an early stop, which do not count.
template <class Executor, class Grid, class Field>
status render(const Executor& executor, const ray_batch& rays, const Grid& grid, const Field& field,
              const render_options& options, const render_outputs& output) {
  if constexpr (detail::field_takes_ray<Field>) {
    detail::require_functor<Executor, Field, sample, int>();
  } else {
    static_assert(std::is_invocable_v<const Field&, const sample&>,
                  "marchkit: a field must have radiance operator()(const sample&) const.");
    detail::require_functor<Executor, Field, sample>();
  }
  auto scene = detail::readable_grid(grid);
  using kernel = detail::fused_render<decltype(scene), Field>;
  const int64_t n = rays.size();
  detail::arguments check(executor);
  detail::check_marching(check, rays, scene, options.march);
  check.require(!detail::is_nan(options.early_stop_eps), "options.early_stop_eps", "is NaN");
  options.background.check_arguments(check, n, kernel::channels);
  check.absent_or_exactly("output.color", output.color, n, kernel::channels)
      .absent_or_exactly("output.opacity", output.opacity, n);
  check.absent_or_exactly("output.depth", output.depth, n)
      .absent_or_exactly("output.samples", output.samples, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.ending", output.ending, n).result());

  const int rays_per_task = detail::rays_per_task(n, detail::lesser(Executor::group_size, 16));
  return executor.for_each_group(detail::divide_up<int64_t>(n, rays_per_task),
                                 kernel{{rays, scene, options.march},
                                        field,
                                        options.early_stop_eps,
                                        options.background,
                                        output,
                                        rays_per_task});
}

}  // namespace marchkit
