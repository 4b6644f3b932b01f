#pragma once

// Camera rays and intersections, with a thread for each result.

#include "../../../ray/camera.hpp"
#include "../../../ray/intersect.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

template <class Camera>
struct pixel_rays {
  Camera source;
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

template <class Executor, class Camera>
status write_pixel_rays(const Executor& executor, const pixel_rays<Camera>& task) {
  const int64_t n = task.source.pixels();
  arguments check(executor);
  check.also(validate(task.source)).ray_count("camera", n);
  check.exactly("origins", task.origins, n).exactly("directions", task.directions, n);
  MARCHKIT_TRY(check.absent_or_exactly("valid", task.valid, n).result());
  return executor.for_each(n, task);
}

struct pixel_radii {
  camera source;
  view<float> radii;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int row = static_cast<int>(i) / source.width, column = static_cast<int>(i) % source.width;
    radii(i) = source.radius_through(static_cast<float>(column) + 0.5f, static_cast<float>(row) + 0.5f);
  }
};

/// `many` is null for the single shape `one`.
template <class Shape>
struct shape_hits {
  ray_batch rays;
  Shape one;
  const Shape* many;
  int64_t shapes;
  view<float> t_enter, t_exit;
  view<uint8_t> is_hit;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int64_t ray = many == nullptr ? i : i / shapes;
    const Shape shape = many == nullptr ? one : many[i % shapes];
    const hit result = rays.enabled(ray) && shape.valid() ? intersect(rays[ray], shape) : hit{};
    if (t_enter.present()) t_enter(i) = result.t_enter;
    if (t_exit.present()) t_exit(i) = result.t_exit;
    if (is_hit.present()) is_hit(i) = result ? 1 : 0;
  }
};

template <class Executor, class Shape>
status find_hits(const Executor& executor, const shape_hits<Shape>& task) {
  arguments check(executor);
  MARCHKIT_TRY(check.rays(task.rays).ray_count("boxes", task.shapes).pointer("boxes", task.many).result());
  const int64_t n = task.rays.size() * task.shapes;
  check.absent_or_exactly("output.t_enter", task.t_enter, n)
      .absent_or_exactly("output.t_exit", task.t_exit, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.hit", task.is_hit, n).result());
  return executor.for_each(n, task);
}

}  // namespace marchkit::detail
