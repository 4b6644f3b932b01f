#pragma once

// Bins as words.

#include <marchkit/batch/resample.hpp>

#include "export.hpp"

namespace native {

/// A layout, values.
inline mk::ray_values take(word_reader& in, as<mk::ray_values> /*type*/) {
  mk::ray_values input;
  input.layout = take(in, as<mk::segments>{});
  input.values = rows(in.pointer<const float>(), input.layout.capacity());
  return input;
}

/// A layout, t_starts, t_ends, edges (for a dense layout only), centres.
inline mk::ray_bins take(word_reader& in, as<mk::ray_bins> /*type*/) {
  const mk::segments bins = take(in, as<mk::segments>{});
  const int64_t n = bins.capacity();
  mk::ray_bins output;
  output.layout.bins = bins;
  if (bins.is_dense()) output.layout = mk::bin_layout::dense(bins.rays(), bins.samples_per_ray());
  output.t_starts = elements(in.pointer<float>(), n);
  output.t_ends = elements(in.pointer<float>(), n);
  output.edges = elements(in.pointer<float>(), n + bins.rays());
  output.centers = elements(in.pointer<float>(), n);
  return output;
}

/// The counter of stratified draws, or null.
inline mk::resample_options take(word_reader& in, as<mk::resample_options> /*type*/) {
  mk::resample_options options;
  options.random.device_counter = in.pointer<const uint64_t>();
  options.stratified = options.random.device_counter != nullptr;
  return options;
}

}  // namespace native
