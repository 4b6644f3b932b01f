#include <marchkit/batch/composite_backward.hpp>

#include "examples/pytorch/native/sample_words.hpp"

namespace native {

template <class Executor>
mk::status composite_backward(const Executor& executor, const mk::intervals& samples, opacity source,
                              colors rgb, const float* background, int64_t background_rows, colors grad_color,
                              const composited<const float>& others, float* grad_source, float* grad_rgb,
                              float* grad_starts, float* grad_ends, const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  mk::composite_options options;
  options.background = rows<3>(background, background_rows);
  mk::sample_gradients<> output;
  output.source = rows(grad_source, n);
  output.values = rows<3>(grad_rgb, n);
  output.t_starts = rows(grad_starts, n);
  output.t_ends = rows(grad_ends, n);
  auto upstream = others.over<mk::composite_gradients>(samples);
  upstream.color = grad_color.over(samples.layout.rays());
  return source.visit(samples, [&](const auto& each) {
    return mk::composite_backward(executor, samples, each, rgb.over(n), options, upstream, output, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(composite_backward)
