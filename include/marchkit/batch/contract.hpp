#pragma once

/// @file
/// Contraction of whole arrays of points.

#include "../ray/grid_geometry.hpp"
#include "detail/arguments.hpp"
#include "detail/geometry/contraction.hpp"

namespace marchkit {

/// Maps points to unit coordinates: `unit[i] = map.to_unit(points[i])`.
///
/// @param map The contraction.
/// @param points [points, 3] Places in the world.
/// @param unit [points, 3] Receives their unit coordinates. It may be the same array as `points`.
///
/// It needs no scratch. With no points, nothing is written.
template <class Executor>
status contract(const Executor& executor, const contraction& map, view_argument<const float, 3> points,
                view_argument<float, 3> unit) {
  const int64_t n = points.rows();
  MARCHKIT_TRY(detail::arguments(executor)
                   .also(validate(map))
                   .exactly("points", points, n)
                   .exactly("unit", unit, n)
                   .result());
  return executor.for_each(n, detail::contract_points{map, points, unit});
}

/// Maps unit coordinates back to points: `points[i] = map.from_unit(unit[i])`.
///
/// @param map The contraction.
/// @param unit [points, 3] Unit coordinates.
/// @param points [points, 3] Receives the places in the world, or NaN outside the map's image. It may be the
///   same array as `unit`.
/// @param valid [points] Optional: receives false outside the map's image, and true inside it.
///
/// It needs no scratch. With no points, nothing is written.
template <class Executor>
status contract_inverse(const Executor& executor, const contraction& map, view_argument<const float, 3> unit,
                        view_argument<float, 3> points, view_argument<uint8_t> valid = {}) {
  const int64_t n = unit.rows();
  detail::arguments check(executor);
  check.also(validate(map))
      .exactly("unit", unit, n)
      .exactly("points", points, n)
      .absent_or_exactly("valid", valid, n);
  MARCHKIT_TRY(check.result());
  return executor.for_each(n, detail::uncontract_points{map, unit, points, valid});
}

/// Computes the gradient of `contract()`: `grad_points[i] = map.gradient(points[i], grad_unit[i])`.
///
/// @param map As in the forward pass.
/// @param points [points, 3] As in the forward pass.
/// @param grad_unit [points, 3] The gradient of the unit coordinates.
/// @param grad_points [points, 3] Receives the gradient of the points. It may be the same array as either
///   input.
///
/// It needs no scratch. With no points, nothing is written.
template <class Executor>
status contract_backward(const Executor& executor, const contraction& map,
                         view_argument<const float, 3> points, view_argument<const float, 3> grad_unit,
                         view_argument<float, 3> grad_points) {
  const int64_t n = points.rows();
  detail::arguments check(executor);
  check.also(validate(map))
      .exactly("points", points, n)
      .exactly("grad_unit", grad_unit, n)
      .exactly("grad_points", grad_points, n);
  MARCHKIT_TRY(check.result());
  return executor.for_each(n, detail::contract_gradients{map, points, grad_unit, grad_points});
}

}  // namespace marchkit
