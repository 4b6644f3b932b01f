#pragma once

// Line integrals through a volume, and their gradients to the rays. In a small batch, a team of lanes shares
// a ray in equal parts.

#include "../../../ray/detail/voxel_walk.hpp"
#include "../lane_teams.hpp"
#include "volume_arguments.hpp"

namespace marchkit::detail {

struct projected_rays {
  ray_batch rays;
  grid_geometry cells;
  int first_row;
  ivec3 strides;
  lane_teams<> teams;

  projected_rays(const ray_batch& batch, const volume_layout& layout, int group_size)
      : rays(batch),
        cells(layout.shape()),
        first_row(layout.row({})),
        strides(layout.strides()),
        teams{lanes_per_ray(batch.size(), group_size, 1 << 17)} {}

  int64_t tasks(int group_size) const { return divide_up<int64_t>(rays.size(), teams.count(group_size)); }

  /// It may be past the last.
  template <class Group>
  MARCHKIT_INLINE int64_t ray_of(const Group& group, int64_t task) const {
    return task * teams.count(Group::size) + teams.index(group);
  }
  /// It is empty for a ray that is masked or past the last.
  MARCHKIT_INLINE voxel_walk walk(int64_t index, int part = 0) const {
    return {index < rays.size() && rays.enabled(index) ? rays[index] : ray{},
            cells,
            first_row,
            strides,
            part,
            teams.size()};
  }
};

template <class Volume>
struct line_integrator : without_shared_memory {
  static constexpr int known_channels = plain<decltype(declval<Volume>().voxels())>::static_channels;
  /// The channels that one walk sums.
  static constexpr int width = known_channels == dynamic_channels ? 4 : lesser(known_channels, 4);
  /// The cells whose loads overlap. Summing them apart also keeps the longest ray from drifting.
  static constexpr int cells_at_once = 4;
  static constexpr int resident_warps = width == 1 ? 32 : 24;

  projected_rays batch;
  Volume volume;
  view<float, dynamic_channels> integrals;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int64_t ray = batch.ray_of(group, task);
    const int part = batch.teams.rank(group);
    MARCHKIT_NO_UNROLL
    for (int first = 0; first < volume.channels(); first += width) {
      float sums[width] = {};
      for (voxel_walk walk = batch.walk(ray, part); walk.goes_on();) add_cells(walk, first, sums);
      batch.teams.running_sums(group, sums);
      if (ray >= batch.rays.size() || part != batch.teams.size() - 1) continue;
      MARCHKIT_UNROLL
      for (int c = 0; c < width; ++c) {
        if (first + c < volume.channels()) integrals(ray, first + c) = sums[c];
      }
    }
  }

 private:
  MARCHKIT_INLINE void add_cells(voxel_walk& walk, int first, float (&sums)[width]) const {
    float values[cells_at_once][width], lengths[cells_at_once];
    MARCHKIT_UNROLL
    for (int i = 0; i < cells_at_once; ++i) {
      MARCHKIT_UNROLL
      for (int c = 0; c < width; ++c)
        values[i][c] = volume.load(walk.row(), lesser(first + c, volume.channels() - 1));
      lengths[i] = walk.t_end() - walk.t_start();
      walk.step();
    }
    MARCHKIT_UNROLL
    for (int c = 0; c < width; ++c) {
      float sum = 0.0f;
      MARCHKIT_UNROLL
      for (int i = 0; i < cells_at_once; ++i) sum = add_weighed(lengths[i], values[i][c], sum);
      sums[c] += sum;
    }
  }
};

/// A plane across axis j is at t = (x - o[j]) / d[j], and moving it carries the jump in the volume there.
template <class Volume>
struct integral_ray_gradient {
  projected_rays batch;
  Volume volume;
  view<const float, dynamic_channels> grad;
  view<float, 3> grad_origins, grad_directions;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    voxel_walk walk = batch.walk(ray);
    // The moments are about the first plane, so that their terms stay small far from the origin.
    const float t_first = walk.t_start();
    vec3 jumps, moments;
    const auto cross_plane = [&](int axis, float jump) {
      const vec3 along{axis == 0 ? jump : 0.0f, axis == 1 ? jump : 0.0f, axis == 2 ? jump : 0.0f};
      jumps += along;
      moments += along * (walk.t_start() - t_first);
    };
    float before = 0.0f;
    int axis = walk.entry_axis();
    for (; walk.goes_on(); walk.step()) {
      const float after = weighed_voxel(ray, walk.row());
      cross_plane(axis, after - before);
      before = after;
      axis = walk.end_axis();
    }
    cross_plane(axis, -before);
    const vec3 direction = batch.rays.directions.load3(ray);
    const auto per_direction = [&](vec3 v) {
      const auto quotient = [&](int a) { return v[a] == 0.0f ? 0.0f : divide_exact(v[a], direction[a]); };
      return vec3{quotient(0), quotient(1), quotient(2)};
    };
    if (grad_origins.present()) grad_origins.store3(ray, per_direction(jumps));
    if (grad_directions.present()) grad_directions.store3(ray, per_direction(moments + jumps * t_first));
  }

 private:
  MARCHKIT_INLINE float weighed_voxel(int64_t ray, int row) const {
    float sum = 0.0f;
    for (int c = 0; c < volume.channels(); ++c) sum = add_weighed(grad(ray, c), volume.load(row, c), sum);
    return sum;
  }
};

}  // namespace marchkit::detail
