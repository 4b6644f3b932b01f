// The hash grid on the CPU.
#pragma once

#include "examples/train_nerf/field/hash_grid.hpp"

namespace nerf {

/// Writes level l's features to rows 2l and 2l + 1.
inline void encode(marchkit::cpu, const hash_grid& grid, const float* table, live_count live,
                   const vec3* positions, planes features) {
  const int32_t count = live.get();
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int32_t i = 0; i < count; ++i) {
    const int64_t slot = live.slot(i);
    for (int l = 0; l < grid.levels; ++l) {
      const feature_pair value = interpolate(grid.level[l], table, positions[slot]);
      features(2 * l, slot) = value.first;
      features(2 * l + 1, slot) = value.second;
    }
  }
}

/// Adds to `grad_table`. Levels share no entries, so a thread per level needs no atomics.
inline void encode_backward(marchkit::cpu, const hash_grid& grid, live_count live, const vec3* positions,
                            planes grad_features, float* grad_table) {
  const int32_t count = live.get();
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int l = 0; l < grid.levels; ++l) {
    const grid_level level = grid.level[l];
    for (int32_t i = 0; i < count; ++i) {
      const grid_cell cell = level.locate(positions[live.slot(i)]);
      const feature_pair gradient{grad_features(2 * l, i), grad_features(2 * l + 1, i)};
      for (int corner = 0; corner < 8; ++corner) {
        float* entry = grad_table + 2 * int64_t{level.entry(cell, corner)};
        entry[0] += cell.weight(corner) * gradient.first;
        entry[1] += cell.weight(corner) * gradient.second;
      }
    }
  }
}

}  // namespace nerf
