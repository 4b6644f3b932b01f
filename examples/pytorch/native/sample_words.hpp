#pragma once

// Opacity and packed samples as words.

#include <marchkit/batch/opacity_source.hpp>
#include <marchkit/batch/transmittance.hpp>

#include "export.hpp"

namespace native {

/// A packed layout, ray indices, t_starts, t_ends.
inline mk::packed_samples64 take(word_reader& in, as<mk::packed_samples64> /*type*/) {
  mk::packed_samples64 samples;
  samples.offsets = {in.pointer<int32_t>(), in.integer() + 1};
  const int64_t n = in.integer();
  samples.longest_ray = in.integer();
  samples.ray_indices = elements(in.pointer<int64_t>(), n);
  samples.t_starts = {in.pointer<float>(), n};
  samples.t_ends = {in.pointer<float>(), n};
  return samples;
}

/// Samples whose report stays on the device.
struct reported_samples {
  mk::packed_samples64 samples;
};

/// The samples, the report.
inline reported_samples take(word_reader& in, as<reported_samples> /*type*/) {
  static_assert(sizeof(mk::sample_report) == 40, "Report, in Python, must follow sample_report.");
  reported_samples output{take(in, as<mk::packed_samples64>{})};
  output.samples.report = in.pointer<mk::sample_report>();
  return output;
}

/// The least transmittance, the least alpha, and a cap on that or null.
inline mk::visibility_options take(word_reader& in, as<mk::visibility_options> /*type*/) {
  mk::visibility_options options;
  options.early_stop_eps = in.real();
  options.alpha_threshold = in.real();
  options.alpha_threshold_cap = in.pointer<const float>();
  return options;
}

/// Density or alpha, as the caller says at run time.
struct opacity {
  const float* values;
  int64_t stride;
  bool is_density;

  mk::view<const float> over(const mk::segments& layout) const {
    return mk::strided(values, values != nullptr ? layout.capacity() : 0, stride);
  }
  /// Calls run(from_density(...)) or run(from_alpha(...)).
  template <class Run>
  mk::status visit(const mk::segments& layout, Run run) const {
    return is_density ? run(mk::from_density(over(layout))) : run(mk::from_alpha(over(layout)));
  }
};

inline opacity take(word_reader& in, as<opacity> /*type*/) {
  return {in.pointer<const float>(), in.integer(), in.integer() != 0};
}

/// Rows with any strides, such as a slice of a network's output.
struct strided_rows {
  const float* values;
  int64_t row_stride, channel_stride;

  template <int Channels = mk::dynamic_channels>
  mk::view<const float, Channels> over(int64_t count, int channels) const {
    return {values, values != nullptr ? count : 0, channels, row_stride, channel_stride};
  }
};

inline strided_rows take(word_reader& in, as<strided_rows> /*type*/) {
  return {in.pointer<const float>(), in.integer(), in.integer()};
}

struct colors {
  static constexpr int channels = 3;
  strided_rows rgb;

  mk::view<const float, channels> over(int64_t count) const { return rgb.over<channels>(count, channels); }
};

inline colors take(word_reader& in, as<colors> /*type*/) { return {take(in, as<strided_rows>{})}; }

/// composite_outputs or composite_gradients, from six pointers in their order.
template <class T>
struct composited {
  T *color, *opacity, *depth, *weights, *transmittance, *alpha;

  template <class Arrays>
  Arrays over(const mk::segments& layout, int channels = 3) const {
    const int64_t rays = layout.rays(), n = layout.capacity();
    Arrays arrays;
    arrays.color = rows<mk::dynamic_channels>(color, rays, channels);
    arrays.opacity = rows(opacity, rays);
    arrays.depth = rows(depth, rays);
    arrays.weights = rows(weights, n);
    arrays.transmittance = rows(transmittance, n);
    arrays.alpha = rows(alpha, n);
    return arrays;
  }
};

template <class T>
composited<T> take(word_reader& in, as<composited<T>> /*type*/) {
  return {in.pointer<T>(), in.pointer<T>(), in.pointer<T>(),
          in.pointer<T>(), in.pointer<T>(), in.pointer<T>()};
}

}  // namespace native
