#pragma once

// Samples a volume at points. With a layout, only its live samples are read and written. Without one, every
// row of `points` is. No output may overlap an input.

#include "detail/volume/point_sampling.hpp"
#include "scatter.hpp"

namespace marchkit {

enum class volume_filter { nearest, trilinear };

/// For each point. Each is optional.
struct volume_samples {
  view<float, dynamic_channels> values = {};
  /// The derivatives in x, y and z for each channel in turn. Those of nearest sampling are 0.
  view<float, dynamic_channels> gradients = {};
};

/// The gradients with respect to sample_volume()'s inputs. Each is optional.
struct volume_gradients {
  /// Its rows are those of the volume, with the same strides between voxels.
  view<float, dynamic_channels> voxels = {};
  view<float, 3> points = {};
};

/// As the members of volume_view, so a point outside the box gets the nearest value in it.
template <class Executor, class T, int Channels>
status sample_volume(const Executor& executor, const segments& layout, const volume_view<T, Channels>& volume,
                     view_argument<const float, 3> points, volume_filter filter,
                     const volume_samples& output) {
  detail::arguments check(executor);
  detail::check_volume(check, volume);
  const detail::point_sampler<detail::readable_volume<T, Channels>> sampler{
      {check, layout, points, filter}, volume, output.values, output.gradients};
  MARCHKIT_TRY(check.result());
  check.absent_or_at_least("output.values", output.values, layout.capacity(), volume.channels())
      .absent_or_at_least("output.gradients", output.gradients, layout.capacity(), 3 * volume.channels());
  MARCHKIT_TRY(check.result());
  return executor.for_each(layout.capacity(), sampler);
}

template <class Executor, class T, int Channels>
status sample_volume(const Executor& executor, const volume_view<T, Channels>& volume,
                     view_argument<const float, 3> points, volume_filter filter,
                     const volume_samples& output) {
  return marchkit::sample_volume(executor, detail::all_rows(points.rows()), volume, points, filter, output);
}

/// The gradients of its values. That of the voxels is the adjoint of sampling: each point adds to the voxels
/// that it read, with the same weights, and a voxel that none read gets 0. It has the same bits on every run.
/// Only it needs scratch, of scatter_scratch_bytes(voxels, channels).
template <class Executor, class T, int Channels>
status sample_volume_backward(const Executor& executor, const segments& layout,
                              const volume_view<T, Channels>& volume, view_argument<const float, 3> points,
                              volume_filter filter, view_argument<const float, dynamic_channels> grad_values,
                              const volume_gradients& output, const scratch_view& scratch) {
  const volume_layout& cells = volume.layout();
  detail::arguments check(executor);
  detail::scratch_arena arena;
  detail::check_volume(check, volume);
  const detail::sampled_points at(check, layout, points, filter);
  MARCHKIT_TRY(check.result());
  check.at_least("grad_values", grad_values, layout.capacity(), volume.channels())
      .absent_or_at_least("output.voxels", output.voxels, cells.rows(), volume.channels())
      .absent_or_at_least("output.points", output.points, layout.capacity());
  const int64_t bytes =
      output.voxels.present() ? scatter_scratch_bytes(cells.voxels(), volume.channels()) : 0;
  MARCHKIT_TRY(check.scratch(scratch, bytes, arena).result());
  if (output.points.present()) {
    MARCHKIT_TRY(
        executor.for_each(layout.capacity(), detail::point_gradient<detail::readable_volume<T, Channels>>{
                                                 at, volume, grad_values, output.points}));
  }
  if (!output.voxels.present()) return {};
  return detail::scatter_terms(executor, layout.capacity(), 8,
                               detail::voxel_terms{at, {cells.bounds(), cells.size()}, grad_values},
                               cells.voxels(), detail::voxel_rows{cells}, output.voxels, arena);
}

template <class Executor, class T, int Channels>
status sample_volume_backward(const Executor& executor, const volume_view<T, Channels>& volume,
                              view_argument<const float, 3> points, volume_filter filter,
                              view_argument<const float, dynamic_channels> grad_values,
                              const volume_gradients& output, const scratch_view& scratch) {
  return marchkit::sample_volume_backward(executor, detail::all_rows(points.rows()), volume, points, filter,
                                          grad_values, output, scratch);
}

}  // namespace marchkit
