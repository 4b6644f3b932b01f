#pragma once

// Camera rays and intersections for whole arrays.

#include "../ray/camera.hpp"
#include "../ray/grid_geometry.hpp"
#include "detail/arguments.hpp"
#include "lens.hpp"

namespace marchkit {

/// [rays][shapes], row-major. Each is optional. A miss has infinite distances.
struct hit_outputs {
  view<float> t_enter = {}, t_exit = {};
  view<uint8_t> hit = {};
};

inline status validate(const camera& view) {
  using detail::invalid, detail::is_finite;
  if (view.width < 0 || view.height < 0) return invalid("camera", "must not have a negative width or height");
  if (!is_finite(view.focal_x) || !is_finite(view.focal_y) || !(view.focal_x > 0.0f && view.focal_y > 0.0f)) {
    return invalid("camera", "must have positive, finite focal lengths");
  }
  if (!is_finite(view.center_x) || !is_finite(view.center_y))
    return invalid("camera", "must have a finite centre");
  const pose& p = view.to_world;
  const float volume = dot(cross(p.x_axis, p.y_axis), p.z_axis);
  if (!is_finite(volume) || volume == 0.0f || !is_finite(p.position)) {
    return invalid("camera.to_world", "must be finite and invertible");
  }
  return validate(view.lens);
}

namespace detail {

struct pixel_rays {
  camera source;
  view<float, 3> origins, directions;
  view<uint8_t> valid;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int row = static_cast<int>(i) / source.width, column = static_cast<int>(i) % source.width;
    const ray r = source.ray_through(static_cast<float>(column) + 0.5f, static_cast<float>(row) + 0.5f);
    origins.store3(i, r.origin);
    directions.store3(i, r.direction);
    if (valid.present()) valid(i) = r.valid() ? 1 : 0;
  }
};

/// `many` is null for the single shape `one`.
template <class Shape>
struct shape_hits {
  ray_batch rays;
  Shape one;
  const Shape* many;
  int64_t shapes;
  hit_outputs out;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int64_t ray = many == nullptr ? i : i / shapes;
    const Shape shape = many == nullptr ? one : many[i % shapes];
    const hit result = rays.enabled(ray) && shape.valid() ? intersect(rays[ray], shape) : hit{};
    if (out.t_enter.present()) out.t_enter(i) = result.t_enter;
    if (out.t_exit.present()) out.t_exit(i) = result.t_exit;
    if (out.hit.present()) out.hit(i) = result ? 1 : 0;
  }
};

template <class Executor, class Shape>
status find_hits(const Executor& executor, const shape_hits<Shape>& task) {
  arguments check(executor);
  MARCHKIT_TRY(check.rays(task.rays).ray_count("boxes", task.shapes).pointer("boxes", task.many).result());
  const int64_t n = task.rays.size() * task.shapes;
  check.absent_or_exactly("output.t_enter", task.out.t_enter, n)
      .absent_or_exactly("output.t_exit", task.out.t_exit, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.hit", task.out.hit, n).result());
  return executor.for_each(n, task);
}

}  // namespace detail

/// The unit rays through a camera's pixel centres, row by row from the top left. A pixel where the lens has
/// no inverse gets a zero direction and false in the optional `valid`; a march counts it in invalid_rays.
template <class Executor>
status camera_rays(const Executor& executor, const camera& source, view<float, 3> origins,
                   view<float, 3> directions, view<uint8_t> valid = {}) {
  detail::arguments check(executor);
  check.also(validate(source)).ray_count("camera", source.pixels());
  MARCHKIT_TRY(check.exactly("origins", origins, source.pixels())
                   .exactly("directions", directions, source.pixels())
                   .absent_or_exactly("valid", valid, source.pixels())
                   .result());
  return executor.for_each(source.pixels(), detail::pixel_rays{source, origins, directions, valid});
}

/// intersect(ray, box) for each ray.
template <class Executor>
status intersect_box(const Executor& executor, const ray_batch& rays, const box& bounds,
                     const hit_outputs& output) {
  MARCHKIT_TRY(validate(bounds));
  return detail::find_hits(executor, detail::shape_hits<box>{rays, bounds, nullptr, 1, output});
}

/// intersect(ray, box) for each pair. The boxes are in the executor's memory; one that is not valid is
/// missed.
template <class Executor>
status intersect_boxes(const Executor& executor, const ray_batch& rays, span<const box> boxes,
                       const hit_outputs& output) {
  if (boxes.data() == nullptr && !boxes.empty()) return detail::invalid("boxes", "is a null pointer");
  return detail::find_hits(executor, detail::shape_hits<box>{rays, {}, boxes.data(), boxes.size(), output});
}

/// intersect(ray, sphere) for each ray.
template <class Executor>
status intersect_sphere(const Executor& executor, const ray_batch& rays, const sphere& ball,
                        const hit_outputs& output) {
  if (!ball.valid())
    return detail::invalid("sphere", "must have a finite centre and a positive, finite radius");
  return detail::find_hits(executor, detail::shape_hits<sphere>{rays, ball, nullptr, 1, output});
}

}  // namespace marchkit
