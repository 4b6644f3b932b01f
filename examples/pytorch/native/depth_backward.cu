#include <marchkit/batch/depth.hpp>

#include "examples/pytorch/native/export.hpp"

namespace native {

template <class Executor>
mk::status expected_depth_backward(const Executor& executor, const mk::intervals& samples,
                                   const float* weights, float min_opacity, const float* grad_depth,
                                   float* grad_weights, float* grad_starts, float* grad_ends,
                                   const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  mk::depth_options options;
  options.min_opacity = min_opacity;
  mk::depth_arrays<const float> upstream;
  upstream.expected = rows(grad_depth, samples.layout.rays());
  mk::weight_gradients output;
  output.weights = rows(grad_weights, n);
  output.t_starts = rows(grad_starts, n);
  output.t_ends = rows(grad_ends, n);
  return mk::depth_moments_backward(executor, samples, rows(weights, n), options, upstream, output, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(expected_depth_backward)
