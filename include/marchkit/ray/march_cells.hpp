#pragma once

// Cell mode in one thread. The grid is a grid_view, which skips empty space; any grid with geometry() and
// occupied(grid_cell); or a bare grid_shape or grid_geometry, in which every cell counts. A contracted grid
// or a ray that is not valid gives nothing, and ray_end::invalid. The results are exactly those of the batch
// calls.

#include "detail/cell_walk.hpp"
#include "march.hpp"

namespace marchkit {

/// One interval for each occupied cell that a ray crosses. Made by march_ray_cells().
template <class Grid>
class cell_marcher {
 public:
  MARCHKIT_INLINE cell_marcher(const ray& r, const Grid& grid) : walk_(r, detail::as_walked(grid)) {}

  /// False once there are no more.
  MARCHKIT_INLINE bool next(sample& result) {
    if (!walk_.advance()) return false;
    result = walk_.between(walk_.t_start(), walk_.t_end());
    return true;
  }
  MARCHKIT_INLINE bool next(cell_sample& result) {
    if (!next(static_cast<sample&>(result))) return false;
    result.cell = walk_.index();
    result.face = walk_.face();
    return true;
  }

  MARCHKIT_INLINE ray_end ending() const { return walk_.ending(); }
  MARCHKIT_INLINE detail::sample_iterator<cell_marcher, cell_sample> begin() {
    return detail::sample_iterator<cell_marcher, cell_sample>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }

 private:
  detail::cell_walk<detail::walked_grid<Grid>> walk_;
};

/// One interval for each run of occupied cells, with the cell and face of its start. Made by
/// march_ray_runs().
template <class Grid>
class run_marcher {
 public:
  MARCHKIT_INLINE run_marcher(const ray& r, const Grid& grid) : walk_(r, detail::as_walked(grid)) {}

  /// False once there are no more.
  MARCHKIT_INLINE bool next(cell_sample& result) {
    bool open = false;
    float t_start = 0.0f, t_end = 0.0f;
    // A run ends at the first cell that does not touch it, which then waits for the next call.
    for (; waiting_ || walk_.advance(); waiting_ = false) {
      waiting_ = true;
      if (open && walk_.t_start() != t_end) break;
      if (!open) {
        t_start = walk_.t_start();
        result.cell = walk_.index();
        result.face = walk_.face();
      }
      open = true;
      t_end = walk_.t_end();
    }
    if (open) static_cast<sample&>(result) = walk_.between(t_start, t_end);
    return open;
  }

  MARCHKIT_INLINE ray_end ending() const { return walk_.ending(); }
  MARCHKIT_INLINE detail::sample_iterator<run_marcher, cell_sample> begin() {
    return detail::sample_iterator<run_marcher, cell_sample>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }

 private:
  detail::cell_walk<detail::walked_grid<Grid>> walk_;
  bool waiting_ = false;
};

/// The cells that a ray crosses, clipped to its bounds:
///
///   for (cell_sample s : march_ray_cells(r, shape)) integral += volume[s.cell] * s.width();
template <class Grid>
MARCHKIT_INLINE cell_marcher<Grid> march_ray_cells(const ray& r, const Grid& grid) {
  return {r, grid};
}

/// The longest stretches of those intervals that touch, across levels too.
template <class Grid>
MARCHKIT_INLINE run_marcher<Grid> march_ray_runs(const ray& r, const Grid& grid) {
  return {r, grid};
}

/// The start of the first of those intervals. The walk stops there.
template <class Grid>
MARCHKIT_INLINE cell_hit first_hit(const ray& r, const Grid& grid) {
  detail::cell_walk<detail::walked_grid<Grid>> walk(r, detail::as_walked(grid));
  return walk.advance() ? cell_hit{walk.t_start(), walk.index(), walk.face()} : cell_hit{};
}

/// Whether there is one, as a shadow ray asks.
template <class Grid>
MARCHKIT_INLINE bool any_hit(const ray& r, const Grid& grid) {
  return static_cast<bool>(marchkit::first_hit(r, grid));
}

}  // namespace marchkit
