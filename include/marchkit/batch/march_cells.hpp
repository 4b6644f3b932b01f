#pragma once

#include "../ray/march_cells.hpp"
#include "detail/march/cell_pass.hpp"
#include "march.hpp"

namespace marchkit {

struct march_cells_options {
  /// Keeps only each ray's first intervals.
  int max_samples_per_ray = limits::steps_per_ray;
};

/// A writer for cell mode that stores each interval's cell and face, as in cell_sample.
struct cell_writer {
  /// Each is optional, and has a row for each sample of the capacity.
  view<int32_t> cells = {}, faces = {};

  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const cell_sample& s) const {
    if (cells.present()) cells(index) = s.cell;
    if (faces.present()) faces(index) = s.face;
  }
};

/// As march(), but with one interval for each occupied cell that a ray crosses, clipped to [t_min, t_max].
/// `grid` may also be a bare grid_shape, in which every cell counts, and a contracted one is refused. The
/// writer gets a cell_sample. To learn the exact size, call it with no capacity and read the report.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_cells(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_cells_options& options, Output&& output, const Writer& writer,
                   const scratch_view& scratch) {
  return detail::walk_cells</*Runs=*/false>(executor, rays, detail::readable_grid(grid),
                                            options.max_samples_per_ray, detail::writable_samples(output),
                                            writer, scratch);
}

template <class Executor, class Grid, class Output = packed_samples>
status march_cells(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_cells_options& options, Output&& output, const scratch_view& scratch) {
  return marchkit::march_cells(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

/// The same with one interval for each run: a longest stretch of those intervals that touch, across levels
/// too. Its cell and face are those of its start.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_runs(const Executor& executor, const ray_batch& rays, const Grid& grid,
                  const march_cells_options& options, Output&& output, const Writer& writer,
                  const scratch_view& scratch) {
  return detail::walk_cells</*Runs=*/true>(executor, rays, detail::readable_grid(grid),
                                           options.max_samples_per_ray, detail::writable_samples(output),
                                           writer, scratch);
}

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
