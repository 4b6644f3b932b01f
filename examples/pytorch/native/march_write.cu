#include <marchkit/batch/march.hpp>

#include "examples/pytorch/native/sample_words.hpp"
#include "examples/pytorch/native/scene_words.hpp"

namespace native {

template <class Executor>
mk::status march_write(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                       const mk::march_options& options, const mk::packed_samples64& output,
                       const mk::scratch_view& scratch, reply out) {
  return await_report(executor, out, [&](mk::sample_report* report) {
    mk::packed_samples64 reporting = output;
    reporting.report = report;
    return mk::march_write(executor, rays, grid, options, reporting, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(march_write)
