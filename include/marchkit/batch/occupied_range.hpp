#pragma once

#include "../ray/march_cells.hpp"
#include "detail/grid/grid_arguments.hpp"

namespace marchkit {

/// For each ray; both are infinite if it meets nothing. Each is optional.
struct range_outputs {
  view<float> t_first = {}, t_last = {};
};

namespace detail {

template <class Grid>
struct cell_range {
  ray_batch rays;
  Grid grid;

  MARCHKIT_INLINE hit operator()(int ray) const {
    hit range;
    if (!rays.enabled(ray) || !has_grid_for(grid, ray)) return range;
    auto cells = march_ray_cells(rays[ray], grid_for(grid, ray));
    for (sample s; cells.next(s);) range = {fminf(range.t_enter, s.t_start), s.t_end};
    return range;
  }
};

/// Searches inwards from both ends.
template <class Grid>
struct sample_range {
  marching_task<Grid> task;

  MARCHKIT_INLINE hit operator()(int ray) const {
    const path p = task.plan(ray).steps;
    int first = 0, last = p.words() - 1;
    uint32_t front = 0, back = 0;
    while (first <= last && (front = samples_in(p, ray, first)) == 0) ++first;
    if (front == 0) return {};
    while (last > first && (back = samples_in(p, ray, last)) == 0) --last;
    return {
        p.sample_at(task.steps, p.k_begin + first * word_steps + lowest_bit(front)).t_start,
        p.sample_at(task.steps, p.k_begin + last * word_steps + highest_bit(back != 0 ? back : front)).t_end};
  }

 private:
  MARCHKIT_INLINE uint32_t samples_in(const path& p, int ray, int word) const {
    return samples_in_word(p, grid_for(task.grid, ray), task.steps, p.k_begin + word * word_steps);
  }
};

template <class Range>
struct range_writer {
  Range range;
  range_outputs out;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    const hit found = range(static_cast<int>(ray));
    if (out.t_first.present()) out.t_first(ray) = found.t_enter;
    if (out.t_last.present()) out.t_last(ray) = found.t_exit;
  }
};

template <class Executor, class Range>
status write_ranges(const Executor& executor, arguments<Executor>& check, int64_t rays, const Range& range,
                    const range_outputs& output) {
  check.absent_or_exactly("output.t_first", output.t_first, rays)
      .absent_or_exactly("output.t_last", output.t_last, rays);
  MARCHKIT_TRY(check.result());
  return executor.for_each(rays, range_writer<Range>{range, output});
}

}  // namespace detail

/// Where each ray enters its first occupied cell and leaves its last, within [t_min, t_max]: the ends of
/// march_cells(), with the same grids. The outputs may be the rays' own t_min and t_max.
template <class Executor, class Grid>
status occupied_range(const Executor& executor, const ray_batch& rays, const Grid& grid,
                      const range_outputs& output) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_grid(check.rays(rays), scene, rays.size());
  check.require(!detail::is_visibly_unbounded(scene), "grid",
                "is contracted, so the call needs march_options");
  return detail::write_ranges(executor, check, rays.size(), detail::cell_range<decltype(scene)>{rays, scene},
                              output);
}

/// For any grid: the start of each ray's first sample in march() and the end of its last, whatever
/// max_samples_per_ray is.
template <class Executor, class Grid>
status occupied_range(const Executor& executor, const ray_batch& rays, const Grid& grid,
                      const march_options& options, const range_outputs& output) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_marching(check, rays, scene, options);
  MARCHKIT_TRY(check.result());
  return detail::write_ranges(executor, check, rays.size(),
                              detail::sample_range<decltype(scene)>{{rays, scene, options}}, output);
}

}  // namespace marchkit
