#pragma once

/// @file
/// Camera rays and intersections for whole arrays.

#include "../ray/camera.hpp"
#include "../ray/grid_geometry.hpp"
#include "detail/arguments.hpp"
#include "detail/geometry/ray_kernels.hpp"
#include "lens.hpp"

namespace marchkit {

/// Where the intersections go. Each member is optional. With several shapes, ray `r` and shape `s` have row
/// `r * shapes + s`. The distances are not clamped to the ray's bounds.
struct hit_outputs {
  view<float> t_enter = {};  ///< [rays * shapes] Where the ray enters the shape, or infinity for a miss.
  view<float> t_exit = {};   ///< [rays * shapes] Where it leaves the shape, or infinity for a miss.
  view<uint8_t> hit = {};    ///< [rays * shapes] Whether it meets the shape within `[t_min, t_max]`.
};

/// Computes the unit rays through a camera's pixel centres, row by row from the top left.
///
/// @param source The camera.
/// @param origins [pixels, 3] Receives the origins.
/// @param directions [pixels, 3] Receives the directions. A pixel where the lens has no inverse gets a zero
///   direction, so a march counts it in `invalid_rays`.
/// @param valid [pixels] Optional: receives false for such a pixel, and true for the others.
///
/// It needs no scratch. The outputs must not overlap. For a camera with no pixels, nothing is written.
template <class Executor>
status camera_rays(const Executor& executor, const camera& source, view_argument<float, 3> origins,
                   view_argument<float, 3> directions, view_argument<uint8_t> valid = {}) {
  return detail::write_pixel_rays(executor, detail::pixel_rays<camera>{source, origins, directions, valid});
}

/// Computes the rays of an `orthographic_camera` or an `equirectangular_camera`.
///
/// @param source The camera.
/// @param origins,directions,valid As in the overload for a `camera`.
///
/// It needs no scratch. Overlap and empty input are as in that overload.
template <class Executor, class Camera, detail::if_lensless<Camera> = 0>
status camera_rays(const Executor& executor, const Camera& source, view_argument<float, 3> origins,
                   view_argument<float, 3> directions, view_argument<uint8_t> valid = {}) {
  return detail::write_pixel_rays(executor, detail::pixel_rays<Camera>{source, origins, directions, valid});
}

/// Computes `intersect(ray, box)` for each ray and one box.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param bounds The box, which must be valid. A ray that lies in one of its faces hits.
/// @param output [rays] The arrays to fill, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. With no rays, nothing is written.
template <class Executor>
status intersect_box(const Executor& executor, const ray_batch& rays, const box& bounds,
                     const hit_outputs& output) {
  MARCHKIT_TRY(validate(bounds));
  return detail::find_hits(
      executor, detail::shape_hits<box>{rays, bounds, nullptr, 1, output.t_enter, output.t_exit, output.hit});
}

/// Computes `intersect(ray, box)` for each pair of a ray and a box.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param boxes [boxes] The boxes, in the executor's memory. One that is not valid is missed.
/// @param output [rays * boxes] The arrays to fill, each of which is optional. Ray `r` and box `b` have row
///   `r * boxes.size() + b`.
///
/// It needs no scratch. No output may overlap an input. With no rays or no boxes, nothing is written.
template <class Executor>
status intersect_boxes(const Executor& executor, const ray_batch& rays, span<const box> boxes,
                       const hit_outputs& output) {
  if (boxes.data() == nullptr && !boxes.empty()) return detail::invalid("boxes", "is a null pointer");
  return detail::find_hits(
      executor, detail::shape_hits<box>{
                    rays, {}, boxes.data(), boxes.size(), output.t_enter, output.t_exit, output.hit});
}

/// Computes `intersect(ray, sphere)` for each ray and one sphere.
///
/// @param rays The batch of rays. One that is masked or not valid misses.
/// @param ball The sphere, with a finite centre and a positive, finite radius.
/// @param output [rays] The arrays to fill, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. With no rays, nothing is written.
template <class Executor>
status intersect_sphere(const Executor& executor, const ray_batch& rays, const sphere& ball,
                        const hit_outputs& output) {
  if (!ball.valid())
    return detail::invalid("sphere", "must have a finite centre and a positive, finite radius");
  return detail::find_hits(executor, detail::shape_hits<sphere>{rays, ball, nullptr, 1, output.t_enter,
                                                                output.t_exit, output.hit});
}

}  // namespace marchkit
