#pragma once

/// @file
/// The positions and directions of packed samples, and their gradients.

#include "../ray/path.hpp"
#include "detail/geometry/sample_points.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// A position and a direction for each sample, or their gradients if `T` is const. `T` is float, half or
/// bfloat16. Each member is optional.
template <class T = float>
struct point_arrays {
  view<T, 3> positions = {};   ///< [samples, 3] The point at each sample's midpoint.
  view<T, 3> directions = {};  ///< [samples, 3] The direction of each sample's ray.
};

/// Where the gradients with respect to the inputs of `sample_points()` go. Each member is optional.
struct ray_gradients {
  view<float, 3> origins = {};     ///< [rays, 3] The gradient of each ray's origin.
  view<float, 3> directions = {};  ///< [rays, 3] The gradient of each ray's direction.
  view<float> t_starts = {};       ///< [samples] The gradient of each interval's start.
  view<float> t_ends = {};         ///< [samples] The gradient of each interval's end.
};

/// Computes each sample's position, `origin + midpoint * direction`, and copies its ray's direction. The
/// direction is not normalised. For 16-bit outputs, name the type, as in `sample_points<__half>(...)`.
///
/// @param rays One ray for each of the layout's. Only their origins and directions are read.
/// @param samples The layout, and each sample's interval.
/// @param output The arrays to fill, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. Only live samples are written, so a call with no rays
/// or no samples writes nothing.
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

/// Computes the gradients of `sample_points()` with respect to the rays and the intervals. With `x` and `v`
/// as the gradients of the positions and of the directions:
///
///     origins[ray]    = sum(x)
///     directions[ray] = sum(midpoint * x + v)
///     t_starts[i]     = t_ends[i] = dot(x, direction) / 2
///
/// @param rays As in the forward pass.
/// @param samples As in the forward pass.
/// @param gradients [samples, 3] `x` and `v`. One that is left out is zero.
/// @param output The gradients to write, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. A ray with no samples
/// gets zeros. With no rays, nothing is written.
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
