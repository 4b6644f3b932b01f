#pragma once

// Camera rays and intersections for whole arrays.

#include "../ray/camera.hpp"
#include "../ray/grid_geometry.hpp"
#include "detail/arguments.hpp"
#include "detail/geometry/ray_kernels.hpp"
#include "lens.hpp"

namespace marchkit {

/// [rays][shapes], row-major. Each is optional. A miss has infinite distances.
struct hit_outputs {
  view<float> t_enter = {}, t_exit = {};
  view<uint8_t> hit = {};
};

/// The unit rays through a camera's pixel centres, row by row from the top left. A pixel where the lens has
/// no inverse gets a zero direction and false in the optional `valid`; a march counts it in invalid_rays.
template <class Executor>
status camera_rays(const Executor& executor, const camera& source, view_argument<float, 3> origins,
                   view_argument<float, 3> directions, view_argument<uint8_t> valid = {}) {
  return detail::write_pixel_rays(executor, detail::pixel_rays<camera>{source, origins, directions, valid});
}

/// The same for an orthographic_camera or an equirectangular_camera.
template <class Executor, class Camera, detail::if_lensless<Camera> = 0>
status camera_rays(const Executor& executor, const Camera& source, view_argument<float, 3> origins,
                   view_argument<float, 3> directions, view_argument<uint8_t> valid = {}) {
  return detail::write_pixel_rays(executor, detail::pixel_rays<Camera>{source, origins, directions, valid});
}

/// intersect(ray, box) for each ray.
template <class Executor>
status intersect_box(const Executor& executor, const ray_batch& rays, const box& bounds,
                     const hit_outputs& output) {
  MARCHKIT_TRY(validate(bounds));
  return detail::find_hits(
      executor, detail::shape_hits<box>{rays, bounds, nullptr, 1, output.t_enter, output.t_exit, output.hit});
}

/// intersect(ray, box) for each pair. The boxes are in the executor's memory; one that is not valid is
/// missed.
template <class Executor>
status intersect_boxes(const Executor& executor, const ray_batch& rays, span<const box> boxes,
                       const hit_outputs& output) {
  if (boxes.data() == nullptr && !boxes.empty()) return detail::invalid("boxes", "is a null pointer");
  return detail::find_hits(
      executor, detail::shape_hits<box>{
                    rays, {}, boxes.data(), boxes.size(), output.t_enter, output.t_exit, output.hit});
}

/// intersect(ray, sphere) for each ray.
template <class Executor>
status intersect_sphere(const Executor& executor, const ray_batch& rays, const sphere& ball,
                        const hit_outputs& output) {
  if (!ball.valid())
    return detail::invalid("sphere", "must have a finite centre and a positive, finite radius");
  return detail::find_hits(executor, detail::shape_hits<sphere>{rays, ball, nullptr, 1, output.t_enter,
                                                                output.t_exit, output.hit});
}

}  // namespace marchkit
