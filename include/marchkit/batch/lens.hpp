#pragma once

// Lens distortion of whole arrays. Points are normalised (x, y), as interleaved<2>(array). The output may be
// the same array as the input, and no points is no work.

#include "../ray/lens.hpp"
#include "detail/arguments.hpp"
#include "detail/geometry/lens_mapping.hpp"

namespace marchkit {

/// A lens for each point, in the executor's memory. A row holds the model's leading coefficients in the order
/// that lens_model gives, and the rest are 0. A row stride of 0 gives every point the same lens.
struct lens_array {
  lens_model model = lens_model::none;
  view<const float, dynamic_channels> coefficients;

  MARCHKIT_INLINE lens operator[](int64_t i) const {
    const auto k = [&](int c) { return c < coefficients.channels() ? coefficients(i, c) : 0.0f; };
    if (model == lens_model::fisheye) return lens::fisheye(k(0), k(1), k(2), k(3));
    if (model == lens_model::polynomial) return lens::polynomial(k(0), k(1), k(2), k(3), k(4), k(5));
    return {model, k(0), k(1), k(2), k(3), k(4), k(5), k(6), k(7)};
  }
};

/// output[i] = optics.distort(points[i]). The optional `valid` is false past the lens's fold.
template <class Executor>
status distort_points(const Executor& executor, const lens& optics, view_argument<const float, 2> points,
                      view_argument<float, 2> output, view_argument<uint8_t> valid = {}) {
  return detail::map_through_lens<lens_array>(executor,
                                              {optics, {}, false, false, points, {}, output, valid});
}
template <class Executor>
status distort_points(const Executor& executor, const lens_array& lenses,
                      view_argument<const float, 2> points, view_argument<float, 2> output,
                      view_argument<uint8_t> valid = {}) {
  return detail::map_through_lens<lens_array>(executor, {{}, lenses, true, false, points, {}, output, valid});
}

/// output[i] = optics.undistort(points[i]). Where there is no inverse or the search did not converge, `valid`
/// is false and the output is the last estimate; a caller who can use that may pass an absent `valid`.
template <class Executor>
status undistort_points(const Executor& executor, const lens& optics, view_argument<const float, 2> points,
                        const undistort_options& options, view_argument<float, 2> output,
                        view_argument<uint8_t> valid) {
  return detail::map_through_lens<lens_array>(executor,
                                              {optics, {}, false, true, points, options, output, valid});
}
template <class Executor>
status undistort_points(const Executor& executor, const lens_array& lenses,
                        view_argument<const float, 2> points, const undistort_options& options,
                        view_argument<float, 2> output, view_argument<uint8_t> valid) {
  return detail::map_through_lens<lens_array>(executor,
                                              {{}, lenses, true, true, points, options, output, valid});
}

}  // namespace marchkit
