#pragma once

// The stated baseline of cell mode and of projection: Amanatides and Woo's walk, with a thread per ray.

#include "bench/baseline_marcher.hpp"

namespace bench {

struct textbook_axis {
  int cell, step, end;
  float t_next, t_delta;

  MARCHKIT_HOST_DEVICE textbook_axis(const mk::ray& ray, const mk::grid_geometry& grid, mk::ivec3 first,
                                     int a) {
    const float direction = ray.direction[a], size = grid.cell_size()[a];
    cell = first[a];
    step = direction > 0.0f ? 1 : -1;
    end = direction > 0.0f ? grid.shape().resolution[a] : -1;
    const float plane = grid.bounds().lo[a] + size * static_cast<float>(cell + (direction > 0.0f ? 1 : 0));
    t_next = direction != 0.0f ? (plane - ray.origin[a]) / direction : mk::infinity;
    t_delta = size / fabsf(direction);
  }
  /// False once it leaves the grid.
  MARCHKIT_HOST_DEVICE bool advance() {
    cell += step;
    t_next += t_delta;
    return cell != end;
  }
};

/// Calls visit(cell, t_start, t_end) for each cell that the ray crosses, in a grid of one level.
template <class Visit>
MARCHKIT_INLINE void walk_cells(const mk::ray& ray, const mk::grid_geometry& geometry, const Visit& visit) {
  const mk::hit inside = intersect(ray, geometry.bounds());
  float t = fmaxf(inside.t_enter, ray.t_min);
  const mk::ivec3 first = geometry.cell_in_first_level(ray.at(t));
  textbook_axis x(ray, geometry, first, 0), y(ray, geometry, first, 1), z(ray, geometry, first, 2);
  for (bool more = static_cast<bool>(inside); more && t < ray.t_max;) {
    const float t_end = fminf(fminf(x.t_next, y.t_next), z.t_next);
    mk::grid_cell cell;
    cell.index = {x.cell, y.cell, z.cell};
    if (t_end > t) visit(geometry.linear_index(cell), t, fminf(t_end, ray.t_max));
    more = t_end == x.t_next ? x.advance() : (t_end == y.t_next ? y.advance() : z.advance());
    t = t_end;
  }
}

/// Over one bool per cell. It counts, or writes once the offsets are known.
struct textbook_walk {
  mk::ray_batch rays;
  mk::grid_geometry geometry;
  const uint8_t* cells;
  mk::packed_samples out;
  bool writing;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    int index = writing ? out.offsets[i] : 0;
    walk_cells(rays[i], geometry, [&](int cell, float t_start, float t_end) {
      if (cells[cell] == 0) return;
      if (writing) {
        out.t_starts[index] = t_start;
        out.t_ends[index] = t_end;
        out.ray_indices[index] = static_cast<int32_t>(i);
      }
      ++index;
    });
    if (!writing) out.offsets[i] = index;
  }
};

}  // namespace bench
