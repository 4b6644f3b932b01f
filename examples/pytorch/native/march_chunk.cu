#include "resumable_words.hpp"
#include "sample_words.hpp"
#include "scene_words.hpp"

namespace native {

template <class Executor>
mk::status start_rays(const Executor& executor, const mk::resumable_state& state) {
  return mk::start_rays(executor, state);
}

template <class Executor>
mk::status march_chunk(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid,
                       const mk::march_options& options, const mk::resumable_state& state,
                       reported_samples output, const mk::scratch_view& scratch) {
  return mk::march_chunk(executor, rays, grid, options, state, output.samples, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(start_rays)
MARCHKIT_TORCH_EXPORT(march_chunk)

MARCHKIT_TORCH_API int64_t marchkit_resumable_bytes(int64_t rays, int64_t capacity, int64_t channels) {
  return marchkit::resumable_scratch_bytes(rays, capacity, static_cast<int>(channels));
}
