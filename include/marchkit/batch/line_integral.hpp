#pragma once

/// @file
/// Projects a volume along rays, as in a radiograph, and back.

#include "detail/volume/back_projection.hpp"
#include "scatter.hpp"

namespace marchkit {

/// Sums `voxel * (t_end - t_start)` over the cells that each ray crosses within `[t_min, t_max]`. The sum is
/// in units of `t`, and is NaN if one of those voxels is.
///
/// @param rays The batch of rays.
/// @param volume The voxels, at most `limits::resolution` along an axis. Each is constant over its cell, and
///   the volume is 0 outside its box.
/// @param integrals [rays, channels] Receives the sums, with the volume's channels.
///
/// It takes one launch and no scratch. The output must not overlap an input. A ray that misses, is masked or
/// is not valid gets 0. With no rays, nothing is written.
template <class Executor, class T, int Channels>
status line_integrals(const Executor& executor, const ray_batch& rays, const volume_view<T, Channels>& volume,
                      view_argument<float, dynamic_channels> integrals) {
  detail::arguments check(executor);
  detail::check_walked_volume(check.rays(rays), volume);
  MARCHKIT_TRY(check.exactly("integrals", integrals, rays.size(), volume.channels()).result());
  const detail::projected_rays batch(rays, volume.layout(), Executor::group_size);
  return executor.for_each_group(
      batch.tasks(Executor::group_size),
      detail::line_integrator<detail::readable_volume<T, Channels>>{{}, batch, volume, integrals});
}

/// Sets each voxel to the sum of `weight * (t_end - t_start)` over the rays that cross it. This is the
/// adjoint of `line_integrals()`, and so its gradient with respect to the volume.
///
/// The sums have the same bits on every run, because they are formed in fixed point. Each term is rounded to
/// about 2^-57 of the channel's largest term times the number of rays.
///
/// @param rays The batch of rays. One that misses, is masked or is not valid crosses nothing.
/// @param weights [rays, channels] What each ray spreads, such as the gradient of its integral.
/// @param volume Receives the sums, as float, half or bfloat16. It has at most `limits::resolution` voxels
///   along an axis.
///
/// The scratch is `scatter_scratch_bytes(voxels, channels)`. The volume must not overlap an input. A voxel
/// that no ray crosses gets 0, so with no rays all do.
template <class Executor, class T, int Channels>
status back_project(const Executor& executor, const ray_batch& rays,
                    view_argument<const float, dynamic_channels> weights,
                    const volume_view<T, Channels>& volume, const scratch_view& scratch) {
  static_assert(detail::is_real_storage<T> && !detail::is_const<T>,
                "marchkit: a back-projection needs a volume of float, half or bfloat16 that is not const.");
  detail::arguments check(executor);
  detail::scratch_arena arena;
  detail::check_walked_volume(check.rays(rays), volume);
  MARCHKIT_TRY(check.exactly("weights", weights, rays.size(), volume.channels()).result());
  MARCHKIT_TRY(
      check.scratch(scratch, scatter_scratch_bytes(volume.layout().voxels(), volume.channels()), arena)
          .result());
  return detail::run_back_projection<Executor, T>(executor, rays, weights, volume.layout(), volume.voxels(),
                                                  arena);
}

/// Where `line_integrals_backward()` writes. Each member is optional.
struct integral_gradients {
  view<float, 3> origins = {};     ///< [rays, 3] The gradient of each ray's origin.
  view<float, 3> directions = {};  ///< [rays, 3] The gradient of each ray's direction.
};

/// Computes the gradients of `line_integrals()` with respect to the rays, as for fitting a scanner's pose.
/// `t_min` and `t_max` do not move. For the volume's gradient, call `back_project()`.
///
/// @param rays As in the forward pass.
/// @param volume As in the forward pass.
/// @param grad_integrals [rays, channels] The gradient of the integrals.
/// @param output The gradients to write, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. A ray that misses, is masked or is not valid gets
/// zeros. With no rays, nothing is written.
template <class Executor, class T, int Channels>
status line_integrals_backward(const Executor& executor, const ray_batch& rays,
                               const volume_view<T, Channels>& volume,
                               view_argument<const float, dynamic_channels> grad_integrals,
                               const integral_gradients& output) {
  detail::arguments check(executor);
  detail::check_walked_volume(check.rays(rays), volume);
  check.exactly("grad_integrals", grad_integrals, rays.size(), volume.channels())
      .absent_or_exactly("output.origins", output.origins, rays.size())
      .absent_or_exactly("output.directions", output.directions, rays.size());
  MARCHKIT_TRY(check.result());
  return executor.for_each(
      rays.size(),
      detail::integral_ray_gradient<detail::readable_volume<T, Channels>>{
          {rays, volume.layout(), 1}, volume, grad_integrals, output.origins, output.directions});
}

}  // namespace marchkit
