#pragma once

/// @file
/// Lists the occupied cells that rays cross, as packed samples.

#include "../ray/march_cells.hpp"
#include "detail/march/cell_pass.hpp"
#include "march.hpp"

namespace marchkit {

/// The options of `march_cells()` and `march_runs()`.
struct march_cells_options {
  /// Keeps only this many of each ray's first intervals. It must not be negative.
  int max_samples_per_ray = limits::steps_per_ray;
};

/// A writer for `march_cells()` and `march_runs()` that stores each interval's cell and face, as in
/// `cell_sample`. Each array is optional, and has a row for each sample of the capacity.
struct cell_writer {
  /// [samples] The cell's index in the interchange layout.
  view<int32_t> cells = {};
  /// [samples] The face by which the ray entered: `2 * axis`, plus 1 for the upper face. It is -1 if the ray
  /// starts in the cell.
  view<int32_t> faces = {};

  /// Stores the interval's cell and face in row `index`.
  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const cell_sample& s) const {
    if (cells.present()) cells(index) = s.cell;
    if (faces.present()) faces(index) = s.face;
  }
};

/// Finds one interval for each occupied cell that a ray crosses, clipped to `[t_min, t_max]`, and packs them
/// by ray and then by `t`. To learn the exact size, call it with no capacity and read the report.
///
/// @param rays The batch of rays. One that is masked or not valid has no intervals.
/// @param grid A grid with cells, such as an `occupancy_grid`, or a `grid_per_ray` of those. In a bare
///   `grid_shape`, every cell counts. A contracted grid is refused.
/// @param options The most intervals that a ray may have.
/// @param output A `packed_samples` or a `sample_buffer`, which is filled as by `march()`.
/// @param writer A functor `writer(int index, int ray, const cell_sample&)`, such as a `cell_writer`. It is
///   called once for each interval stored, in no order.
///
/// The scratch is `march_scratch_bytes(rays.size())`. No output may overlap an input. A ray with no intervals
/// stays in the layout, empty. No rays give the single offset 0.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_cells(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_cells_options& options, Output&& output, const Writer& writer,
                   const scratch_view& scratch) {
  return detail::walk_cells</*Runs=*/false>(executor, rays, detail::readable_grid(grid),
                                            options.max_samples_per_ray, detail::writable_samples(output),
                                            writer, scratch);
}

/// Lists the cells' intervals without a writer.
///
/// @param rays,grid,options,output As in the overload with a writer.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Grid, class Output = packed_samples>
status march_cells(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_cells_options& options, Output&& output, const scratch_view& scratch) {
  return marchkit::march_cells(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

/// Finds one interval for each run of occupied cells that a ray crosses. A run is a longest stretch of the
/// intervals of `march_cells()` that touch, across levels too. Its cell and face are those of its start.
///
/// @param rays The batch of rays. One that is masked or not valid has no runs.
/// @param grid A grid with cells, such as an `occupancy_grid`, or a `grid_per_ray` of those. In a bare
///   `grid_shape`, every cell counts. A contracted grid is refused.
/// @param options The most runs that a ray may have.
/// @param output A `packed_samples` or a `sample_buffer`, which is filled as by `march()`.
/// @param writer A functor `writer(int index, int ray, const cell_sample&)`, such as a `cell_writer`. It is
///   called once for each run stored, in no order.
///
/// The scratch is `march_scratch_bytes(rays.size())`. No output may overlap an input. A ray with no runs
/// stays in the layout, empty. No rays give the single offset 0.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_runs(const Executor& executor, const ray_batch& rays, const Grid& grid,
                  const march_cells_options& options, Output&& output, const Writer& writer,
                  const scratch_view& scratch) {
  return detail::walk_cells</*Runs=*/true>(executor, rays, detail::readable_grid(grid),
                                           options.max_samples_per_ray, detail::writable_samples(output),
                                           writer, scratch);
}

/// Lists the runs without a writer.
///
/// @param rays,grid,options,output As in the overload with a writer.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Grid, class Output = packed_samples>
status march_runs(const Executor& executor, const ray_batch& rays, const Grid& grid,
                  const march_cells_options& options, Output&& output, const scratch_view& scratch) {
  return marchkit::march_runs(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

template <>
struct detail::writer_checker<cell_writer> {
  template <class Arguments>
  static void run(Arguments& check, const cell_writer& writer, int64_t capacity) {
    check.absent_or_at_least("writer.cells", writer.cells, capacity)
        .absent_or_at_least("writer.faces", writer.faces, capacity);
  }
};

}  // namespace marchkit
