#pragma once

// Reads a grid, with a thread for each cell or point.

#include "../../../ray/grid_view.hpp"

namespace marchkit::detail {

struct cell_exporter {
  grid_view grid;
  view<uint8_t> cells;
  MARCHKIT_INLINE void operator()(int64_t i) const {
    cells(i) = grid.occupied(grid.geometry().cell_at(static_cast<int>(i))) ? 1 : 0;
  }
};

template <class Grid>
struct point_query {
  Grid grid;
  view<const float, 3> points;
  view<uint8_t> occupied;
  MARCHKIT_INLINE void operator()(int64_t i) const { occupied(i) = grid.occupied(points.load3(i)) ? 1 : 0; }
};

struct point_locator {
  grid_geometry geometry;
  view<const float, 3> points;
  view<int32_t> cells;
  MARCHKIT_INLINE void operator()(int64_t i) const {
    const vec3 p = points.load3(i);
    cells(i) = geometry.covers(p) ? geometry.linear_index(geometry.locate(p)) : -1;
  }
};

}  // namespace marchkit::detail
