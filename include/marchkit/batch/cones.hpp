#pragma once

// The frusta of ray/cone.hpp for packed samples. `radii` is one number or an array with one for each ray. No
// output may overlap an input, no call needs scratch, and there are no gradients.

#include "../ray/cone.hpp"
#include "detail/geometry/cone_operations.hpp"
#include "detail/geometry/ray_kernels.hpp"

namespace marchkit {

struct cone_options {
  /// Whether the results are in the unit coordinates of `map`, and not in the world.
  bool contracted = false;
  contraction map = {};
  /// For cone_points(): turns and reverses each sample's pattern at random, as training does. A draw depends
  /// on the ray's global index and the sample's place on it.
  bool jitter = false;
  random_stream random = {};
};

/// For each sample. Each is optional.
struct gaussian_outputs {
  view<float, 3> means = {};
  view<float, 3> variances = {};    ///< The covariance's diagonal.
  view<float, 9> covariances = {};  ///< Row by row.
};

/// Six rows for each sample: its point j is row 6 * sample + j. Each is optional.
struct cone_point_outputs {
  view<float, 3> positions = {};
  view<float> deviations = {};
};

/// camera.radius_through() at each pixel's centre, for the rays of camera_rays(), in rays.hpp.
template <class Executor>
status camera_radii(const Executor& executor, const camera& source, view_argument<float> radii) {
  detail::arguments check(executor);
  MARCHKIT_TRY(check.also(validate(source))
                   .ray_count("camera", source.pixels())
                   .exactly("radii", radii, source.pixels())
                   .result());
  return executor.for_each(source.pixels(), detail::pixel_radii{source, radii});
}

/// cone_gaussian() of each sample, as Mip-NeRF encodes it.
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

/// The six cone_point()s of each sample, as Zip-NeRF encodes it.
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
