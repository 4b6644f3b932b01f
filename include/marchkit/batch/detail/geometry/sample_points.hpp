#pragma once

// The points of samples, and the segmented sum that takes their gradients back to the rays.

#include "../segments/segment_engine.hpp"

namespace marchkit::detail {

/// The midpoints have the same bits as march()'s.
template <int Items>
struct midpoint_tile {
  packet<float, Items> t_starts, t_ends;

  MARCHKIT_INLINE midpoint_tile(const intervals& samples, const tile<Items>& at)
      : t_starts(load_rows(samples.t_starts, at)), t_ends(load_rows(samples.t_ends, at)) {}
  MARCHKIT_INLINE float operator[](int j) const { return halfway(t_starts[j], t_ends[j]); }
};

template <class T>
struct point_operation : segment_operation {
  static constexpr bool needs_rays = true;
  static constexpr int resident_warps = 28;

  view<const float, 3> origins, directions;
  intervals samples;
  view<T, 3> out_positions, out_directions;

  template <class Group>
  MARCHKIT_INLINE midpoint_tile<items> load(const Group& /*group*/, nothing& /*shared*/,
                                            const tile<items>& at) const {
    return {samples, at};
  }
  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const midpoint_tile<items>& midpoints, const Unused& /*before*/,
                             const Unused& /*after*/) const {
    vec3 along[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) along[j] = directions.load3(at.rays[j]);
    store_rows(out_positions, at, [&](int j, int c) {
      // A ray across an axis keeps that coordinate, even at an infinite distance.
      return fma_exact(along[j][c], along[j][c] == 0.0f ? 0.0f : midpoints[j], origins(at.rays[j], c));
    });
    store_rows(out_directions, at, [&](int j, int c) { return along[j][c]; });
  }
};

struct ray_pull {
  vec3 origin, direction;

  friend MARCHKIT_INLINE ray_pull operator+(const ray_pull& a, const ray_pull& b) {
    return {a.origin + b.origin, a.direction + b.direction};
  }
};

template <class T, class Outputs>
struct point_gradient_operation : segment_operation {
  static constexpr int resident_warps = 20;

  monoid<ray_pull, plus> forward;
  view<const float, 3> directions;
  intervals samples;
  view<const T, 3> grad_positions, grad_directions;
  Outputs out;

  struct data {
    midpoint_tile<items> midpoints;
    packet<T, 3 * items> positions, directions;
  };

  MARCHKIT_INLINE static vec3 row(const packet<T, 3 * items>& rows, int j) {
    return {rows[3 * j], rows[3 * j + 1], rows[3 * j + 2]};
  }

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return {
        {samples, at}, load_rows_if_present(grad_positions, at), load_rows_if_present(grad_directions, at)};
  }
  MARCHKIT_INLINE ray_pull forward_term(const data& d, int j) const {
    const vec3 x = row(d.positions, j), v = row(d.directions, j);
    const float m = d.midpoints[j];
    return {x, {add_weighed(x.x, m, v.x), add_weighed(x.y, m, v.y), add_weighed(x.z, m, v.z)}};
  }

  template <class Group>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const data& d, const ray_pull (& /*before*/)[items],
                             const nothing (& /*after*/)[items]) const {
    const auto by_edge = [&](int j, int /*channel*/) {
      return 0.5f * dot(row(d.positions, j), directions.load3(at.rays[j]));
    };
    store_rows(out.t_starts, at, by_edge);
    store_rows(out.t_ends, at, by_edge);
  }
  MARCHKIT_INLINE void finish(int ray, const ray_pull& total) const {
    if (out.origins.present()) out.origins.store3(ray, total.origin);
    if (out.directions.present()) out.directions.store3(ray, total.direction);
  }
};

template <class T, class Executor>
void check_sampled_rays(arguments<Executor>& check, const ray_batch& rays, const intervals& samples) {
  static_assert(is_real_storage<T>, "marchkit: points must be float, half or bfloat16.");
  check.samples(samples).exactly("rays.origins", rays.origins, samples.layout.rays()).rays(rays);
}

}  // namespace marchkit::detail
