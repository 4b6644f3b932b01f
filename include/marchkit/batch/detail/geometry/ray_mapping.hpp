#pragma once

#include "../../../ray/affine.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

struct ray_mapping {
  affine_map map;
  view<const float, 3> origins, directions;
  view<float, 3> mapped_origins, mapped_directions;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const vec3 origin = origins.load3(i), direction = directions.load3(i);
    mapped_origins.store3(i, map.map_point(origin));
    mapped_directions.store3(i, map.map_vector(direction));
  }
};

}  // namespace marchkit::detail
