#pragma once

// Lens distortion and its inverse, with a thread for each point.

#include "../../../ray/lens.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

template <class Lenses>
struct lens_mapping {
  lens one;
  Lenses each;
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

template <class Lenses, class Executor>
status map_through_lens(const Executor& executor, const lens_mapping<Lenses>& task) {
  constexpr int most_iterations = 1000;
  const int64_t n = task.points.rows();
  arguments check(executor);
  check.also(validate(task.one)).exactly("points", task.points, n);
  if (task.per_point) {
    const int most = task.each.model == lens_model::fisheye
                         ? 4
                         : (task.each.model == lens_model::polynomial ? 6 : 8),
              given = task.each.coefficients.channels();
    check.require(task.each.model > lens_model::none && task.each.model <= lens_model::polynomial,
                  "lenses.model", "must be radial_tangential, fisheye or polynomial");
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

}  // namespace marchkit::detail
