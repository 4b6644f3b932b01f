#include <marchkit/batch/composite_backward.hpp>

#include "sample_words.hpp"

namespace native {

template <class Executor>
mk::status weights_backward(const Executor& executor, const mk::intervals& samples, opacity source,
                            const composited<const float>& upstream, float* grad_source, float* grad_starts,
                            float* grad_ends, const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  mk::sample_gradients<> output;
  output.source = rows(grad_source, n);
  output.t_starts = rows(grad_starts, n);
  output.t_ends = rows(grad_ends, n);
  return source.visit(samples, [&](const auto& each) {
    return mk::composite_backward(executor, samples, each, upstream.over<mk::composite_gradients>(samples),
                                  output, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(weights_backward)
