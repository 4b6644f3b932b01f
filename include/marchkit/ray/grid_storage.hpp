#pragma once

// How a grid's 64-bit words are laid out. This is private and may change: the interchange layout is what
// to store.
//
//   header    the world box around the occupied cells, with a word for each axis. Then the same in cells of
//             the last level, from the first to beyond the last.
//   bricks    4x4x4 cells a word, with cell (x, y, z) in bit 16x + 4y + z
//   windows   for each scale s from 1 to 4, words of 4x4x4 blocks of 2^s cells a side. A bit says that its
//             block has an occupied cell. Windows start at every second block, so they overlap, and any
//             range of up to three blocks a side lies in one word.
//   reaches   a directed distance map, with a word for each brick and in it a byte for each octant of
//             directions. The byte is 0 if the brick has an occupied cell or meets a finer level. Otherwise
//             the brick is the corner of an empty cube that extends that way, and the byte is one more than
//             the cells by which it does.
//   staging   half a word for each brick, which only building the reaches uses

#include "../core/bits.hpp"
#include "../core/detail/word_parts.hpp"
#include "grid_geometry.hpp"

namespace marchkit::detail {

inline constexpr int grid_header_words = 6, cell_range_start = 3;
inline constexpr int window_scales = 4;

/// One array of words, [level][x][y][z], in which a word advances by 2^shift cells.
struct word_array {
  int start = 0;
  ivec3 size;

  MARCHKIT_INLINE static word_array over(ivec3 resolution, int shift, int start) {
    return {start,
            {((resolution.x - 1) >> shift) + 1, ((resolution.y - 1) >> shift) + 1,
             ((resolution.z - 1) >> shift) + 1}};
  }
  MARCHKIT_INLINE int words(int levels) const { return levels * size.x * size.y * size.z; }
  MARCHKIT_INLINE int at(int level, int x, int y, int z) const {
    return start + ((level * size.x + x) * size.y + y) * size.z + z;
  }
  /// The level and position of the array's i-th word.
  MARCHKIT_INLINE grid_cell position(int i) const {
    const int row = i / size.z, plane = row / size.y;
    return {plane / size.x, {plane % size.x, row % size.y, i % size.z}};
  }
};

/// Needs a valid shape, which keeps every index within an int.
struct grid_storage {
  ivec3 resolution;
  word_array bricks;
  int window_starts[window_scales] = {};
  int reaches_start = 0, staging_start = 0, words = 0;
  /// The bits of a level, and what the next brick adds beyond its four cells' own.
  uint32_t level_bits = 0, extra_bits_x = 0, extra_bits_y = 0;

  grid_storage() = default;
  MARCHKIT_INLINE explicit grid_storage(const grid_shape& shape)
      : resolution(shape.resolution), bricks(word_array::over(shape.resolution, 2, grid_header_words)) {
    words = bricks.start + bricks.words(shape.levels);
    for (int scale = 1; scale <= window_scales; ++scale) {
      window_starts[scale - 1] = words;
      words += word_array::over(resolution, scale + 1, 0).words(shape.levels);
    }
    const auto row_bits = 64u * static_cast<uint32_t>(bricks.size.z),
               plane_bits = row_bits * static_cast<uint32_t>(bricks.size.y);
    level_bits = plane_bits * static_cast<uint32_t>(bricks.size.x);
    extra_bits_x = plane_bits - 64u;
    extra_bits_y = row_bits - 16u;
    reaches_start = words;
    staging_start = reaches_start + bricks.words(shape.levels);
    words = staging_start + divide_up(bricks.words(shape.levels), 2);
  }

  /// The place of a cell's bit among all the bricks' bits, which fits since a valid shape's padding is small
  /// or its cells are few. It multiplies where it could mask, since a GPU has more units for that.
  MARCHKIT_INLINE uint32_t bit_of(const grid_cell& cell) const {
    const auto x = static_cast<uint32_t>(cell.index.x), y = static_cast<uint32_t>(cell.index.y),
               z = static_cast<uint32_t>(cell.index.z);
    return static_cast<uint32_t>(cell.level) * level_bits + (x >> 2) * extra_bits_x +
           (y >> 2) * extra_bits_y + (z >> 2) * 60u + 16u * x + 4u * y + z;
  }

  MARCHKIT_INLINE word_array windows(int scale) const {
    // Selected rather than indexed, which would move a kernel's arguments to local memory.
    const int fine = scale == 1 ? window_starts[0] : window_starts[1];
    const int coarse = scale == 3 ? window_starts[2] : window_starts[3];
    return word_array::over(resolution, scale + 1, scale <= 2 ? fine : coarse);
  }
};

MARCHKIT_INLINE constexpr int bit_in_word(int x, int y, int z) {
  return ((x & 3) << 4) | ((y & 3) << 2) | (z & 3);
}

/// Which byte of a word of reaches serves a direction.
MARCHKIT_INLINE int octant_of(vec3 direction) {
  return (direction.x < 0.0f ? 4 : 0) + (direction.y < 0.0f ? 2 : 0) + (direction.z < 0.0f ? 1 : 0);
}

/// What a ray sees from a cell.
struct cell_outlook {
  bool occupied = false;
  int reach = 0;         ///< As in the reaches.
  bool is_wide = false;  ///< Whether the aligned 2x2x2 cells about it are empty, as they are with any reach.

  /// The first cell past what is known to be like this one, on an axis whose cells ascend along the ray.
  MARCHKIT_INLINE int first_beyond(int cell) const {
    return (cell | (reach > 0 ? 3 : (is_wide ? 1 : 0))) + greater(reach, 1);
  }
};

/// The bits from (0, 0, 0) through `last`, whose coordinates are in [0, 3].
MARCHKIT_INLINE uint64_t corner_of_word(ivec3 last) {
  const uint32_t plane = (bits_through(last.z) * 0x1111u) & bits_through(4 * last.y + 3);
  const uint32_t two_planes = plane * 0x10001u;
  return ((static_cast<uint64_t>(two_planes) << 32) | two_planes) & (~uint64_t{0} >> (48 - 16 * last.x));
}

/// False only if no cell from lo through hi is occupied.
MARCHKIT_INLINE bool any_block_occupied(const grid_storage& storage, const uint64_t* words, int level,
                                        ivec3 lo, ivec3 hi) {
  const int extent = greater(greater(hi.x - lo.x, hi.y - lo.y), greater(hi.z - lo.z, 4));
  const int scale = highest_bit(static_cast<uint32_t>(extent - 1));
  if (scale > window_scales) return true;
  const ivec3 first{lo.x >> scale, lo.y >> scale, lo.z >> scale};
  const uint64_t window = words[storage.windows(scale).at(level, first.x >> 1, first.y >> 1, first.z >> 1)];
  const ivec3 last{(hi.x >> scale) - first.x, (hi.y >> scale) - first.y, (hi.z >> scale) - first.z};
  return ((window >> bit_in_word(first.x & 1, first.y & 1, first.z & 1)) & corner_of_word(last)) != 0;
}

}  // namespace marchkit::detail
