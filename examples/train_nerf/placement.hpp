// Places poses that come straight from COLMAP, whose origin and unit mean nothing.
#pragma once

#include <algorithm>

#include "examples/train_nerf/scene.hpp"

namespace nerf {

/// The point that is nearest to all the cameras' axes. Where they are parallel it is some way ahead of the
/// cameras, and where they look apart it is in their midst. Cameras look down -z.
inline marchkit::vec3 subject_of(const std::vector<photo>& views) {
  using marchkit::vec3;
  const float share = 1 / static_cast<float>(views.size());
  const auto axis_of = [](const photo& view) { return normalize(-view.camera.to_world.z_axis); };
  vec3 middle, ahead;
  for (const photo& view : views) {
    middle += view.camera.to_world.position * share;
    ahead += axis_of(view) * share;
  }

  // Least squares about the middle, with a weak pull that settles parallel axes.
  constexpr float pull = 1e-3F;
  const vec3 units[3] = {{1, 0, 0}, {0, 1, 0}, {0, 0, 1}};
  vec3 rows[3] = {units[0] * pull, units[1] * pull, units[2] * pull}, wanted;
  for (const photo& view : views) {
    const vec3 axis = axis_of(view), from = view.camera.to_world.position - middle;
    for (int i = 0; i < 3; ++i) rows[i] += (units[i] - axis * axis[i]) * share;
    wanted += (from - axis * dot(axis, from) + ahead * (4 * pull * length(from))) * share;
  }
  const vec3 x = cross(rows[1], rows[2]), y = cross(rows[2], rows[0]), z = cross(rows[0], rows[1]);
  const vec3 nearest = middle + (x * wanted.x + y * wanted.y + z * wanted.z) / dot(rows[0], x);
  const auto facing = std::count_if(views.begin(), views.end(), [&](const photo& view) {
    return dot(nearest - view.camera.to_world.position, axis_of(view)) > 0;
  });
  return 2 * static_cast<size_t>(facing) > views.size() ? nearest : middle;
}

/// Moves the subject to the origin, and the training cameras to NeRF-synthetic's mean distance from it.
inline void centre_on(marchkit::vec3 subject, scene& data) {
  float distance = 0;
  for (const photo& view : data.train)
    distance += length(view.camera.to_world.position - subject) / static_cast<float>(data.train.size());
  // Cameras at one place have no scale, only rounding.
  const float scale = distance > 1e-5F * length(subject) ? 4 / distance : 1;
  for (std::vector<photo>* split : {&data.train, &data.test}) {
    for (photo& view : *split)
      view.camera.to_world.position = (view.camera.to_world.position - subject) * scale;
  }
}

}  // namespace nerf
