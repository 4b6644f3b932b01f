#pragma once

// The fields that rows render.

#include <marchkit/ray/composite.hpp>
#include <marchkit/ray/sample.hpp>
#include <marchkit/ray/volume.hpp>

#include "bench/workload.hpp"

namespace bench {

/// Density interpolated between cell centres, and colour from position.
struct trilinear_field {
  mk::volume_view<const float> density;
  mk::vec3 inverse_extent;

  trilinear_field(const mk::grid_shape& shape, const float* cells)
      : density({shape.bounds, shape.resolution}, mk::span<const float>(cells, shape.cells_per_level())),
        inverse_extent(mk::vec3(1.0f) / shape.bounds.size()) {}

  MARCHKIT_HOST_DEVICE mk::radiance operator()(const mk::sample& s) const {
    return {density.trilinear(s.position), (s.position - density.bounds().lo) * inverse_extent};
  }
};

/// A field's own launch in the packed path, with a thread for each sample.
template <class Field>
struct sample_shader {
  Field field;
  const mk::vec3* positions;
  float* density;
  mk::vec3* colors;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    mk::sample s;
    s.position = positions[i];
    const mk::radiance value = field(s);
    density[i] = value.density;
    colors[i] = value.color;
  }
};

/// A field of one float.
struct scaled_volume {
  mk::volume_view<const float> volume;
  float scale;

  MARCHKIT_HOST_DEVICE float operator()(mk::vec3 p) const { return scale * volume.trilinear(p); }
};

}  // namespace bench
