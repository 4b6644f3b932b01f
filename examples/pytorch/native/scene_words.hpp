#pragma once

// Rays, grids and marching options as words.

#include <marchkit/batch/density_grid_view.hpp>
#include <marchkit/ray/lattice.hpp>

#include "examples/pytorch/native/export.hpp"

namespace native {

/// The low corner, the high corner, the contraction's kind.
inline mk::contraction take(word_reader& in, as<mk::contraction> /*type*/) {
  const mk::vec3 lo{in.real(), in.real(), in.real()}, hi{in.real(), in.real(), in.real()};
  return {{lo, hi}, static_cast<mk::contraction_kind>(in.narrow())};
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

/// A grid, values, marks or null, a zero update count, room for the mean.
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

/// Step, cone angle, the cap on a ray's samples, and the jitter's seed, or -1 for none.
inline mk::march_options take(word_reader& in, as<mk::march_options> /*type*/) {
  mk::march_options options;
  options.step = in.real();
  options.cone_angle = in.real();
  options.max_samples_per_ray = in.narrow();
  const int64_t seed = in.integer();
  options.jitter = seed >= 0;
  options.random.seed = static_cast<uint64_t>(seed);
  return options;
}

}  // namespace native
