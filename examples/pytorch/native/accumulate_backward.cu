#include <marchkit/batch/accumulate.hpp>

#include "export.hpp"

namespace native {

template <class Executor>
mk::status accumulate_backward(const Executor& executor, const mk::segments& layout, const float* weights,
                               const float* values, int channels, const float* grad_sums, float* grad_weights,
                               float* grad_values) {
  const int64_t n = layout.capacity();
  return mk::accumulate_backward(executor, layout, rows(weights, n),
                                 rows<mk::dynamic_channels>(values, n, channels),
                                 rows<mk::dynamic_channels>(grad_sums, layout.rays(), channels),
                                 rows(grad_weights, n), rows<mk::dynamic_channels>(grad_values, n, channels));
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(accumulate_backward)
