// A point source and a flat detector that circle the z axis together.
#pragma once

#include <algorithm>
#include <cmath>
#include <marchkit/marchkit.hpp>
#include <stdexcept>

#include "examples/reconstruct_ct/options.hpp"

namespace scanner {

using marchkit::vec3;

/// The source is a pinhole camera, whose picture holds the whole volume. Its rows run along z, so that
/// neighbouring rays read neighbouring voxels.
inline marchkit::camera radiograph_camera(const marchkit::volume_layout& layout, const options& given,
                                          int view) {
  const vec3 corner = layout.bounds().hi, density = layout.voxels_per_unit();
  const float distance = given.distance * 2 * length(corner), radius = std::hypot(corner.x, corner.y);
  // A quarter of a view on, so that no ray runs along the voxels' faces.
  const float angle = 6.2831853f * (static_cast<float>(view) + 0.25f) / static_cast<float>(given.views);
  const vec3 source = vec3{std::cos(angle), std::sin(angle), 0} * distance;
  const float along = given.detail * distance * density.z,
              across = given.detail * distance * std::max(density.x, density.y);
  const float width = std::ceil(2 * along * corner.z / (distance - radius)),
              height = std::ceil(2 * across * radius / std::sqrt(distance * distance - radius * radius));
  if (width * height * static_cast<float>(given.views) > static_cast<float>(marchkit::limits::rays))
    throw std::runtime_error("too many rays: lower --views or --detail");
  return {static_cast<int>(width),
          static_cast<int>(height),
          along,
          across,
          width / 2,
          height / 2,
          marchkit::pose::look_at(source, {}, cross(source, vec3{0, 0, 1}))};
}

/// The rays of every view, one view after another.
template <class Executor>
marchkit::ray_buffer<Executor> scan_rays(const Executor& executor, const marchkit::volume_layout& layout,
                                         const options& given) {
  const int64_t pixels = radiograph_camera(layout, given, 0).pixels();
  marchkit::ray_buffer rays(executor, pixels * given.views);
  const marchkit::span<vec3> origins = rays.origins, directions = rays.directions;
  for (int view = 0; view < given.views; ++view) {
    marchkit::check(camera_rays(executor, radiograph_camera(layout, given, view),
                                origins.subspan(view * pixels, pixels),
                                directions.subspan(view * pixels, pixels)));
  }
  return rays;
}

}  // namespace scanner
