// An isosurface and a radiograph, from rays to pixels.
#pragma once

#include <algorithm>
#include <cmath>
#include <vector>

#include "examples/common/volume_field.hpp"

namespace viewer {

using marchkit::vec3;

/// The volume's level, which is negative outside its box, so that the box closes what it cuts.
struct closed_level {
  marchkit::volume_view<const float> levels;

  MARCHKIT_INLINE float operator()(vec3 p) const {
    return levels.bounds().contains(p) ? levels.trilinear(p) : -1.0f;
  }
};

struct surface_shader {
  common::volume_field field;
  marchkit::ray_batch rays;
  const float* t;
  vec3 background;
  vec3* pixels;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const marchkit::ray ray = rays[i];
    pixels[i] = t[i] < marchkit::infinity ? field.solid_color(ray.at(t[i]), ray.direction) : background;
  }
};

/// The surface at which the level rises through 0.
template <class Executor>
void render_isosurface(const Executor& executor, const marchkit::ray_batch& rays,
                       const marchkit::grid_view& grid, const common::volume_field& field, float step,
                       float background, marchkit::span<vec3> pixels) {
  marchkit::surface_options options;
  options.march.step = step;
  options.crossing.kind = marchkit::crossing_kind::rising;
  options.tolerance = 0.01f * step;
  auto t = marchkit::make_buffer<float>(executor, rays.size());
  marchkit::check(marchkit::find_surface(executor, rays, grid, closed_level{field.levels}, options, {t}));
  marchkit::check(
      executor.for_each(rays.size(), surface_shader{field, rays, t.data(), vec3(background), pixels.data()}));
  marchkit::check(executor.synchronize());
}

/// What absorbs is bright, as on film. At `opacity` 1, the thickest ray has an optical depth of 2.
template <class Executor>
std::vector<vec3> render_radiograph(const Executor& executor, const marchkit::ray_batch& rays,
                                    const marchkit::volume_view<const float>& absorption, float opacity,
                                    float background) {
  auto integrals = marchkit::make_buffer<float>(executor, rays.size());
  marchkit::check(marchkit::line_integrals(executor, rays, absorption, integrals));
  const std::vector<float> thickness = integrals.to_host();
  const float thickest = std::max(*std::max_element(thickness.begin(), thickness.end()), 1e-30f);
  std::vector<vec3> pixels;
  pixels.reserve(thickness.size());
  for (const float own : thickness)
    pixels.emplace_back(common::mix(1.0f, background, std::exp(-2.0f * opacity * (own / thickest))));
  return pixels;
}

}  // namespace viewer
