#include <marchkit/batch/grid.hpp>
#include <marchkit/batch/march.hpp>

#include "report.hpp"
#include "sample_words.hpp"
#include "scene_words.hpp"

namespace native {

/// The scratch holds the grid's words, then the march's own. If the output was too small, call again with
/// more room and null `cells`, which only writes.
template <class Executor>
mk::status march(const Executor& executor, const mk::ray_batch& rays, const mk::grid_shape& shape,
                 const mk::march_options& options, uint64_t* memory, int64_t bytes, const uint8_t* cells,
                 mk::packed_samples64 output, reply out) {
  const int64_t words = mk::grid_words(shape);
  const mk::mutable_grid_view grid(shape, {memory, words});
  const mk::scratch_view scratch(memory + words, bytes - 8 * words);
  return await_report(executor, out, [&](mk::sample_report* report) {
    output.report = report;
    if (cells == nullptr) return mk::march_write(executor, rays, grid, options, output, scratch);
    mk::grid_build_options for_one_march;
    for_one_march.distance_map = false;
    MARCHKIT_TRY(mk::build_grid(executor, rows(cells, shape.cells()), grid, for_one_march));
    return mk::march(executor, rays, grid, options, output, scratch);
  });
}

/// Through a grid that is packed already, with no wait.
template <class Executor>
mk::status march_packed(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                        const mk::march_options& options, reported_samples output,
                        const mk::scratch_view& scratch) {
  return mk::march(executor, rays, grid, options, output.samples, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(march)
MARCHKIT_TORCH_EXPORT(march_packed)
