#pragma once

// Projects a volume along rays, as in a radiograph. A voxel is constant over its cell, and the volume is 0
// outside its box and has at most limits::resolution voxels along an axis. A ray that misses, is masked or is
// not valid crosses nothing. Per-ray arrays have the volume's channels. No output may overlap an input.

#include "detail/volume/back_projection.hpp"
#include "scatter.hpp"

namespace marchkit {

/// For each ray, the sum of voxel * (t_end - t_start) over the cells that it crosses within [t_min, t_max].
/// That is in units of t, and NaN if one of those voxels is. It takes one launch and no scratch.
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

/// Its adjoint, and so its gradient to the volume: sets each voxel to the sum of weight * (t_end - t_start)
/// over the rays that cross it, or to 0. The volume is float, half or bfloat16. The sums have the same bits
/// on every run, since each term is rounded to about 2^-57 of the channel's largest times the number of rays.
/// The scratch is scatter_scratch_bytes(voxels, channels).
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

/// For each ray. Each is optional.
struct integral_gradients {
  view<float, 3> origins = {}, directions = {};
};

/// The gradients of line_integrals() to the rays, as for fitting a scanner's pose. t_min and t_max do not
/// move. It needs no scratch.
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
