#include <marchkit/batch/march_cells.hpp>

#include "report.hpp"
#include "sample_words.hpp"
#include "scene_words.hpp"

namespace native {

template <class Executor>
mk::status list_cells(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                      int sample_cap, reported_samples output, int32_t* cells, int32_t* faces,
                      const mk::scratch_view& scratch) {
  mk::march_cells_options options;
  options.max_samples_per_ray = sample_cap;
  mk::cell_writer writer;
  writer.cells = rows(cells, output.samples.capacity());
  writer.faces = rows(faces, output.samples.capacity());
  return mk::march_cells(executor, rays, grid, options, output.samples, writer, scratch);
}

/// The intervals alone, with a wait for their number.
template <class Executor>
mk::status march_cells(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                       int sample_cap, const mk::scratch_view& scratch, mk::packed_samples64 output,
                       reply out) {
  return await_report(executor, out, [&](mk::sample_report* report) {
    output.report = report;
    return list_cells(executor, rays, grid, sample_cap, {output}, nullptr, nullptr, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(list_cells)
MARCHKIT_TORCH_EXPORT(march_cells)
