#pragma once

// A chunk is composited by the same kernels as a whole batch, so the two are exported from the same files.

#include "activated_words.hpp"
#include "resumable_words.hpp"

namespace native {

template <class Executor, class Opacity>
mk::status composite_chunk(const Executor& executor, const mk::intervals& samples, const Opacity& source,
                           const raw_values& values, const float* background, int64_t background_rows,
                           float early_stop_eps, const mk::resumable_state& state,
                           const mk::scratch_view& scratch) {
  mk::resumable_options options;
  options.early_stop_eps = early_stop_eps;
  options.background = rows<mk::dynamic_channels>(background, background_rows, values.channels);
  return source.visit(samples, [&](const auto& each) {
    return mk::composite_chunk(executor, samples, each, values.over(samples.layout.capacity()), options,
                               state, scratch);
  });
}

}  // namespace native
