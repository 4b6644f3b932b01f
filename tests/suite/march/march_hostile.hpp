#pragma once

// Seeded scenes built to sit on the marcher's decisions: faces, grazing rays, cascade borders, tiny and far
// boxes, the lattice's transitions, and values that are not ordinary numbers.

#include "tests/suite/march/march_scenes.hpp"

namespace testing::marching {

struct hostile_scene {
  oracle::grid grid;
  mk::march_options options;
  std::vector<mk::ray> rays;

  hostile_scene(uint64_t seed, int ray_count) : draw_(seed) {
    choose_grid();
    choose_options();
    for (int i = 0; i < ray_count; ++i) rays.push_back(choose_ray());
  }

 private:
  bool contracted() const { return grid.shape.contraction != mk::contraction_kind::box; }

  void choose_grid() {
    mk::grid_shape shape;
    do {
      size_ = draw_.chance(0.3f) ? draw_.power_of_ten(-28, 28) : draw_.one_of({1.0f, 1.0f, 0.3f, 7.0f});
      const float offset = draw_.one_of({0.0f, 0.0f, 1.0f, 1.0f, draw_.power_of_ten(1, 7)});
      const vec3 center = draw_.point(size_ * offset);
      const vec3 half = (vec3(1.0f) + draw_.point(draw_.one_of({0.0f, 0.5f, 0.999f}))) * size_;
      const auto side = [&] { return draw_.one_of({1, 2, 3, 4, 5, 8, 16, 17, 31, 33, 64, 100, 257}); };
      shape = {{center - half, center + half}, {side(), side(), side()}};
      if (draw_.chance(0.35f)) {
        shape.contraction = static_cast<mk::contraction_kind>(1 + draw_.below(3));
      } else {
        shape.levels = draw_.one_of({1, 1, 1, 2, 3, 4, 7, 16});
      }
    } while (!validate(shape).ok() || shape.cells() > 40000);
    grid = {shape, std::vector<uint8_t>(shape.cells(), 0)};
    // Mostly a few lone cells, which skipping is most likely to miss. Rays aim at them.
    if (draw_.chance(0.2f)) grid = random_grid(draw_, shape, draw_.uniform(), draw_.one_of({1, 4, 9}));
    for (int i = draw_.one_of({1, 2, 6, 20}); i > 0; --i) {
      targets_.push_back(draw_.below(static_cast<int>(shape.cells())));
      grid.cells[targets_.back()] = 1;
    }
  }

  void choose_options() {
    speed_ = draw_.chance(0.2f) ? draw_.power_of_ten(-8, 8) : 1.0f;
    const float extent = std::ldexp(size_, draw_.below(grid.shape.levels));
    options.step = std::clamp(extent / speed_ * draw_.power_of_ten(-2.7f, -0.5f), 1e-38f, 1e38f);
    if (draw_.chance(0.4f)) options.step = std::exp2(std::floor(std::log2(options.step)));
    if (draw_.chance(0.5f)) {
      options.cone_angle =
          draw_.one_of({draw_.power_of_ten(-3, -1), draw_.power_of_ten(-9, 1.2f), 1.0f / 256});
      if (draw_.chance(0.5f)) options.max_step = options.step * draw_.one_of({1.0f, 1.001f, 2.0f, 30.0f});
    }
    options.start_at_box = !contracted() && draw_.chance(0.25f);
    options.jitter = draw_.chance(0.3f);
    options.random.seed = static_cast<uint64_t>(draw_.below(1000));
    if (draw_.chance(0.25f)) options.max_samples_per_ray = draw_.one_of({0, 1, 2, 32, 45});
  }

  float nudged(float x) {
    const float towards = draw_.one_of({-mk::infinity, mk::infinity});
    for (int i = draw_.one_of({0, 0, 1, 3}); i > 0; --i) x = std::nextafter(x, towards);
    return x;
  }

  /// On or beside a face, edge or corner of an occupied cell.
  vec3 choose_target() {
    const mk::grid_geometry geometry(grid.shape);
    const auto fraction = [&] { return draw_.one_of({0.0f, 1.0f, draw_.uniform()}); };
    const mk::grid_cell cell = geometry.cell_at(targets_[draw_.below(static_cast<int>(targets_.size()))]);
    const mk::maybe_point target = geometry.point_in(cell, {fraction(), fraction(), fraction()});
    const vec3 p = target.valid ? target.point : grid.shape.bounds.center();
    return {nudged(p.x), nudged(p.y), nudged(p.z)};
  }

  float odd_value() {
    const float magnitude =
        draw_.one_of({0.0f, 1e-45f, 1e-39f, 1e-20f, 1e20f, 3.4e38f, mk::infinity, not_a_number});
    return draw_.chance(0.5f) ? magnitude : -magnitude;
  }

  mk::ray choose_ray() {
    const auto component = [&] {
      const float sign = draw_.one_of({-1.0f, 1.0f}), any = draw_.uniform();
      return sign * speed_ * draw_.one_of({0.0f, 1.0f, any, any, draw_.power_of_ten(-9, -3)});
    };
    mk::ray r{{}, {component(), component(), component()}};
    // Half a step past a whole number puts a uniform lattice's midpoint on the target.
    const float steps = std::floor(draw_.power_of_ten(0, draw_.one_of({3.0f, 3.0f, 3.0f, 7.5f})));
    const float distance = (steps - draw_.one_of({0.5f, 0.5f, 1.0f, draw_.uniform()})) * options.step;
    r.origin = choose_target() - r.direction * distance;
    if (draw_.chance(0.3f)) r.t_min = distance - std::floor(draw_.uniform(-9, 400)) * options.step;
    if (draw_.chance(0.3f)) r.t_max = nudged(distance);
    if (draw_.chance(0.12f)) {
      *draw_.one_of({&r.origin.x, &r.origin.z, &r.direction.x, &r.direction.y, &r.t_min, &r.t_max}) =
          odd_value();
    }
    // Only a fast-growing lattice may run to its limit, or the test would take millions of steps a ray.
    if (options.cone_angle < 0.02f || options.max_step < mk::infinity) {
      const float last = std::fmax(distance, r.t_min) + 1500 * options.step;
      if (r.t_max > last) r.t_max = last;
    }
    const bool crawls = contracted() || length(r.direction) < 0.1f * speed_ || grid.shape.levels > 4;
    if (crawls && r.t_min < distance - 3000 * options.step) r.t_min = distance - 1000 * options.step;
    return r;
  }

  dice draw_;
  float size_ = 1.0f, speed_ = 1.0f;
  std::vector<int> targets_;
};

}  // namespace testing::marching
