#pragma once

/// @file
/// Takes rays into an object's own space, and their gradients back.

#include "detail/geometry/ray_mapping.hpp"

namespace marchkit {

/// Takes rays into an object's own space, by an affine map. Directions are not normalised, so every `t` keeps
/// its meaning, and the samples of several objects can be merged.
///
/// @param rays The batch of rays. Only their origins and directions are read, so masked rays are mapped too.
/// @param map The map from the rays' space to the object's.
/// @param origins [rays, 3] Receives the mapped origins.
/// @param directions [rays, 3] Receives the mapped directions.
///
/// It needs no scratch. The outputs may be the rays' own arrays, and nothing else may overlap. With no rays,
/// nothing is written.
template <class Executor>
status map_rays(const Executor& executor, const ray_batch& rays, const affine_map& map,
                view_argument<float, 3> origins, view_argument<float, 3> directions) {
  detail::arguments check(executor);
  check.rays(rays)
      .also(validate(map))
      .exactly("origins", origins, rays.size())
      .exactly("directions", directions, rays.size());
  MARCHKIT_TRY(check.result());
  return executor.for_each(rays.size(),
                           detail::ray_mapping{map, rays.origins, rays.directions, origins, directions});
}

/// Takes the gradients of the rays from `map_rays()` back to the rays before the map.
///
/// @param map As in the forward pass.
/// @param grad_mapped_origins [rays, 3] The gradient of the mapped origins.
/// @param grad_mapped_directions [rays, 3] The gradient of the mapped directions.
/// @param grad_origins [rays, 3] Receives the gradient of the origins.
/// @param grad_directions [rays, 3] Receives the gradient of the directions.
///
/// It needs no scratch. The outputs may be the same arrays as the inputs, and nothing else may overlap. With
/// no rays, nothing is written.
template <class Executor>
status map_rays_backward(const Executor& executor, const affine_map& map,
                         view_argument<const float, 3> grad_mapped_origins,
                         view_argument<const float, 3> grad_mapped_directions,
                         view_argument<float, 3> grad_origins, view_argument<float, 3> grad_directions) {
  const int64_t n = grad_mapped_origins.rows();
  detail::arguments check(executor);
  check.also(validate(map))
      .ray_count("grad_mapped_origins", n)
      .exactly("grad_mapped_origins", grad_mapped_origins, n);
  check.exactly("grad_mapped_directions", grad_mapped_directions, n).exactly("grad_origins", grad_origins, n);
  MARCHKIT_TRY(check.exactly("grad_directions", grad_directions, n).result());
  return executor.for_each(n, detail::ray_mapping{map.transposed(), grad_mapped_origins,
                                                  grad_mapped_directions, grad_origins, grad_directions});
}

}  // namespace marchkit
