#pragma once

// Opacity and packed samples as words.

#include <marchkit/batch/opacity_source.hpp>

#include "examples/pytorch/native/export.hpp"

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

/// Density or alpha, as the caller says at run time.
struct opacity {
  const float* values;
  int64_t stride;
  bool is_density;

  /// Calls run(from_density(...)) or run(from_alpha(...)).
  template <class Run>
  mk::status visit(const mk::segments& layout, Run run) const {
    const auto array = mk::strided(values, values != nullptr ? layout.capacity() : 0, stride);
    return is_density ? run(mk::from_density(array)) : run(mk::from_alpha(array));
  }
};

inline opacity take(word_reader& in, as<opacity> /*type*/) {
  return {in.pointer<const float>(), in.integer(), in.integer() != 0};
}

/// Three channels in each row, with any strides, such as a slice of a network's output.
struct colors {
  const float* values;
  int64_t row_stride, channel_stride;

  mk::view<const float, 3> over(int64_t count) const {
    return {values, values != nullptr ? count : 0, 3, row_stride, channel_stride};
  }
};

inline colors take(word_reader& in, as<colors> /*type*/) {
  return {in.pointer<const float>(), in.integer(), in.integer()};
}

/// composite_outputs or composite_gradients, from six pointers in their order.
template <class T>
struct composited {
  T *color, *opacity, *depth, *weights, *transmittance, *alpha;

  template <class Arrays>
  Arrays over(const mk::segments& layout) const {
    const int64_t rays = layout.rays(), n = layout.capacity();
    Arrays arrays;
    arrays.color = rows<3>(color, rays);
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
