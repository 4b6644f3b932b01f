#pragma once

// Builds a grid's reaches from its bricks, in a pass along each axis.
//
// The method is a separable dilation at eight radii at once. Bit r of a byte says that an obstacle lies
// within the r-th radius, going one way along each of the axes so far. A pass makes two bytes of each: one
// that looks up its axis, and one that looks down.
//
// Invariant: no cube that a reach describes holds an occupied cell, or a cell that a finer level may hide.

#include "../../../ray/grid_storage.hpp"

namespace marchkit::detail {

/// In bricks.
MARCHKIT_INLINE constexpr int dilation_radius(int bit) { return (0xfb753210u >> (4 * bit)) & 15; }

/// The bits whose radius is at least `distance`.
MARCHKIT_INLINE constexpr uint32_t radii_from(int distance) {
  uint32_t bits = 0;
  for (int bit = 0; bit < 8; ++bit) bits |= dilation_radius(bit) >= distance ? 1u << bit : 0u;
  return bits;
}

/// A thread for each brick. Run it along z, then y, then x.
template <int Axis>
struct reach_pass {
  grid_storage storage;
  uint64_t* words;

  MARCHKIT_INLINE void operator()(int64_t index) const {
    const word_array& bricks = storage.bricks;
    const auto brick = static_cast<int>(index);
    const grid_cell at = bricks.position(brick);
    const int stride = Axis == 2 ? 1 : (Axis == 1 ? bricks.size.z : bricks.size.y * bricks.size.z);
    const int below = at.index[Axis], above = bricks.size[Axis] - 1 - below;
    uint32_t up = 0, down = 0;
    MARCHKIT_UNROLL
    for (int distance = 0; distance <= dilation_radius(7); ++distance) {
      const uint32_t radii = radii_from(distance) * 0x01010101u;
      if (distance <= above) up |= input(brick + distance * stride, at, distance) & radii;
      if (distance <= below) down |= input(brick - distance * stride, at, -distance) & radii;
    }
    if constexpr (Axis == 2) {
      write_as(after_z() + brick, static_cast<uint16_t>(up | down << 8));
    } else if constexpr (Axis == 1) {
      write_as(after_y() + brick, up | down << 16);
      // Leaves no byte of the grid unwritten.
      if (brick % 2 == 0 && brick + 1 == storage.staging_start - storage.reaches_start)
        write_as(after_y() + brick + 1, 0u);
    } else {
      words[storage.reaches_start + brick] = uint64_t{to_reaches(down)} << 32 | to_reaches(up);
    }
  }

 private:
  /// The first pass borrows the room of the last one's result.
  MARCHKIT_INLINE uint16_t* after_z() const {
    return reinterpret_cast<uint16_t*>(words + storage.reaches_start);
  }
  MARCHKIT_INLINE uint32_t* after_y() const {
    return reinterpret_cast<uint32_t*>(words + storage.staging_start);
  }

  /// Of the brick that is `distance` along the axis from `from`.
  MARCHKIT_INLINE uint32_t input(int brick, [[maybe_unused]] const grid_cell& from,
                                 [[maybe_unused]] int distance) const {
    if constexpr (Axis == 2) {
      const bool hidden = from.level > 0 && near_finer_level(0, from.index.x) &&
                          near_finer_level(1, from.index.y) && near_finer_level(2, from.index.z + distance);
      const bool occupied = words[storage.bricks.start + brick] != 0;
      return occupied || hidden ? 0xffu : 0u;
    } else if constexpr (Axis == 1) {
      return read_as(after_z() + brick);
    } else {
      return read_as(after_y() + brick);
    }
  }

  /// The finer level covers the middle half of the cells. One more on each side allows for rounding.
  MARCHKIT_INLINE bool near_finer_level(int axis, int brick) const {
    const int cells = storage.resolution[axis];
    return 4 * brick + 3 >= cells / 4 - 1 && 4 * brick <= 3 * cells / 4 + 1;
  }

  /// For four bytes.
  MARCHKIT_INLINE static uint32_t to_reaches(uint32_t obstacles) {
    uint32_t reaches = 0;
    MARCHKIT_UNROLL
    for (int shift = 0; shift < 32; shift += 8) {
      const int clear_radii = 8 - count_bits((obstacles >> shift) & 0xffu);
      if (clear_radii > 0)
        reaches |= static_cast<uint32_t>(4 * dilation_radius(clear_radii - 1) + 1) << shift;
    }
    return reaches;
  }
};

/// Stands in for all three passes. No reach at all is always true, and only makes the jumps short.
MARCHKIT_INLINE void clear_reaches(const grid_storage& storage, uint64_t* words, int brick) {
  words[storage.reaches_start + brick] = 0;
  if (brick % 2 == 0) words[storage.staging_start + brick / 2] = 0;
}

}  // namespace marchkit::detail
