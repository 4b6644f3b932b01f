#pragma once

// The first occupied cell of each ray, with a thread for each.

#include "../../../ray/march_cells.hpp"
#include "../grid/grid_arguments.hpp"

namespace marchkit::detail {

/// Each output is optional.
template <class Grid>
struct hit_finder {
  ray_batch rays;
  Grid grid;
  view<float> t;
  view<int32_t> cells, faces;
  view<uint8_t> is_hit;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int ray = static_cast<int>(i);
    const cell_hit found = rays.enabled(ray) && has_grid_for(grid, ray)
                               ? marchkit::first_hit(rays[ray], grid_for(grid, ray))
                               : cell_hit{};
    if (t.present()) t(ray) = found.t;
    if (cells.present()) cells(ray) = found.cell;
    if (faces.present()) faces(ray) = found.face;
    if (is_hit.present()) is_hit(ray) = found ? 1 : 0;
  }
};

}  // namespace marchkit::detail
