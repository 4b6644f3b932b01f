#include <marchkit/batch/depth.hpp>

#include "export.hpp"

namespace native {

/// The least opacity.
inline mk::depth_options take(word_reader& in, as<mk::depth_options> /*type*/) {
  mk::depth_options options;
  options.min_opacity = in.real();
  return options;
}

template <class T>
mk::depth_arrays<T> moments_in(T* expected, T* variance, const mk::segments& layout) {
  mk::depth_arrays<T> arrays;
  arrays.expected = rows(expected, layout.rays());
  arrays.variance = rows(variance, layout.rays());
  return arrays;
}

template <class Executor>
mk::status depth_moments(const Executor& executor, const mk::intervals& samples, const float* weights,
                         const mk::depth_options& options, float* expected, float* variance,
                         const mk::scratch_view& scratch) {
  return mk::depth_moments(executor, samples, rows(weights, samples.layout.capacity()), options,
                           moments_in(expected, variance, samples), scratch);
}

template <class Executor>
mk::status depth_moments_backward(const Executor& executor, const mk::intervals& samples,
                                  const float* weights, const mk::depth_options& options,
                                  const float* by_expected, const float* by_variance, float* grad_weights,
                                  float* grad_starts, float* grad_ends, const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  mk::weight_gradients output;
  output.weights = rows(grad_weights, n);
  output.t_starts = rows(grad_starts, n);
  output.t_ends = rows(grad_ends, n);
  return mk::depth_moments_backward(executor, samples, rows(weights, n), options,
                                    moments_in(by_expected, by_variance, samples), output, scratch);
}

template <class Executor>
mk::status median_depth(const Executor& executor, const mk::intervals& samples, const float* weights,
                        float* median, const mk::scratch_view& scratch) {
  return mk::median_depth(executor, samples, rows(weights, samples.layout.capacity()),
                          rows(median, samples.layout.rays()), scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(depth_moments)
MARCHKIT_TORCH_EXPORT(depth_moments_backward)
MARCHKIT_TORCH_EXPORT(median_depth)
