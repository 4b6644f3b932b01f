#pragma once

#include "../ray/path.hpp"
#include "detail/geometry/sample_points.hpp"
#include "scratch_sizes.hpp"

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
  return detail::run_segments(
      executor, check, samples.layout,
      detail::point_operation<T>{
          {}, rays.origins, rays.directions, samples, output.positions, output.directions});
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
  const detail::point_gradient_operation<T, ray_gradients> op{
      {}, {}, rays.directions, samples, gradients.positions, gradients.directions, output};
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

}  // namespace marchkit
