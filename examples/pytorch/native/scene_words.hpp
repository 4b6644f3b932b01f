#pragma once

// Rays, grids and marching options as words.

#include <marchkit/batch/density_grid_view.hpp>
#include <marchkit/ray/lattice.hpp>

#include "export.hpp"

namespace native {

/// The low corner, the high corner.
inline mk::box take(word_reader& in, as<mk::box> /*type*/) {
  return {{in.real(), in.real(), in.real()}, {in.real(), in.real(), in.real()}};
}

/// A box, the contraction's kind.
inline mk::contraction take(word_reader& in, as<mk::contraction> /*type*/) {
  return {take(in, as<mk::box>{}), static_cast<mk::contraction_kind>(in.narrow())};
}

/// A contraction, levels, resolution.
inline mk::grid_shape take(word_reader& in, as<mk::grid_shape> /*type*/) {
  const mk::contraction map = take(in, as<mk::contraction>{});
  mk::grid_shape shape;
  shape.bounds = map.bounds();
  shape.contraction = map.kind();
  shape.levels = in.narrow();
  shape.resolution = {in.narrow(), in.narrow(), in.narrow()};
  return shape;
}

/// A shape, bits.
inline mk::mutable_grid_view take(word_reader& in, as<mk::mutable_grid_view> /*type*/) {
  const mk::grid_shape shape = take(in, as<mk::grid_shape>{});
  return {shape, {in.pointer<uint64_t>(), mk::grid_words(shape)}};
}
inline mk::grid_view take(word_reader& in, as<mk::grid_view> /*type*/) {
  return take(in, as<mk::mutable_grid_view>{});
}

/// A grid, values, marks or null, the update count, the mean.
inline mk::density_grid_view take(word_reader& in, as<mk::density_grid_view> /*type*/) {
  mk::density_grid_view state;
  state.grid = take(in, as<mk::mutable_grid_view>{});
  const int64_t cells = state.grid.shape().cells();
  state.values = elements(in.pointer<float>(), cells);
  state.invisible = elements(in.pointer<uint8_t>(), cells);
  state.updates = in.pointer<uint64_t>();
  state.mean = in.pointer<float>();
  return state;
}

/// Count, origins, directions, t_min and t_max (see take_per_ray), mask.
inline mk::ray_batch take(word_reader& in, as<mk::ray_batch> /*type*/) {
  const int64_t n = in.integer();
  mk::ray_batch rays;
  rays.origins = rows<3>(in.pointer<const float>(), n);
  rays.directions = rows<3>(in.pointer<const float>(), n);
  rays.t_min = take_per_ray(in, n);
  rays.t_max = take_per_ray(in, n);
  rays.mask = rows(in.pointer<const uint8_t>(), n);
  return rays;
}

/// Step, cone angle, largest step, start_at_box, the cap on a ray's samples, the jitter's seed (or -1), and
/// its counter on the device (or null). Either of the last two turns jitter on.
inline mk::march_options take(word_reader& in, as<mk::march_options> /*type*/) {
  mk::march_options options;
  options.step = in.real();
  options.cone_angle = in.real();
  options.max_step = in.real();
  options.start_at_box = in.integer() != 0;
  options.max_samples_per_ray = in.narrow();
  const int64_t seed = in.integer();
  options.random.device_counter = in.pointer<const uint64_t>();
  options.jitter = seed >= 0 || options.random.device_counter != nullptr;
  options.random.seed = static_cast<uint64_t>(seed);
  return options;
}

}  // namespace native
