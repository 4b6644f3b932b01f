#pragma once

// Contraction of whole arrays. An output may be the same array as an input.

#include "../ray/grid_geometry.hpp"
#include "detail/arguments.hpp"
#include "detail/geometry/contraction.hpp"

namespace marchkit {

/// unit[i] = map.to_unit(points[i]).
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

/// points[i] = map.from_unit(unit[i]). Outside the map's image the point is NaN and the optional `valid`
/// false.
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

/// grad_points[i] = map.gradient(points[i], grad_unit[i]).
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
