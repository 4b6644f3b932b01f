#pragma once

// Grids and rays on the host for the marching tests.

#include <vector>

#include "tests/oracle/march.hpp"
#include "tests/support/dice.hpp"

namespace testing::marching {

namespace mk = marchkit;
using mk::vec3;

inline const float not_a_number = std::nanf("");
inline const mk::box unit_box{vec3(-1.0f), vec3(1.0f)};
inline const mk::box uneven_box{{-1.1f, -0.7f, -0.9f}, {0.8f, 1.3f, 0.6f}};
/// Through unit_box over [1, 3].
inline const mk::ray along_x{{-2.0f, 0.25f, 0.25f}, {1.0f, 0.0f, 0.0f}};

inline oracle::grid full_grid(const mk::grid_shape& shape = {unit_box, {4, 4, 4}}) {
  return {shape, std::vector<uint8_t>(shape.cells(), 1)};
}

/// Each block of `clump` cells a side is used with probability `fill`, and then half of its cells are.
inline oracle::grid random_grid(dice& draw, const mk::grid_shape& shape, float fill = 0.4f, int clump = 3) {
  oracle::grid result{shape, {}};
  const auto seed = static_cast<uint64_t>(draw.below(1 << 30));
  const mk::ivec3 n = shape.resolution;
  for (int i = 0; i < shape.cells(); ++i) {
    const int z = i % n.z, y = i / n.z % n.y, x_and_level = i / n.z / n.y;
    const float block = mk::random_uniform(seed, x_and_level / clump, y / clump * 4096 + z / clump);
    result.cells.push_back(block < fill && draw.chance(0.5f) ? 1 : 0);
  }
  return result;
}

/// A few lone cells and small clumps, with wide gaps between them.
inline oracle::grid sparse_grid(dice& draw, const mk::grid_shape& shape, int clumps) {
  oracle::grid result{shape, std::vector<uint8_t>(shape.cells(), 0)};
  const mk::grid_geometry geometry(shape);
  const mk::ivec3 n = shape.resolution;
  for (int clump = 0; clump < clumps; ++clump) {
    const mk::grid_cell corner = geometry.cell_at(draw.below(static_cast<int>(shape.cells())));
    const int side = draw.one_of({1, 1, 3, 6});
    for (int i = 0; i < side * side * side; ++i) {
      const mk::ivec3 c{corner.index.x + i % side, corner.index.y + i / side % side,
                        corner.index.z + i / side / side};
      if (c.x < n.x && c.y < n.y && c.z < n.z) result.cells[geometry.linear_index({corner.level, c})] = 1;
    }
  }
  return result;
}

/// From within `reach` of the origin towards the unit box, at speeds around 1.
inline std::vector<mk::ray> random_rays(dice& draw, int count, float reach = 3.0f,
                                        float t_max = mk::infinity) {
  std::vector<mk::ray> rays;
  for (int i = 0; i < count; ++i) {
    const vec3 origin = draw.point(reach), direction = normalize(draw.point(1.2f) - origin);
    rays.push_back({origin, direction * draw.uniform(0.7f, 1.4f), 0.0f, t_max});
  }
  return rays;
}

inline mk::march_options stepping(float step, float cone_angle = 0.0f, float max_step = mk::infinity) {
  return {step, cone_angle, max_step};
}

}  // namespace testing::marching
