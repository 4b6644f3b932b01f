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
