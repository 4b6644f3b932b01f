#pragma once

// Where rays first meet a grid. The grids are those of march_ray_cells(), their owners, or a grid_per_ray. A
// ray that is masked or not valid misses, and no rays is no work. Neither call needs scratch.

#include "../ray/march_cells.hpp"
#include "detail/march/hit_finder.hpp"

namespace marchkit {

/// A row for each ray, as in cell_hit: a miss is (infinity, -1, -1). Each is optional.
struct first_hit_outputs {
  view<float> t = {};
  view<int32_t> cells = {}, faces = {};
};

/// Where each ray enters its first occupied cell within [t_min, t_max]. The walk stops there. `t` may be the
/// rays' own t_min or t_max.
template <class Executor, class Grid>
status first_hit(const Executor& executor, const ray_batch& rays, const Grid& grid,
                 const first_hit_outputs& output) {
  auto scene = detail::readable_grid(grid);
  const int64_t n = rays.size();
  detail::arguments check(executor);
  detail::check_cell_walk(check, rays, scene);
  check.absent_or_exactly("output.t", output.t, n).absent_or_exactly("output.cells", output.cells, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.faces", output.faces, n).result());
  return detail::find_hits(executor, rays, scene, {output.t, output.cells, output.faces, {}});
}

/// A bool for each ray: whether it has such a cell. `is_hit` may be the rays' own mask.
template <class Executor, class Grid>
status any_hit(const Executor& executor, const ray_batch& rays, const Grid& grid,
               view_argument<uint8_t> is_hit) {
  auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::check_cell_walk(check, rays, scene);
  MARCHKIT_TRY(check.exactly("is_hit", is_hit, rays.size()).result());
  return detail::find_hits(executor, rays, scene, {{}, {}, {}, is_hit});
}

}  // namespace marchkit
