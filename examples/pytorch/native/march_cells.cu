#include <marchkit/batch/march_cells.hpp>

#include "examples/pytorch/native/report.hpp"
#include "examples/pytorch/native/sample_words.hpp"
#include "examples/pytorch/native/scene_words.hpp"

namespace native {

template <class Executor>
mk::status march_cells(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                       int sample_cap, const mk::scratch_view& scratch, mk::packed_samples64 output,
                       reply out) {
  mk::march_cells_options options;
  options.max_samples_per_ray = sample_cap;
  return await_report(executor, out, [&](mk::sample_report* report) {
    output.report = report;
    return mk::march_cells(executor, rays, grid, options, output, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(march_cells)
