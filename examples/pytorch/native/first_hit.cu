#include <marchkit/batch/first_hit.hpp>

#include "scene_words.hpp"

namespace native {

template <class Executor>
mk::status first_hit(const Executor& executor, const mk::ray_batch& rays, const mk::grid_view& grid, float* t,
                     int32_t* cells, int32_t* faces) {
  mk::first_hit_outputs output;
  output.t = rows(t, rays.size());
  output.cells = rows(cells, rays.size());
  output.faces = rows(faces, rays.size());
  return mk::first_hit(executor, rays, grid, output);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(first_hit)
