#pragma once

// Sets or clears the cells of rays or of points, with a thread for each.
//
// Invariant: all threads of a launch move bits the same way, so their order cannot matter.

#include "../../../core/atomic.hpp"
#include "../../../ray/detail/cell_walk.hpp"
#include "grid_index.hpp"

namespace marchkit::detail {

/// Gathers the cells of one half of a brick, and changes them with one atomic operation.
class cell_assigner {
 public:
  cell_assigner(const mutable_grid_view& grid, bool value)
      : halves_(reinterpret_cast<uint32_t*>(grid.mutable_words().data())),
        bricks_(grid_storage(grid.shape()).bricks),
        value_(value) {}

  MARCHKIT_INLINE void add(const grid_cell& cell) {
    const ivec3 c = cell.index;
    const int bit = bit_in_word(c.x, c.y, c.z);
    const int64_t half = 2 * int64_t{bricks_.at(cell.level, c.x >> 2, c.y >> 2, c.z >> 2)} + bit / 32;
    if (half != half_) flush();
    half_ = half;
    bits_ |= 1u << (bit % 32);
  }
  MARCHKIT_INLINE void flush() {
    if (bits_ != 0) atomic_assign_bits(halves_ + half_, bits_, value_);
    bits_ = 0;
  }

 private:
  uint32_t* halves_;
  word_array bricks_;
  bool value_;
  int64_t half_ = 0;
  uint32_t bits_ = 0;
};

struct ray_carver {
  ray_batch rays;
  every_cell cells;
  cell_assigner target;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    if (!rays.enabled(ray)) return;
    cell_assigner own = target;
    for (cell_walk<every_cell> walk(rays[ray], cells); walk.advance();) own.add(walk.cell());
    own.flush();
  }
};

struct point_marker {
  view<const float, 3> points;
  grid_geometry geometry;
  cell_assigner target;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const vec3 p = points.load3(i);
    if (!geometry.covers(p)) return;
    cell_assigner own = target;
    own.add(geometry.locate(p));
    own.flush();
  }
};

}  // namespace marchkit::detail
