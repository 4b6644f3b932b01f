#include <marchkit/batch/march.hpp>

#include "examples/pytorch/native/scene_words.hpp"

namespace native {

template <class Executor>
mk::status march_count(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                       const mk::march_options& options, int32_t* offsets, const mk::scratch_view& scratch) {
  return mk::march_count(executor, rays, grid, options, {offsets, rays.size() + 1}, nullptr, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(march_count)
