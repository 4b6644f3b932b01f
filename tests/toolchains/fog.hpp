#pragma once

// The smallest whole job, with a known answer: two rays through a box of uniform fog.

#include <cmath>
#include <cstdio>

#include <marchkit/marchkit.hpp>

template <class Storage = float, class Executor>
bool renders_fog(const Executor& executor) {
  namespace mk = marchkit;
  constexpr int capacity = 16;
  const mk::occupancy_grid grid(executor, {{mk::vec3(-1), mk::vec3(1)}, {4, 4, 4}}, mk::occupancy::full);
  const std::vector<mk::vec3> origins{{-2, 0.25f, 0.25f}, {-2, 5, 0}}, directions(2, mk::vec3{1, 0, 0});
  const mk::ray_buffer rays(executor, origins, directions);
  const mk::buffer density(executor, std::vector<Storage>(capacity, mk::from_float<Storage>(0.5f)));
  const mk::buffer color(executor, std::vector<mk::vec3>(capacity, mk::vec3(1)));
  mk::sample_buffer samples(executor, 2, capacity);
  auto pixels = mk::make_buffer<mk::vec3>(executor, 2);
  mk::workspace scratch(executor);

  mk::march_options marching;
  marching.step = 0.25f;
  mk::composite_outputs output;
  output.color = pixels;
  mk::check(mk::march(executor, rays, grid, marching, samples, scratch));
  mk::check(mk::composite(executor, samples, mk::from_density(density), color, {}, output, scratch));

  const int count = samples.report().samples;
  const float hit = pixels.read(0).x, miss = pixels.read(1).x;
  std::printf("%d samples; the pixels are %f and %f\n", count, hit, miss);
  return count == 8 && std::fabs(hit - (1.0f - std::exp(-1.0f))) < 1e-5f && miss == 0.0f;
}
