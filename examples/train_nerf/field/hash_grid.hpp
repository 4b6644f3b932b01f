// A multiresolution hash grid (Müller et al. 2022): each level stores two features at the vertices of a
// lattice and interpolates them. A level with more vertices than entries shares entries by a hash.
#pragma once

#include <cmath>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

struct hash_grid_options {
  int levels = 16;
  int log2_entries = 19;  // of a level, at most
  int coarsest = 16;      // cells along an axis; the levels between grow geometrically
  int finest = 2048;
};

/// A point's cell in one level, and where in the cell it lies.
struct grid_cell {
  uint32_t x, y, z;
  vec3 fraction;

  /// Trilinear weight of a corner, whose bits 0, 1 and 2 step along x, y and z.
  MARCHKIT_HOST_DEVICE float weight(int corner) const {
    return (corner & 1 ? fraction.x : 1 - fraction.x) * (corner & 2 ? fraction.y : 1 - fraction.y) *
           (corner & 4 ? fraction.z : 1 - fraction.z);
  }
};

struct grid_level {
  uint32_t cells;
  uint32_t first_entry;
  uint32_t hash_mask;  // 0 where every vertex has its own entry

  /// Points outside the unit cube are moved to its surface, and a NaN coordinate counts as 0.
  MARCHKIT_HOST_DEVICE grid_cell locate(vec3 position) const {
    grid_cell cell{};
    cell.x = split(position.x, cell.fraction.x);
    cell.y = split(position.y, cell.fraction.y);
    cell.z = split(position.z, cell.fraction.z);
    return cell;
  }

  MARCHKIT_HOST_DEVICE uint32_t entry(const grid_cell& cell, int corner) const {
    const uint32_t x = cell.x + (corner & 1), y = cell.y + (corner >> 1 & 1), z = cell.z + (corner >> 2);
    if (hash_mask == 0) return first_entry + x + (cells + 1) * (y + (cells + 1) * z);
    // x is not scrambled, so that neighbours along it tend to share a cache line.
    return first_entry + ((x ^ y * 2654435761U ^ z * 805459861U) & hash_mask);
  }

 private:
  MARCHKIT_HOST_DEVICE uint32_t split(float coordinate, float& fraction) const {
    const float clamped = coordinate > 0 ? (coordinate < 1 ? coordinate : 1) : 0;
    const auto below = static_cast<uint32_t>(clamped * static_cast<float>(cells));
    const uint32_t cell = below < cells ? below : cells - 1;
    fraction = clamped * static_cast<float>(cells) - static_cast<float>(cell);
    return cell;
  }
};

/// Where each level lives in the table, which has two floats per entry.
struct hash_grid {
  static constexpr int most_levels = 16;

  grid_level level[most_levels] = {};
  int levels = 0;
  uint32_t entries = 0;

  explicit hash_grid(const hash_grid_options& options) : levels(options.levels) {
    require(levels >= 1 && levels <= most_levels, "a hash grid has 1 to 16 levels");
    require(options.log2_entries >= 3 && options.log2_entries <= 24, "log2_entries must be from 3 to 24");
    require(options.coarsest >= 1 && options.coarsest <= options.finest && options.finest <= 1 << 20,
            "resolutions must satisfy 1 <= coarsest <= finest <= 2^20");
    const uint32_t most_entries = 1U << options.log2_entries;
    const double range = static_cast<double>(options.finest) / options.coarsest;
    for (int l = 0; l < levels; ++l) {
      const double depth = levels > 1 ? l / (levels - 1.0) : 0;
      const auto cells = static_cast<uint32_t>(std::lround(options.coarsest * std::pow(range, depth)));
      const uint64_t side = cells + 1, vertices = side * side * side;
      const bool hashed = vertices > most_entries;
      level[l] = {cells, entries, hashed ? most_entries - 1 : 0};
      // Levels start on even entries, so that two neighbours can be updated as one aligned vector.
      entries += hashed ? most_entries : static_cast<uint32_t>(vertices + vertices % 2);
    }
  }

  int features() const { return 2 * levels; }
  int64_t parameter_count() const { return 2 * int64_t{entries}; }
};

struct feature_pair {
  float first, second;
};

MARCHKIT_HOST_DEVICE inline feature_pair interpolate(const grid_level& level, const float* table,
                                                     vec3 position) {
  const grid_cell cell = level.locate(position);
  feature_pair sum{0, 0};
  MARCHKIT_UNROLL
  for (int corner = 0; corner < 8; ++corner) {
    const float* entry = table + 2 * int64_t{level.entry(cell, corner)};
#ifdef __CUDA_ARCH__
    const float2 both = __ldg(reinterpret_cast<const float2*>(entry));
    const feature_pair value{both.x, both.y};
#else
    const feature_pair value{entry[0], entry[1]};
#endif
    sum.first += cell.weight(corner) * value.first;
    sum.second += cell.weight(corner) * value.second;
  }
  return sum;
}

}  // namespace nerf
