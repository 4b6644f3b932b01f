#pragma once

#include "../ray/march_cells.hpp"
#include "detail/march/cell_pass.hpp"
#include "march.hpp"

namespace marchkit {

struct march_cells_options {
  /// Keeps only each ray's first intervals.
  int max_samples_per_ray = limits::steps_per_ray;
};

/// As march(), but with one interval for each occupied cell that a ray crosses, clipped to [t_min, t_max].
/// A contracted grid is refused. To learn the exact size, call it with no capacity and read the report.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_cells(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_cells_options& options, Output&& output, const Writer& writer,
                   const scratch_view& scratch) {
  return detail::march_cells(executor, rays, detail::readable_grid(grid), options.max_samples_per_ray,
                             detail::writable_samples(output), writer, scratch);
}

template <class Executor, class Grid, class Output = packed_samples>
status march_cells(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_cells_options& options, Output&& output, const scratch_view& scratch) {
  return marchkit::march_cells(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

}  // namespace marchkit
