#include <marchkit/batch/sample_points.hpp>

#include "scene_words.hpp"

namespace native {

template <class T>
mk::point_arrays<T> points_in(T* positions, T* directions, const mk::segments& layout) {
  mk::point_arrays<T> arrays;
  arrays.positions = rows<3>(positions, layout.capacity());
  arrays.directions = rows<3>(directions, layout.capacity());
  return arrays;
}

template <class Executor>
mk::status sample_points(const Executor& executor, const mk::ray_batch& rays, const mk::intervals& samples,
                         float* positions, float* directions) {
  return mk::sample_points(executor, rays, samples, points_in(positions, directions, samples));
}

template <class Executor>
mk::status sample_points_backward(const Executor& executor, const mk::ray_batch& rays,
                                  const mk::intervals& samples, const float* by_position,
                                  const float* by_direction, float* grad_origins, float* grad_directions,
                                  float* grad_starts, float* grad_ends, const mk::scratch_view& scratch) {
  mk::ray_gradients output;
  output.origins = rows<3>(grad_origins, rays.size());
  output.directions = rows<3>(grad_directions, rays.size());
  output.t_starts = rows(grad_starts, samples.layout.capacity());
  output.t_ends = rows(grad_ends, samples.layout.capacity());
  return mk::sample_points_backward(executor, rays, samples, points_in(by_position, by_direction, samples),
                                    output, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(sample_points)
MARCHKIT_TORCH_EXPORT(sample_points_backward)
