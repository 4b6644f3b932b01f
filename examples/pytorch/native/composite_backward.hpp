#pragma once

#include <marchkit/batch/composite_backward.hpp>

#include "sample_words.hpp"

namespace native {

template <class Executor, class Opacity = opacity, class Values = colors>
mk::status composite_backward(const Executor& executor, const mk::intervals& samples, const Opacity& source,
                              const Values& values, const float* background, int64_t background_rows,
                              strided_rows grad_color, const composited<const float>& others,
                              float* grad_source, float* grad_values, float* grad_starts, float* grad_ends,
                              const mk::scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  mk::composite_options options;
  options.background = rows<mk::dynamic_channels>(background, background_rows, values.channels);
  mk::sample_gradients<> output;
  output.source = rows(grad_source, n);
  output.values = rows<mk::dynamic_channels>(grad_values, n, values.channels);
  output.t_starts = rows(grad_starts, n);
  output.t_ends = rows(grad_ends, n);
  auto upstream = others.over<mk::composite_gradients>(samples);
  upstream.color = grad_color.over(samples.layout.rays(), values.channels);
  return source.visit(samples, [&](const auto& each) {
    return mk::composite_backward(executor, samples, each, values.over(n), options, upstream, output,
                                  scratch);
  });
}

}  // namespace native
