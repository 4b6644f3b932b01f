#pragma once

// Lens distortion of whole arrays. Points are normalised (x, y), as interleaved<2>(array). The output may be
// the same array as the input, and no points is no work.

#include "../ray/lens.hpp"
#include "detail/arguments.hpp"

namespace marchkit {

/// A lens for each point, in the executor's memory. A row holds the model's leading coefficients in OpenCV's
/// order, and the rest are 0. A row stride of 0 gives every point the same lens.
struct lens_array {
  lens_model model = lens_model::none;
  view<const float, dynamic_channels> coefficients;

  MARCHKIT_INLINE lens operator[](int64_t i) const {
    const auto k = [&](int c) { return c < coefficients.channels() ? coefficients(i, c) : 0.0f; };
    if (model == lens_model::fisheye) return lens::fisheye(k(0), k(1), k(2), k(3));
    return {model, k(0), k(1), k(2), k(3), k(4), k(5), k(6), k(7)};
  }
};

inline status validate(const lens& l) {
  using detail::invalid, detail::is_finite;
  if (l.model < lens_model::none || l.model > lens_model::fisheye)
    return invalid("lens.model", "is not a lens_model");
  const vec3 shared{l.k1, l.k2, l.k3}, tangential{l.p1, l.p2, 0.0f}, higher{l.k4, l.k5, l.k6};
  if (!is_finite(shared) || !is_finite(tangential) || !is_finite(higher))
    return invalid("lens", "must have finite coefficients");
  const bool beyond_fisheye = tangential != vec3() || l.k5 != 0.0f || l.k6 != 0.0f;
  if (l.model == lens_model::fisheye && beyond_fisheye)
    return invalid("lens", "is a fisheye, which has only k1, k2, k3 and k4");
  if (l.model == lens_model::none && (beyond_fisheye || shared != vec3() || l.k4 != 0.0f))
    return invalid("lens", "has coefficients but no model");
  return {};
}

namespace detail {

struct lens_mapping {
  lens one;
  lens_array each;
  bool per_point, inverse;
  view<const float, 2> points;
  undistort_options options;
  view<float, 2> output;
  view<uint8_t> valid;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const lens l = per_point ? each[i] : one;
    const float x = points(i, 0), y = points(i, 1);
    const lens_point p = inverse ? l.undistort(x, y, options) : l.distort(x, y);
    output(i, 0) = p.x;
    output(i, 1) = p.y;
    if (valid.present()) valid(i) = p.valid ? 1 : 0;
  }
};

template <class Executor>
status map_through_lens(const Executor& executor, const lens_mapping& task) {
  constexpr int most_iterations = 1000;
  const int64_t n = task.points.rows();
  arguments check(executor);
  check.also(validate(task.one)).exactly("points", task.points, n);
  if (task.per_point) {
    const int most = task.each.model == lens_model::fisheye ? 4 : 8,
              given = task.each.coefficients.channels();
    check.require(task.each.model == lens_model::radial_tangential || task.each.model == lens_model::fisheye,
                  "lenses.model", "must be radial_tangential or fisheye");
    check.exactly("lenses.coefficients", task.each.coefficients, n);
    if (given > most) check.also(invalid("lenses.coefficients", "has too many channels", most, given));
  }
  check.require(is_finite(task.options.tolerance) && task.options.tolerance >= 0.0f, "options.tolerance",
                "must be finite and not negative");
  check.require(task.options.max_iterations >= 1 && task.options.max_iterations <= most_iterations,
                "options.max_iterations", "must be from 1 to 1000");
  MARCHKIT_TRY(check.exactly("output", task.output, n).absent_or_exactly("valid", task.valid, n).result());
  return executor.for_each(n, task);
}

}  // namespace detail

/// output[i] = optics.distort(points[i]). The optional `valid` is false past the lens's fold.
template <class Executor>
status distort_points(const Executor& executor, const lens& optics, view<const float, 2> points,
                      view<float, 2> output, view<uint8_t> valid = {}) {
  return detail::map_through_lens(executor, {optics, {}, false, false, points, {}, output, valid});
}
template <class Executor>
status distort_points(const Executor& executor, const lens_array& lenses, view<const float, 2> points,
                      view<float, 2> output, view<uint8_t> valid = {}) {
  return detail::map_through_lens(executor, {{}, lenses, true, false, points, {}, output, valid});
}

/// output[i] = optics.undistort(points[i]). Where there is no inverse or the search did not converge, `valid`
/// is false and the output is the last estimate; a caller who can use that may pass an absent `valid`.
template <class Executor>
status undistort_points(const Executor& executor, const lens& optics, view<const float, 2> points,
                        const undistort_options& options, view<float, 2> output, view<uint8_t> valid) {
  return detail::map_through_lens(executor, {optics, {}, false, true, points, options, output, valid});
}
template <class Executor>
status undistort_points(const Executor& executor, const lens_array& lenses, view<const float, 2> points,
                        const undistort_options& options, view<float, 2> output, view<uint8_t> valid) {
  return detail::map_through_lens(executor, {{}, lenses, true, true, points, options, output, valid});
}

}  // namespace marchkit
