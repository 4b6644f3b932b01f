#pragma once

// A density grid on a backend, and the rules that its state must follow.

#include "tests/suite/grid/grid_shapes.hpp"

namespace testing::updates {

using floats = std::vector<float>;
using kind = mk::contraction_kind;

/// offset + slope * x: one kernel for every test.
struct ramp {
  float offset, slope;
  MARCHKIT_HOST_DEVICE float operator()(mk::vec3 p) const { return fmaf(slope, p.x, offset); }
};

template <class Executor>
struct rig {
  const backend<Executor>& on;
  mk::density_grid<Executor> grid;
  mk::buffer<uint8_t, Executor> scratch;
  mk::grid_update_options options;
  std::vector<mk::vec3> points;
  std::vector<int32_t> cells;

  rig(const backend<Executor>& where, const mk::grid_shape& shape, int warmup_steps = 256)
      : on(where),
        grid(on.executor, shape, mk::occupancy::full),
        scratch(on.template allocate<uint8_t>(mk::grid_update_scratch_bytes(shape))) {
    options.warmup_steps = warmup_steps;
  }

  void update(ramp field) {
    on.run([&] { return mk::update_grid(on.executor, field, options, grid, scratch); });
  }

  void draw() {
    const int64_t capacity = mk::grid_point_capacity(grid.shape(), options);
    auto positions = on.template allocate<mk::vec3>(capacity);
    auto indices = on.template allocate<int32_t>(capacity), count = on.template allocate<int32_t>(1);
    on.run([&] {
      return mk::draw_grid_points(on.executor, grid, options, {positions, indices, count.data()}, scratch);
    });
    REQUIRE(count.read(0) <= capacity);
    points = positions.to_host();
    cells = indices.to_host();
    points.resize(static_cast<size_t>(count.read(0)));
    cells.resize(points.size());
  }

  void apply(const std::vector<int32_t>& list, const floats& results, int32_t live = 1 << 30) {
    const auto indices = on.upload(list), count = on.upload(std::vector<int32_t>{live});
    const auto found = on.upload(results);
    on.run([&] {
      return mk::apply_grid_values(on.executor, indices, count.data(), found, options, grid, scratch);
    });
  }

  void mark(const bytes& invisible) {
    mk::grid_checkpoint saved = grid.checkpoint();
    saved.invisible = invisible;
    grid.restore(saved);
  }
};

inline bool same(const mk::grid_checkpoint& a, const mk::grid_checkpoint& b) {
  return a.values == b.values && a.occupied == b.occupied && a.invisible == b.invisible &&
         a.updates == b.updates && a.mean == b.mean;
}

inline bool counts_towards_mean(const mk::grid_shape& shape, int cell) {
  if (shape.contraction != kind::sphere) return true;
  const mk::ivec3 index = mk::grid_geometry(shape).cell_at(cell).index;
  double squared = 0.0;
  for (int axis = 0; axis < 3; ++axis) {
    const double n = shape.resolution[axis];
    squared += std::pow(std::clamp(0.5, index[axis] / n, (index[axis] + 1) / n) - 0.5, 2);
  }
  return squared < 0.25;
}

inline void check_threshold(const mk::grid_checkpoint& state, float threshold) {
  double sum = 0.0, counted = 0.0;
  bytes expected(state.values.size());
  for (size_t i = 0; i < expected.size(); ++i) {
    if (state.invisible[i] != 0) continue;
    const float value = state.values[i];
    expected[i] = value > threshold || (value > 0.0f && value >= state.mean) ? 1 : 0;
    if (!counts_towards_mean(state.shape, static_cast<int>(i))) continue;
    sum += value;
    counted += 1.0;
  }
  CHECK(state.mean == static_cast<float>(sum / counted));
  CHECK(state.occupied == expected);
}

}  // namespace testing::updates
