#include <marchkit/batch/line_integral.hpp>
#include <marchkit/batch/scatter.hpp>

#include "scene_words.hpp"

namespace native {

using volume = mk::volume_view<float, mk::dynamic_channels>;

/// A box, the size, the channels, and the voxels as [x][y][z][channel].
inline volume take(word_reader& in, as<volume> /*type*/) {
  const mk::box bounds = take(in, as<mk::box>{});
  const mk::volume_layout layout(bounds, mk::ivec3{in.narrow(), in.narrow(), in.narrow()});
  const int channels = in.narrow();
  const int64_t voxels = mk::validate(layout).ok() ? layout.voxels() : 0;
  return {layout, rows<mk::dynamic_channels>(in.pointer<float>(), voxels, channels)};
}

template <class Executor>
mk::status line_integrals(const Executor& executor, const mk::ray_batch& rays, const volume& voxels,
                          float* integrals) {
  return mk::line_integrals(executor, rays, voxels,
                            rows<mk::dynamic_channels>(integrals, rays.size(), voxels.channels()));
}

template <class Executor>
mk::status back_project(const Executor& executor, const mk::ray_batch& rays, const volume& voxels,
                        const float* weights, const mk::scratch_view& scratch) {
  return mk::back_project(executor, rays, rows<mk::dynamic_channels>(weights, rays.size(), voxels.channels()),
                          voxels, scratch);
}

template <class Executor>
mk::status line_integrals_backward(const Executor& executor, const mk::ray_batch& rays, const volume& voxels,
                                   const float* grad_integrals, float* grad_origins, float* grad_directions) {
  mk::integral_gradients output;
  output.origins = rows<3>(grad_origins, rays.size());
  output.directions = rows<3>(grad_directions, rays.size());
  return mk::line_integrals_backward(
      executor, rays, voxels, rows<mk::dynamic_channels>(grad_integrals, rays.size(), voxels.channels()),
      output);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(line_integrals)
MARCHKIT_TORCH_EXPORT(back_project)
MARCHKIT_TORCH_EXPORT(line_integrals_backward)

MARCHKIT_TORCH_API int64_t marchkit_scatter_bytes(int64_t voxels, int64_t channels) {
  return marchkit::scatter_scratch_bytes(voxels, static_cast<int>(channels));
}
