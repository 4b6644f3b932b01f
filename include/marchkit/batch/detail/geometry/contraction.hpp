#pragma once

// Contraction, with a thread for each point.

#include "../../../ray/contraction.hpp"

namespace marchkit::detail {

struct contract_points {
  contraction map;
  view<const float, 3> points;
  view<float, 3> unit;
  MARCHKIT_INLINE void operator()(int64_t i) const { unit.store3(i, map.to_unit(points.load3(i))); }
};

struct uncontract_points {
  contraction map;
  view<const float, 3> unit;
  view<float, 3> points;
  view<uint8_t> valid;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const maybe_point result = map.from_unit(unit.load3(i));
    points.store3(i, result.valid ? result.point : vec3(bit_cast<float>(0x7fc00000u)));
    if (valid.present()) valid(i) = result.valid ? 1 : 0;
  }
};

struct contract_gradients {
  contraction map;
  view<const float, 3> points, grad_unit;
  view<float, 3> grad_points;
  MARCHKIT_INLINE void operator()(int64_t i) const {
    grad_points.store3(i, map.gradient(points.load3(i), grad_unit.load3(i)));
  }
};

}  // namespace marchkit::detail
