#include <marchkit/batch/surface.hpp>

#include "export.hpp"

namespace native {

/// A pointer (or null), then the constant that serves without one.
inline mk::surface_sharpness take(word_reader& in, as<mk::surface_sharpness> /*type*/) {
  const auto* const learned = in.pointer<const float>();
  const float fixed = in.real();
  return learned != nullptr ? mk::surface_sharpness(learned) : mk::surface_sharpness(fixed);
}

template <class Executor>
mk::status neus_alpha(const Executor& executor, const mk::intervals& samples, const float* distances,
                      const float* slopes, mk::surface_sharpness sharpness, float* alpha) {
  const int64_t n = samples.layout.capacity();
  return mk::compute_neus_alpha(executor, samples, rows(distances, n), rows(slopes, n), sharpness,
                                rows(alpha, n));
}

template <class Executor>
mk::status neus_alpha_backward(const Executor& executor, const mk::intervals& samples, const float* distances,
                               const float* slopes, mk::surface_sharpness sharpness, const float* grad_alpha,
                               float* grad_starts, float* grad_ends, float* grad_distances,
                               float* grad_slopes, float* grad_sharpness, const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  mk::neus_gradients<> output;
  output.t_starts = rows(grad_starts, n);
  output.t_ends = rows(grad_ends, n);
  output.distances = rows(grad_distances, n);
  output.slopes = rows(grad_slopes, n);
  output.sharpness = grad_sharpness;
  return mk::compute_neus_alpha_backward(executor, samples, rows(distances, n), rows(slopes, n), sharpness,
                                         rows(grad_alpha, n), output, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(neus_alpha)
MARCHKIT_TORCH_EXPORT(neus_alpha_backward)

MARCHKIT_TORCH_API int64_t marchkit_surface_bytes(int64_t samples) {
  return marchkit::surface_scratch_bytes(marchkit::segments::dense(1, samples));
}
