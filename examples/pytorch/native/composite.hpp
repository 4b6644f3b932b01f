#pragma once

#include <utility>

#include <marchkit/batch/composite.hpp>
#include <marchkit/batch/depth.hpp>

#include "sample_words.hpp"

namespace native {

/// A positive `min_opacity` makes the depth the expected one, which needs the weights.
template <class Executor, class Opacity = opacity, class Values = colors>
mk::status composite(const Executor& executor, const mk::intervals& samples, const Opacity& source,
                     const Values& values, const float* background, int64_t background_rows,
                     float min_opacity, const composited<float>& output, const mk::scratch_view& scratch) {
  mk::composite_options options;
  options.background = rows<mk::dynamic_channels>(background, background_rows, values.channels);
  auto arrays = output.over<mk::composite_outputs>(samples, values.channels);
  mk::depth_arrays<> moments;
  if (min_opacity != 0.0f) std::swap(moments.expected, arrays.depth);
  MARCHKIT_TRY(source.visit(samples, [&](const auto& each) {
    return mk::composite(executor, samples, each, values.over(samples.layout.capacity()), options, arrays,
                         scratch);
  }));
  if (min_opacity == 0.0f) return {};
  mk::depth_options normalizing;
  normalizing.min_opacity = min_opacity;
  return mk::depth_moments(executor, samples, arrays.weights, normalizing, moments, scratch);
}

}  // namespace native
