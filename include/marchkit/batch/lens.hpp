#pragma once

/// @file
/// Lens distortion of whole arrays of points.

#include "../ray/lens.hpp"
#include "detail/arguments.hpp"
#include "detail/geometry/lens_mapping.hpp"

namespace marchkit {

/// A lens of one model for each point, in the executor's memory.
struct lens_array {
  /// The model of every lens. It must not stay `none`.
  lens_model model = lens_model::none;
  /// [points, coefficients] Each lens's leading coefficients, in the order that `lens_model` gives. The rest
  /// are 0. A row stride of 0 gives every point the same lens.
  view<const float, dynamic_channels> coefficients;

  /// Returns the lens of point `i`. Call it where the coefficients can be read.
  MARCHKIT_INLINE lens operator[](int64_t i) const {
    const auto k = [&](int c) { return c < coefficients.channels() ? coefficients(i, c) : 0.0f; };
    if (model == lens_model::fisheye) return lens::fisheye(k(0), k(1), k(2), k(3));
    if (model == lens_model::polynomial) return lens::polynomial(k(0), k(1), k(2), k(3), k(4), k(5));
    return {model, k(0), k(1), k(2), k(3), k(4), k(5), k(6), k(7)};
  }
};

/// Maps a pinhole's points through a lens: `output[i] = optics.distort(points[i])`.
///
/// @param optics The lens.
/// @param points [points, 2] Normalised `(x, y)`, such as `interleaved<2>(array)`.
/// @param output [points, 2] Receives the distorted points.
/// @param valid [points] Optional: receives false for a point past the lens's fold, and true for the others.
///
/// It needs no scratch. `output` may be the same array as `points`, and nothing else may overlap. With no
/// points, nothing is written.
template <class Executor>
status distort_points(const Executor& executor, const lens& optics, view_argument<const float, 2> points,
                      view_argument<float, 2> output, view_argument<uint8_t> valid = {}) {
  return detail::map_through_lens<lens_array>(executor,
                                              {optics, {}, false, false, points, {}, output, valid});
}

/// Maps each point through its own lens, `lenses[i]`.
///
/// @param lenses [points] A lens for each point.
/// @param points,output,valid As in the overload for one lens.
///
/// It needs no scratch. Overlap and empty input are as in that overload.
template <class Executor>
status distort_points(const Executor& executor, const lens_array& lenses,
                      view_argument<const float, 2> points, view_argument<float, 2> output,
                      view_argument<uint8_t> valid = {}) {
  return detail::map_through_lens<lens_array>(executor, {{}, lenses, true, false, points, {}, output, valid});
}

/// Maps a lens's points back to a pinhole's: `output[i] = optics.undistort(points[i])`.
///
/// @param optics The lens.
/// @param points [points, 2] Normalised `(x, y)`, such as `interleaved<2>(array)`.
/// @param options The tolerance of the search, and its most iterations, from 1 to 1,000.
/// @param output [points, 2] Receives the undistorted points.
/// @param valid [points] Receives false where there is no inverse or the search did not converge. The output
///   there is the last estimate. If you can use that, you may pass `{}`.
///
/// It needs no scratch. `output` may be the same array as `points`, and nothing else may overlap. With no
/// points, nothing is written.
template <class Executor>
status undistort_points(const Executor& executor, const lens& optics, view_argument<const float, 2> points,
                        const undistort_options& options, view_argument<float, 2> output,
                        view_argument<uint8_t> valid) {
  return detail::map_through_lens<lens_array>(executor,
                                              {optics, {}, false, true, points, options, output, valid});
}

/// Maps each point back through its own lens, `lenses[i]`.
///
/// @param lenses [points] A lens for each point.
/// @param points,options,output,valid As in the overload for one lens.
///
/// It needs no scratch. Overlap and empty input are as in that overload.
template <class Executor>
status undistort_points(const Executor& executor, const lens_array& lenses,
                        view_argument<const float, 2> points, const undistort_options& options,
                        view_argument<float, 2> output, view_argument<uint8_t> valid) {
  return detail::map_through_lens<lens_array>(executor,
                                              {{}, lenses, true, true, points, options, output, valid});
}

}  // namespace marchkit
