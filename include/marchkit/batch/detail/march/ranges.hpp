#pragma once

// The first and last occupied point of a ray, with a thread for each. Both searches start at their own end.

#include "../../../ray/march_cells.hpp"
#include "marching_task.hpp"

namespace marchkit::detail {

template <class Grid>
struct cell_range {
  ray_batch rays;
  Grid grid;

  MARCHKIT_INLINE hit operator()(int ray) const {
    if (!rays.enabled(ray) || !has_grid_for(grid, ray)) return {};
    // The last cell is the first of the reversed ray, whose times are exactly the negatives. The two walks
    // are turns of one loop, so that the walk is compiled once.
    marchkit::ray r = rays[ray];
    hit range;
    MARCHKIT_NO_UNROLL
    for (int side = 0; side < 2; ++side) {
      const cell_hit found = marchkit::first_hit(r, grid_for(grid, ray));
      if (!found) break;
      range = side == 0 ? hit{found.t, infinity} : hit{range.t_enter, 0.0f - found.t};
      r = {r.origin, -r.direction, -fminf(r.t_max, 3e38f), -r.t_min};
    }
    return range;
  }
};

template <class Grid>
struct sample_range {
  marching_task<Grid> task;

  MARCHKIT_INLINE hit operator()(int ray) const {
    const path p = task.plan(ray).steps;
    int first = 0, last = p.legs() - 1;
    uint32_t front = 0, back = 0;
    while (first <= last && (front = samples_in(p, ray, first)) == 0) ++first;
    if (front == 0) return {};
    while (last > first && (back = samples_in(p, ray, last)) == 0) --last;
    return {p.sample_at(task.steps(), p.k_begin + first * leg_steps + lowest_bit(front)).t_start,
            p.sample_at(task.steps(), p.k_begin + last * leg_steps + highest_bit(back != 0 ? back : front))
                .t_end};
  }

 private:
  MARCHKIT_INLINE uint32_t samples_in(const path& p, int ray, int leg) const {
    return samples_in_leg(p, grid_for(task.grid, ray), task.steps(), p.k_begin + leg * leg_steps);
  }
};

template <class Range>
struct range_writer {
  Range range;
  view<float> t_first, t_last;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    const hit found = range(static_cast<int>(ray));
    if (t_first.present()) t_first(ray) = found.t_enter;
    if (t_last.present()) t_last(ray) = found.t_exit;
  }
};

template <class Executor, class Range, class Outputs>
status write_ranges(const Executor& executor, arguments<Executor>& check, int64_t rays, const Range& range,
                    const Outputs& output) {
  check.absent_or_exactly("output.t_first", output.t_first, rays)
      .absent_or_exactly("output.t_last", output.t_last, rays);
  MARCHKIT_TRY(check.result());
  return executor.for_each(rays, range_writer<Range>{range, output.t_first, output.t_last});
}

}  // namespace marchkit::detail
