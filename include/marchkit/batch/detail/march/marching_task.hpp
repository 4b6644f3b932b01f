#pragma once

// What every marching kernel starts from.

#include "../grid/grid_arguments.hpp"

namespace marchkit::detail {

template <class Executor, class Grid>
void check_marching(arguments<Executor>& check, const ray_batch& rays, const Grid& grid,
                    const march_options& options) {
  check_grid(check.rays(rays), grid, rays.size());
  check.also(validate(options)).random(options.random);
  check.require(!options.start_at_box || !is_visibly_unbounded(grid), "options.start_at_box",
                "needs a grid that is bounded and not contracted");
}

/// How many rays a group takes: few enough that a training batch still fills a large GPU.
inline int rays_per_task(int64_t rays, int most) {
  int size = 1;
  while (size < most && rays >= int64_t{8192} * size) size *= 2;
  return size;
}

/// A batch of rays with its grid and options, as the kernels see it.
template <class Grid>
struct marching_task {
  ray_batch rays;
  Grid grid;
  stepping any_steps;
  random_stream random;
  int sample_cap;
  bool start_at_box, jitter;

  marching_task(const ray_batch& batch, const Grid& scene, const march_options& options)
      : rays(batch),
        grid(scene),
        any_steps(options),
        random(options.random),
        sample_cap(options.max_samples_per_ray),
        start_at_box(options.start_at_box),
        jitter(options.jitter) {}

  MARCHKIT_INLINE stepping steps() const {
    return is_same<Grid, plain_grid> ? any_steps.as_uniform() : any_steps;
  }

  MARCHKIT_INLINE planned_path plan(int ray_index) const {
    if (!rays.enabled(ray_index)) return {};
    if (!has_grid_for(grid, ray_index)) return {{}, ray_end::invalid};
    const auto& scene = grid_for(grid, ray_index);
    if (start_at_box && !is_bounded(scene)) return {{}, ray_end::invalid};
    return plan_path(rays[ray_index], scene, steps(), start_at_box,
                     jitter ? random.uniform(ray_index) : 0.0f);
  }
};

/// Gives run(task), for the simplest marching_task that serves.
template <class Grid, class Run>
status with_marching_task(const ray_batch& rays, const Grid& grid, const march_options& options, Run run) {
  return with_simplest_grid(grid, stepping(options).uniform(),
                            [&](const auto& scene) { return run(marching_task(rays, scene, options)); });
}

}  // namespace marchkit::detail
