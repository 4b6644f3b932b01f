#pragma once

/// @file
/// Views of marchkit's own occupancy grid, which has a bit for each cell and an index for skipping empty
/// space.

#include "grid_storage.hpp"

namespace marchkit {

/// How many 64-bit words a grid of this shape needs, or 0 for a shape that is not valid.
MARCHKIT_INLINE int64_t grid_words(const grid_shape& shape) {
  return validate(shape).ok() ? detail::grid_storage(shape).words : 0;
}

/// Reads a bit-packed occupancy grid in somebody else's memory, once a call of batch/grid.hpp has written it.
/// Kernels take it by value. Its queries read the words, so they must run where that memory is.
class grid_view {
 public:
  /// Has no cells, so calls refuse it.
  grid_view() = default;
  /// Views `words`, of which the shape needs `grid_words(shape)`.
  MARCHKIT_INLINE grid_view(const grid_shape& shape, span<const uint64_t> words)
      : geometry_(shape),
        storage_(validate(shape).ok() ? detail::grid_storage(shape) : detail::grid_storage()),
        words_(words) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(grid_view)

  /// Where the cells lie.
  MARCHKIT_INLINE const grid_shape& shape() const { return geometry_.shape(); }
  /// Converts between points and this grid's cells.
  MARCHKIT_INLINE const grid_geometry& geometry() const { return geometry_; }
  /// The grid's memory. Its layout is private and may change, so do not store it.
  MARCHKIT_INLINE span<const uint64_t> words() const { return words_; }
  /// What the last level covers, which is all of space for a contracted grid.
  MARCHKIT_INLINE box bounds() const { return geometry_.bounds(); }

  /// Whether a cell is occupied. The cell must be in the grid.
  MARCHKIT_INLINE bool occupied(const grid_cell& cell) const { return (shifted_brick(cell) & 1u) != 0; }

  /// Whether the cell that holds `p` is occupied. Outside the last level, nothing is.
  MARCHKIT_INLINE bool occupied(vec3 p) const {
    // Always loaded, so that the loads of an unrolled loop overlap.
    const bool in_cell = occupied(geometry_.locate(p));
    return geometry_.covers(p) && in_cell;
  }

  /// A quick test against a coarse grid, which is false only if no point of a ray from `a` to `b` is
  /// occupied.
  MARCHKIT_INLINE bool may_be_occupied(vec3 a, vec3 b) const {
    return geometry_.any_cells_between(a, b, [this](int level, ivec3 lo, ivec3 hi) {
      return detail::any_block_occupied(storage_, words_.data(), level, lo, hi);
    });
  }

  /// A box that holds every occupied point.
  MARCHKIT_INLINE box occupied_bounds() const {
    const auto low = [this](int i) { return detail::bit_cast<float>(static_cast<uint32_t>(words_[i])); };
    const auto high = [this](int i) {
      return detail::bit_cast<float>(static_cast<uint32_t>(words_[i] >> 32));
    };
    return {{low(0), low(1), low(2)}, {high(0), high(1), high(2)}};
  }

 private:
  friend struct detail::grid_access;

  /// The cell is the lowest bit.
  MARCHKIT_INLINE uint32_t shifted_brick(const grid_cell& cell) const {
    const uint32_t bit = storage_.bit_of(cell);
    return detail::rotate_down(half_brick_with(bit), bit);
  }
  MARCHKIT_INLINE uint32_t half_brick_with(uint32_t bit) const {
    return detail::read_as(reinterpret_cast<const uint32_t*>(words_.data() + detail::grid_header_words) +
                           (bit >> 5));
  }

  grid_geometry geometry_;
  detail::grid_storage storage_;
  span<const uint64_t> words_;
};

struct detail::grid_access {
  /// The cell in the lowest bit, and anything above it.
  MARCHKIT_INLINE static uint32_t cell_bit(const grid_view& grid, const grid_cell& cell) {
    return grid.shifted_brick(cell);
  }

  MARCHKIT_INLINE static cell_outlook outlook(const grid_view& grid, const grid_cell& cell, int octant) {
    const auto* const reaches =
        reinterpret_cast<const uint8_t*>(grid.words_.data() + grid.storage_.reaches_start);
    const uint32_t bit = grid.storage_.bit_of(cell), half = grid.half_brick_with(bit);
    const int reach = reaches[((bit >> 3) & ~7u) | static_cast<uint32_t>(octant)];
    // An occupied cell has no reach. Saying so makes the two loads overlap.
    return {static_cast<int>(rotate_down(half, bit) & 1u) > reach, reach,
            ((half >> (bit & 10u)) & 0x330033u) == 0};
  }

  struct cell_range {
    int first, beyond;
  };
  /// The cells of the last level that hold all that is occupied, along one axis.
  MARCHKIT_INLINE static cell_range occupied_cells(const grid_view& grid, int axis) {
    const uint64_t word = grid.words_[cell_range_start + axis];
    return {static_cast<int>(static_cast<uint32_t>(word)), static_cast<int>(word >> 32)};
  }

  /// A plain grid, in a form from which the compiler can tell that it is.
  MARCHKIT_INLINE static grid_view as_plain(grid_view grid) {
    grid.geometry_.shape_.levels = 1;
    grid.geometry_.shape_.contraction = contraction_kind::box;
    return grid;
  }

  /// Of the first level.
  MARCHKIT_INLINE static vec3 cells_per_unit(const grid_geometry& geometry) {
    return geometry.cells_per_unit_;
  }
  /// Where a point is in a grid that is not contracted: its cell, and its coordinates in that level's cells.
  struct place {
    grid_cell cell;
    vec3 in_cells;
  };
  MARCHKIT_INLINE static place place_of(const grid_geometry& geometry, vec3 p) {
    place found{{}, geometry.in_cells(p)};
    if (geometry.shape().levels > 1) {
      found.cell.level = geometry.level_at(max_norm(geometry.centered(p)));
      found.in_cells = geometry.in_cells_of_level(p, found.cell.level);
    }
    found.cell.index = geometry.floor_to_cell(found.in_cells);
    return found;
  }

  /// As may_be_occupied(), for a contracted grid. It looks at the cells themselves once they are at most two
  /// a side.
  MARCHKIT_INLINE static bool may_be_occupied_closely(const grid_view& grid, vec3 a, vec3 b) {
    return grid.geometry_.any_contracted_cells_between(a, b, [&grid](int level, ivec3 lo, ivec3 hi) {
      if (greater(greater(hi.x - lo.x, hi.y - lo.y), hi.z - lo.z) > 1)
        return any_block_occupied(grid.storage_, grid.words_.data(), level, lo, hi);
      bool found = false;
      MARCHKIT_NO_UNROLL
      for (int corner = 0; corner < 8; ++corner) {
        const ivec3 c{(corner & 4) != 0 ? hi.x : lo.x, (corner & 2) != 0 ? hi.y : lo.y,
                      (corner & 1) != 0 ? hi.z : lo.z};
        found = found || grid.occupied(grid_cell{level, c});
      }
      return found;
    });
  }
};

/// A `grid_view` that the calls which build or change a grid may write through.
class mutable_grid_view : public grid_view {
 public:
  /// Has no cells, so calls refuse it.
  mutable_grid_view() = default;
  /// Views `words`, of which the shape needs `grid_words(shape)`. They need no contents before the grid is
  /// first built.
  MARCHKIT_INLINE mutable_grid_view(const grid_shape& shape, span<uint64_t> words)
      : grid_view(shape, words) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(mutable_grid_view)

  /// The same memory as `words()`, but writable.
  MARCHKIT_INLINE span<uint64_t> mutable_words() const {
    return {const_cast<uint64_t*>(words().data()), words().size()};
  }
};

}  // namespace marchkit
