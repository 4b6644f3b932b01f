#pragma once

/// @file
/// The frusta of ray/cone.hpp for packed samples. These calls have no gradients.

#include "../ray/cone.hpp"
#include "detail/geometry/cone_operations.hpp"
#include "detail/geometry/ray_kernels.hpp"

namespace marchkit {

/// The options of `cone_gaussians()` and `cone_points()`.
struct cone_options {
  /// Whether the results are in the unit coordinates of `map`, and not in the world.
  bool contracted = false;
  /// The contraction, which is used only if `contracted` is set.
  contraction map = {};
  /// For `cone_points()`: turns and reverses each sample's pattern at random, as training does.
  bool jitter = false;
  /// The jitter's draws. Each depends on the ray's global index and the sample's place on it.
  random_stream random = {};
};

/// Where `cone_gaussians()` writes. Each member is optional.
struct gaussian_outputs {
  view<float, 3> means = {};        ///< [samples, 3] The mean of each sample's frustum.
  view<float, 3> variances = {};    ///< [samples, 3] The diagonal of its covariance.
  view<float, 9> covariances = {};  ///< [samples, 9] Its whole covariance, row by row.
};

/// Where `cone_points()` writes. Point `j` of a sample is row `6 * sample + j`. Each member is optional.
struct cone_point_outputs {
  view<float, 3> positions = {};  ///< [6 * samples, 3] The points.
  view<float> deviations = {};    ///< [6 * samples] The standard deviation of the blur about each.
};

/// Computes the radius at `t = 1` of each pixel's cone: `source.radius_through()` at the pixel's centre.
///
/// @param source The camera.
/// @param radii [pixels] Receives the radii, for the rays of `camera_rays()`, in rays.hpp.
///
/// It needs no scratch. For a camera with no pixels, nothing is written.
template <class Executor>
status camera_radii(const Executor& executor, const camera& source, view_argument<float> radii) {
  detail::arguments check(executor);
  MARCHKIT_TRY(check.also(validate(source))
                   .ray_count("camera", source.pixels())
                   .exactly("radii", radii, source.pixels())
                   .result());
  return executor.for_each(source.pixels(), detail::pixel_radii{source, radii});
}

/// Computes the `cone_gaussian()` of each sample, as Mip-NeRF encodes it. There is no gradient.
///
/// @param rays One ray for each of the layout's. Only their origins and directions are read.
/// @param radii [rays] The radius of each ray's cone at `t = 1`, or one number for all.
/// @param samples The layout, and each sample's interval. The distances must be finite and not negative.
/// @param options Whether to contract the results.
/// @param output The arrays to fill, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. Only live samples are written, so a call with no rays
/// or no samples writes nothing.
template <class Executor>
status cone_gaussians(const Executor& executor, const ray_batch& rays, const per_ray<float>& radii,
                      const intervals& samples, const cone_options& options, const gaussian_outputs& output) {
  const detail::sampled_cones<cone_options> in{rays, radii, samples, options};
  const int64_t n = samples.layout.capacity();
  detail::arguments check(executor);
  in.check_arguments(check);
  check.absent_or_at_least("output.means", output.means, n)
      .absent_or_at_least("output.variances", output.variances, n)
      .absent_or_at_least("output.covariances", output.covariances, n);
  return detail::run_segments(executor, check, samples.layout,
                              detail::gaussian_operation<cone_options, gaussian_outputs>{{}, in, output});
}

/// Computes the six points that `cone_point()` gives for each sample, as Zip-NeRF encodes it. There is no
/// gradient.
///
/// @param rays One ray for each of the layout's. Only their origins and directions are read.
/// @param radii [rays] The radius of each ray's cone at `t = 1`, or one number for all.
/// @param samples The layout, and each sample's interval. The distances must be finite and not negative.
/// @param options Whether to jitter the pattern, and whether to contract the results.
/// @param output The arrays to fill, with six rows for each sample. Each is optional.
///
/// It needs no scratch. No output may overlap an input. Only live samples are written, so a call with no rays
/// or no samples writes nothing.
template <class Executor>
status cone_points(const Executor& executor, const ray_batch& rays, const per_ray<float>& radii,
                   const intervals& samples, const cone_options& options, const cone_point_outputs& output) {
  const detail::sampled_cones<cone_options> in{rays, radii, samples, options};
  detail::arguments check(executor);
  in.check_arguments(check);
  MARCHKIT_TRY(check.result());
  const int64_t n = points_per_cone * samples.layout.capacity();
  check.absent_or_at_least("output.positions", output.positions, n)
      .absent_or_at_least("output.deviations", output.deviations, n);
  return detail::run_segments(executor, check, samples.layout,
                              detail::cone_point_operation<cone_options, cone_point_outputs>{{}, in, output});
}

}  // namespace marchkit
