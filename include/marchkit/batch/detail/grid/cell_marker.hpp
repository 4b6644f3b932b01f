#pragma once

// Decides which cells no camera sees, by frustum culling.

#include "camera_sight.hpp"

namespace marchkit::detail {

/// A lane for each cell. It runs in groups only to be allowed more registers.
struct cell_marker : without_shared_memory {
  static constexpr int resident_warps = 16;

  grid_geometry geometry;
  span<const camera> cameras;
  const camera_sight* sights;
  float near_plane;
  bool any_part;
  uint8_t* invisible;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int64_t i = task * Group::size + group.rank();
    if (i >= geometry.shape().cells()) return;
    const grid_cell cell = geometry.cell_at(static_cast<int>(i));
    const bool shown = any_part ? some_part_shows(cell) : point_shows(cell);
    invisible[i] = shown ? 0 : 1;
  }

 private:
  /// How far away the camera sees the point; infinite if it does not.
  MARCHKIT_INLINE static float seen_at(const camera& eye, const maybe_point& at) {
    const projection p = eye.project(at.point);
    const bool in_image = at.valid && p.valid && p.x >= 0.0f && p.x < static_cast<float>(eye.width) &&
                          p.y >= 0.0f && p.y < static_cast<float>(eye.height);
    if (!in_image) return infinity;
    return eye.lens.model == lens_model::fisheye
               ? length(eye.to_world.from_world(at.point - eye.to_world.position))
               : p.depth;
  }

  MARCHKIT_INLINE bool point_shows(const grid_cell& cell) const {
    const vec3 last = to_vec3(geometry.shape().resolution) - vec3(1.0f);
    const maybe_point at =
        geometry.point_in(cell, divide_exact(to_vec3(cell.index), upper(last, vec3(1.0f))));
    float nearest = infinity;
    for (const camera& eye : cameras) nearest = fminf(nearest, seen_at(eye, at));
    return nearest < infinity && nearest >= near_plane;
  }

  MARCHKIT_INLINE bool some_part_shows(const grid_cell& cell) const {
    const cell_region region = cell_region::of(geometry.shape(), cell, vec3(0.0f), vec3(1.0f));
    bool seen = false;
    for (int64_t c = 0; c < cameras.size(); ++c) {
      if (!sights[c].may_see(region)) continue;
      if (near_plane == 0.0f) return true;
      if (may_be_near(sights[c], region) && seen_near(cameras[c], sights[c], cell)) return false;
      seen = true;
    }
    return seen;
  }

  /// Depth is also a lower bound on a fisheye's distance.
  MARCHKIT_INLINE bool may_be_near(const camera_sight& sight, const cell_region& region) const {
    return -region.extent(-sight.forward, sight.apex) < near_plane &&
           region.extent(sight.forward, sight.apex) > -near_plane;
  }

  /// Hiding a cell takes proof, so this looks for a point that is seen too near: through an octree of the
  /// cell, and on the way to the image's centre, in case all that is so near lies between those points.
  MARCHKIT_INLINE bool seen_near(const camera& eye, const camera_sight& sight, const grid_cell& cell) const {
    constexpr int deepest = 4;
    const ray axis =
        eye.ray_through(0.5f * static_cast<float>(eye.width), 0.5f * static_cast<float>(eye.height));
    const vec3 close = axis.at(0.5f * near_plane);
    if (holds(cell, close) && seen_at(eye, {close, true}) < near_plane) return true;
    // A node is a leading 1 and three bits for each octant on the way down.
    for (uint32_t node = 1;;) {
      const int depth = highest_bit(node) / 3;
      vec3 corner;
      for (int up = 0; up < depth; ++up) {
        const auto octant = static_cast<int>(node >> (3 * up));
        corner = (corner + to_vec3({(octant >> 2) & 1, (octant >> 1) & 1, octant & 1})) * 0.5f;
      }
      const vec3 size(power_of_two(-depth));
      const cell_region part = cell_region::of(geometry.shape(), cell, corner, corner + size);
      const bool open = sight.may_see(part) && may_be_near(sight, part);
      if (open && seen_at(eye, geometry.point_in(cell, corner + size * 0.5f)) < near_plane) return true;
      if (open && depth < deepest) {
        node *= 8;
        continue;
      }
      while (node % 8 == 7) node /= 8;
      if (node == 1) return false;
      ++node;
    }
  }

  MARCHKIT_INLINE bool holds(const grid_cell& cell, vec3 p) const {
    if (geometry.contracted()) return geometry.locate(p).index == cell.index;
    return geometry.shape().level_bounds(cell.level).contains(p) &&
           geometry.cell_in_level(p, cell.level) == cell.index;
  }
};

}  // namespace marchkit::detail
