#include <marchkit/batch/accumulate.hpp>

#include "export.hpp"

namespace native {

template <class Executor>
mk::status accumulate(const Executor& executor, const mk::segments& layout, const float* weights,
                      const float* values, int channels, float* sums, const mk::scratch_view& scratch) {
  const int64_t n = layout.capacity();
  return mk::accumulate(executor, layout, rows(weights, n), rows<mk::dynamic_channels>(values, n, channels),
                        rows<mk::dynamic_channels>(sums, layout.rays(), channels), scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(accumulate)
