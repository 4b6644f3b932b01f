#pragma once

/// @file
/// Cell mode for one ray in one thread, which gives an interval for each cell and takes no steps.
///
/// The grid is one of these:
///
/// - a `grid_view`, which skips empty space;
/// - any grid with `geometry()` and `occupied(grid_cell)`;
/// - a bare `grid_shape` or `grid_geometry`, in which every cell counts.
///
/// A contracted grid, or a ray that is not valid, gives nothing and `ray_end::invalid`. The results are
/// exactly those of the whole-array calls.

#include "detail/cell_walk.hpp"
#include "march.hpp"

namespace marchkit {

/// Gives one interval for each occupied cell that a ray crosses, from near to far. Make it with
/// `march_ray_cells()`, and then use a range-for loop or `next()`.
template <class Grid>
class cell_marcher {
 public:
  /// Takes the arguments of `march_ray_cells()`.
  MARCHKIT_INLINE cell_marcher(const ray& r, const Grid& grid) : walk_(r, detail::as_walked(grid)) {}

  /// Writes the next interval to `result`. It returns false once there are no more.
  MARCHKIT_INLINE bool next(sample& result) {
    if (!walk_.advance()) return false;
    result = walk_.between(walk_.t_start(), walk_.t_end());
    return true;
  }
  /// The same, with the interval's cell and the face by which the ray entered it.
  MARCHKIT_INLINE bool next(cell_sample& result) {
    if (!next(static_cast<sample&>(result))) return false;
    result.cell = walk_.index();
    result.face = walk_.face();
    return true;
  }

  /// Whether the walk is complete, or why the ray could not be walked.
  MARCHKIT_INLINE ray_end ending() const { return walk_.ending(); }
  ///@{
  /// Iterators that serve a range-for loop and nothing else. The loop uses the intervals up.
  MARCHKIT_INLINE detail::sample_iterator<cell_marcher, cell_sample> begin() {
    return detail::sample_iterator<cell_marcher, cell_sample>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }
  ///@}

 private:
  detail::cell_walk<detail::walked_grid<Grid>> walk_;
};

/// Gives one interval for each run of occupied cells that a ray crosses, from near to far. Make it with
/// `march_ray_runs()`, and then use a range-for loop or `next()`.
template <class Grid>
class run_marcher {
 public:
  /// Takes the arguments of `march_ray_runs()`.
  MARCHKIT_INLINE run_marcher(const ray& r, const Grid& grid) : walk_(r, detail::as_walked(grid)) {}

  /// Writes the next run to `result`, with the cell and face of its start. It returns false once there are no
  /// more.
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

  /// Whether the walk is complete, or why the ray could not be walked.
  MARCHKIT_INLINE ray_end ending() const { return walk_.ending(); }
  ///@{
  /// Iterators that serve a range-for loop and nothing else. The loop uses the runs up.
  MARCHKIT_INLINE detail::sample_iterator<run_marcher, cell_sample> begin() {
    return detail::sample_iterator<run_marcher, cell_sample>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }
  ///@}

 private:
  detail::cell_walk<detail::walked_grid<Grid>> walk_;
  bool waiting_ = false;
};

/// Walks one ray, and gives an interval for each occupied cell that it crosses. The intervals are clipped to
/// the ray's bounds:
///
///     for (cell_sample s : march_ray_cells(r, shape)) integral += volume[s.cell] * s.width();
template <class Grid>
MARCHKIT_INLINE cell_marcher<Grid> march_ray_cells(const ray& r, const Grid& grid) {
  return {r, grid};
}

/// Walks one ray as `march_ray_cells()` does, but joins intervals that touch into one run, across levels too.
template <class Grid>
MARCHKIT_INLINE run_marcher<Grid> march_ray_runs(const ray& r, const Grid& grid) {
  return {r, grid};
}

/// Finds where one ray first is in an occupied cell, and walks no further. That is the start of the first
/// interval of `march_ray_cells()`.
template <class Grid>
MARCHKIT_INLINE cell_hit first_hit(const ray& r, const Grid& grid) {
  detail::cell_walk<detail::walked_grid<Grid>> walk(r, detail::as_walked(grid));
  return walk.advance() ? cell_hit{walk.t_start(), walk.index(), walk.face()} : cell_hit{};
}

/// Whether one ray crosses any occupied cell within its bounds, as a shadow ray asks.
template <class Grid>
MARCHKIT_INLINE bool any_hit(const ray& r, const Grid& grid) {
  return static_cast<bool>(marchkit::first_hit(r, grid));
}

}  // namespace marchkit
