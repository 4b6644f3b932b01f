#pragma once

#include "../ray/path.hpp"
#include "detail/segments/segment_engine.hpp"

namespace marchkit {

/// A point and a direction for each sample, as float, half or bfloat16. Each is optional.
template <class T = float>
struct point_arrays {
  view<T, 3> positions = {}, directions = {};
};

/// The gradients with respect to sample_points()'s inputs. Each is optional.
struct ray_gradients {
  // For each ray.
  view<float, 3> origins = {}, directions = {};
  // For each sample.
  view<float> t_starts = {}, t_ends = {};
};

namespace detail {

/// The midpoints have the same bits as march()'s.
template <int Items>
struct midpoint_tile {
  packet<float, Items> t_starts, t_ends;

  MARCHKIT_INLINE midpoint_tile(const intervals& samples, const tile<Items>& at)
      : t_starts(load_rows(samples.t_starts, at)), t_ends(load_rows(samples.t_ends, at)) {}
  MARCHKIT_INLINE float operator[](int j) const { return lattice::between(t_starts[j], t_ends[j]); }
};

template <class T>
struct point_operation : segment_operation {
  static constexpr bool stores = true, needs_rays = true;

  view<const float, 3> origins, directions;
  intervals samples;
  point_arrays<T> out;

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
    store_rows(out.positions, at,
               [&](int j, int c) { return fma_exact(along[j][c], midpoints[j], origins(at.rays[j], c)); });
    store_rows(out.directions, at, [&](int j, int c) { return along[j][c]; });
  }
};

struct ray_pull {
  vec3 origin, direction;

  friend MARCHKIT_INLINE ray_pull operator+(const ray_pull& a, const ray_pull& b) {
    return {a.origin + b.origin, a.direction + b.direction};
  }
};

template <class T>
struct point_gradient_operation : segment_operation {
  static constexpr bool stores = true, finishes = true;
  static constexpr int resident_warps = 20;

  monoid<ray_pull, plus> forward;
  view<const float, 3> directions;
  intervals samples;
  point_arrays<const T> upstream;
  ray_gradients out;

  struct data {
    midpoint_tile<items> midpoints;
    packet<T, 3 * items> positions, directions;
  };

  MARCHKIT_INLINE static vec3 row(const packet<T, 3 * items>& rows, int j) {
    return {rows[3 * j], rows[3 * j + 1], rows[3 * j + 2]};
  }

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return {{samples, at},
            load_rows_if_present(upstream.positions, at),
            load_rows_if_present(upstream.directions, at)};
  }
  MARCHKIT_INLINE ray_pull forward_term(const data& d, int j) const {
    return {row(d.positions, j),
            multiply_add(row(d.positions, j), vec3(d.midpoints[j]), row(d.directions, j))};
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

}  // namespace detail

/// positions[i] = origin + midpoint * direction and directions[i] = direction, of sample i's ray. The
/// direction is not normalised. For 16-bit outputs, name the type: sample_points<__half>(...). No output may
/// overlap an input.
template <class T = float, class Executor>
status sample_points(const Executor& executor, const ray_batch& rays, const intervals& samples,
                     const point_arrays<T>& output) {
  const int64_t n = samples.layout.capacity();
  detail::arguments check(executor);
  detail::check_sampled_rays<T>(check, rays, samples);
  check.absent_or_at_least("output.positions", output.positions, n)
      .absent_or_at_least("output.directions", output.directions, n);
  return detail::run_segments(executor, check, samples.layout,
                              detail::point_operation<T>{{}, rays.origins, rays.directions, samples, output});
}

/// With x and v the gradients of the positions and directions, either of which may be absent:
///
///   origins[ray]    = sum(x)                      t_starts[i] = t_ends[i] = dot(x, direction) / 2
///   directions[ray] = sum(midpoint * x + v)
///
/// An empty ray gets zeros. No output may overlap an input. The scratch is segment_scratch_bytes(samples).
template <class T = float, class Executor>
status sample_points_backward(const Executor& executor, const ray_batch& rays, const intervals& samples,
                              const point_arrays<const T>& gradients, const ray_gradients& output,
                              const scratch_view& scratch) {
  const int64_t n = samples.layout.capacity();
  detail::arguments check(executor);
  detail::check_sampled_rays<T>(check, rays, samples);
  check.absent_or_at_least("gradients.positions", gradients.positions, n)
      .absent_or_at_least("gradients.directions", gradients.directions, n)
      .absent_or_exactly("output.origins", output.origins, rays.size())
      .absent_or_exactly("output.directions", output.directions, rays.size())
      .absent_or_at_least("output.t_starts", output.t_starts, n)
      .absent_or_at_least("output.t_ends", output.t_ends, n);
  const detail::point_gradient_operation<T> op{{}, {}, rays.directions, samples, gradients, output};
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

}  // namespace marchkit
