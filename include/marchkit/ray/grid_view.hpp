#pragma once

#include "grid_storage.hpp"

namespace marchkit {

namespace detail {
struct grid_access;
}

/// The 64-bit words that a grid of this shape needs; 0 for a shape that is not valid.
MARCHKIT_INLINE int64_t grid_words(const grid_shape& shape) {
  return validate(shape).ok() ? detail::grid_storage(shape).words : 0;
}

/// Reads a bit-packed occupancy grid in somebody else's memory, once a call of batch/grid.hpp has written it.
/// Its queries run where that memory is.
class grid_view {
 public:
  grid_view() = default;
  MARCHKIT_INLINE grid_view(const grid_shape& shape, span<const uint64_t> words)
      : geometry_(shape),
        storage_(validate(shape).ok() ? detail::grid_storage(shape) : detail::grid_storage()),
        words_(words) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(grid_view)

  MARCHKIT_INLINE const grid_shape& shape() const { return geometry_.shape(); }
  MARCHKIT_INLINE const grid_geometry& geometry() const { return geometry_; }
  MARCHKIT_INLINE span<const uint64_t> words() const { return words_; }
  MARCHKIT_INLINE box bounds() const { return geometry_.bounds(); }

  MARCHKIT_INLINE bool occupied(const grid_cell& cell) const { return (shifted_brick(cell) & 1u) != 0; }

  /// Whether the cell that holds p is occupied. Outside the last level, nothing is.
  MARCHKIT_INLINE bool occupied(vec3 p) const {
    // Always loaded, so that the loads of an unrolled loop overlap.
    const bool in_cell = occupied(geometry_.locate(p));
    return geometry_.covers(p) && in_cell;
  }

  /// False only if no point of a ray from a to b is occupied.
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
    const ivec3 c = cell.index;
    const uint64_t brick = words_[storage_.bricks.at(cell.level, c.x >> 2, c.y >> 2, c.z >> 2)];
    return static_cast<uint32_t>(brick >> detail::bit_in_word(c.x, c.y, c.z));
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

  /// -1 for an occupied cell. Otherwise 2^n - 1, where the aligned block of 2^n cells a side about it is
  /// empty.
  MARCHKIT_INLINE static int empty_block_mask(const grid_view& grid, const grid_cell& cell) {
    const ivec3 c = cell.index;
    const uint64_t brick = grid.words_[grid.storage_.bricks.at(cell.level, c.x >> 2, c.y >> 2, c.z >> 2)];
    if (brick != 0) {
      if (((brick >> bit_in_word(c.x, c.y, c.z)) & 1u) != 0) return -1;
      return octant_is_empty(brick, c) ? 1 : 0;
    }
    // A window of scale 2 at an even position is a brick of bricks.
    const uint64_t bricks =
        grid.words_[grid.storage_.windows(2).at(cell.level, (c.x >> 4) * 2, (c.y >> 4) * 2, (c.z >> 4) * 2)];
    if (bricks == 0) return 15;
    return octant_is_empty(bricks, {c.x >> 2, c.y >> 2, c.z >> 2}) ? 7 : 3;
  }

  /// As may_be_occupied(), but it looks at the cells themselves once they are at most two a side.
  MARCHKIT_INLINE static bool may_be_occupied_closely(const grid_view& grid, vec3 a, vec3 b) {
    return grid.geometry_.any_cells_between(a, b, [&grid](int level, ivec3 lo, ivec3 hi) {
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

 private:
  MARCHKIT_INLINE static bool octant_is_empty(uint64_t word, ivec3 bit) {
    return ((word >> bit_in_word(bit.x & 2, bit.y & 2, bit.z & 2)) & 0x330033u) == 0;
  }
};

/// A grid_view that the building functions may write through.
class mutable_grid_view : public grid_view {
 public:
  mutable_grid_view() = default;
  MARCHKIT_INLINE mutable_grid_view(const grid_shape& shape, span<uint64_t> words)
      : grid_view(shape, words) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(mutable_grid_view)

  MARCHKIT_INLINE span<uint64_t> mutable_words() const {
    return {const_cast<uint64_t*>(words().data()), words().size()};
  }
};

}  // namespace marchkit
