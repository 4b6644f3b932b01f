#include <marchkit/batch/distortion.hpp>

#include "export.hpp"

namespace native {

template <class Executor>
mk::status distortion(const Executor& executor, const mk::intervals& samples, const float* weights,
                      float* loss, const mk::scratch_view& scratch) {
  return mk::distortion_loss(executor, samples, rows(weights, samples.layout.capacity()),
                             rows(loss, samples.layout.rays()), scratch);
}

template <class Executor>
mk::status distortion_backward(const Executor& executor, const mk::intervals& samples, const float* weights,
                               const float* grad_loss, float* grad_weights, const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  return mk::distortion_loss_backward(executor, samples, rows(weights, n),
                                      rows(grad_loss, samples.layout.rays()), rows(grad_weights, n), scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(distortion)
MARCHKIT_TORCH_EXPORT(distortion_backward)
