#pragma once

// A volume at points and its gradients, with a thread for each point.

#include "../live_rows.hpp"
#include "volume_arguments.hpp"

namespace marchkit::detail {

struct sampled_points {
  segments layout;
  view<const float, 3> points;
  bool is_trilinear;

  template <class Executor, class Filter>
  sampled_points(arguments<Executor>& check, const segments& rows, view<const float, 3> at, Filter filter)
      : layout(rows), points(at), is_trilinear(filter == Filter::trilinear) {
    check.layout(layout)
        .at_least("points", points, layout.capacity())
        .require(is_trilinear || filter == Filter::nearest, "filter", "must be nearest or trilinear");
  }
};

template <class Volume>
struct point_sampler {
  sampled_points at;
  Volume volume;
  view<float, dynamic_channels> values, gradients;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (!is_live(at.layout, i)) return;
    const vec3 p = at.points.load3(i);
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < volume.channels(); ++c) {
      if (values.present()) values(i, c) = at.is_trilinear ? volume.trilinear(p, c) : volume.nearest(p, c);
      if (!gradients.present()) continue;
      const vec3 slope = at.is_trilinear ? volume.gradient(p, c) : vec3();
      MARCHKIT_UNROLL
      for (int axis = 0; axis < 3; ++axis) gradients(i, 3 * c + axis) = slope[axis];
    }
  }
};

template <class Volume>
struct point_gradient {
  sampled_points at;
  Volume volume;
  view<const float, dynamic_channels> grad_values;
  view<float, 3> grad_points;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (!is_live(at.layout, i)) return;
    const vec3 p = at.points.load3(i);
    vec3 sum;
    MARCHKIT_NO_UNROLL
    for (int c = 0; at.is_trilinear && c < volume.channels(); ++c) {
      if (grad_values(i, c) != 0.0f) sum += volume.gradient(p, c) * grad_values(i, c);
    }
    grad_points.store3(i, sum);
  }
};

/// For scatter_terms(), into the interchange layout.
struct voxel_terms {
  sampled_points at;
  volume_layout cells;
  view<const float, dynamic_channels> grad_values;

  template <class Add>
  MARCHKIT_INLINE void operator()(int64_t i, const Add& add) const {
    if (!is_live(at.layout, i)) return;
    const vec3 p = at.points.load3(i);
    // With no fraction, the first corner has all the weight.
    const voxel_corners corners =
        at.is_trilinear ? cells.corners_at(p) : cells.corners_from(cells.voxel_at(p));
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < grad_values.channels(); ++c) {
      const float grad = grad_values(i, c);
      MARCHKIT_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const float weight = corners.weight(corner);
        if (weight != 0.0f) add(corners.row(corner), c, multiply_exact(weight, grad));
      }
    }
  }
};

}  // namespace marchkit::detail
