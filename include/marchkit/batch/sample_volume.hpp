#pragma once

/// @file
/// Samples a volume at arrays of points, and takes the gradients back.

#include "detail/volume/point_sampling.hpp"
#include "scatter.hpp"

namespace marchkit {

/// How a volume is read at a point.
enum class volume_filter {
  nearest,    ///< The value of the voxel that holds the point.
  trilinear,  ///< A blend of the eight voxels whose centres are nearest.
};

/// Where `sample_volume()` writes. Each member is optional.
struct volume_samples {
  /// [samples, channels] The volume's value at each point.
  view<float, dynamic_channels> values = {};
  /// [samples, 3 * channels] Its derivatives in x, y and z, for each channel in turn. Those of nearest
  /// sampling are 0.
  view<float, dynamic_channels> gradients = {};
};

/// Where the gradients with respect to the inputs of `sample_volume()` go. Each member is optional.
struct volume_gradients {
  /// [the volume's rows, channels] The gradient of the voxels. Each has the same row as in the volume.
  view<float, dynamic_channels> voxels = {};
  /// [samples, 3] The gradient of the points.
  view<float, 3> points = {};
};

/// Samples a volume at the points of the live samples, as the members of `volume_view` do. So a point outside
/// the box gets the nearest value in it.
///
/// @param layout Which rows are live. The others are neither read nor written.
/// @param volume The voxels, with any number of channels.
/// @param points [samples, 3] Where to sample.
/// @param filter Nearest or trilinear.
/// @param output The arrays to fill, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. With no live samples, nothing is written.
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

/// Samples a volume at every row of `points`.
///
/// @param volume,points,filter,output As in the overload with a layout.
///
/// It needs no scratch. Overlap and empty input are as in that overload.
template <class Executor, class T, int Channels>
status sample_volume(const Executor& executor, const volume_view<T, Channels>& volume,
                     view_argument<const float, 3> points, volume_filter filter,
                     const volume_samples& output) {
  return marchkit::sample_volume(executor, detail::all_rows(points.rows()), volume, points, filter, output);
}

/// Computes the gradients of the values of `sample_volume()`. That of the voxels is the adjoint of sampling:
/// each point adds to the voxels that it read, with the same weights. It has the same bits on every run.
///
/// @param layout As in the forward pass.
/// @param volume As in the forward pass.
/// @param points [samples, 3] As in the forward pass.
/// @param filter As in the forward pass.
/// @param grad_values [samples, channels] The gradient of the values.
/// @param output The gradients to write, each of which is optional.
///
/// Only `output.voxels` needs scratch, of `scatter_scratch_bytes(voxels, channels)`. No output may overlap an
/// input. A voxel that no point read gets 0, so with no live samples all do.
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

/// Computes the gradients for every row of `points`.
///
/// @param volume,points,filter,grad_values,output As in the overload with a layout.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class T, int Channels>
status sample_volume_backward(const Executor& executor, const volume_view<T, Channels>& volume,
                              view_argument<const float, 3> points, volume_filter filter,
                              view_argument<const float, dynamic_channels> grad_values,
                              const volume_gradients& output, const scratch_view& scratch) {
  return marchkit::sample_volume_backward(executor, detail::all_rows(points.rows()), volume, points, filter,
                                          grad_values, output, scratch);
}

}  // namespace marchkit
