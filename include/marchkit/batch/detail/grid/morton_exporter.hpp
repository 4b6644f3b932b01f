#pragma once

// Writes a grid as a Morton bitfield, with a thread for each 64 bits of the output.
//
// An aligned cube of 4x4x4 cells is 64 bits in a row in Morton order, so those bits are one brick with the
// six bits of each cell's number permuted. Delta swaps permute all 64 cells at once.
//
// Invariant: each byte of the output is written once, and no byte after the last level is.

#include "../../../ray/foreign_grids.hpp"
#include "grid_arguments.hpp"

namespace marchkit::detail {

/// Exchanges the bits of `word` that `lower` marks with those `distance` places above them.
MARCHKIT_INLINE uint64_t delta_swap(uint64_t word, uint64_t lower, int distance) {
  const uint64_t differing = (word ^ (word >> distance)) & lower;
  return word ^ differing ^ (differing << distance);
}

/// A brick numbers its cells by the bits x1 x0 y1 y0 z1 z0. Each line exchanges two of them.
MARCHKIT_INLINE uint64_t in_morton_order(uint64_t brick) {
  brick = delta_swap(brick, 0x00000000ccccccccu, 30);  // z1 x0 y1 y0 x1 z0
  brick = delta_swap(brick, 0x0000ff000000ff00u, 8);   // z1 y1 x0 y0 x1 z0
  brick = delta_swap(brick, 0x00cc00cc00cc00ccu, 6);   // z1 y1 x1 y0 x0 z0
  brick = delta_swap(brick, 0x0a0a0a0a0a0a0a0au, 3);   // z1 y1 x1 z0 x0 y0
  return delta_swap(brick, 0x2222222222222222u, 1);    // z1 y1 x1 z0 y0 x0
}

/// Moves bit 3i to position i, for i below 8: a Morton grid has at most 256 bricks on an axis.
MARCHKIT_INLINE int morton_coordinate(int number) {
  int packed = number & 0x249249;
  packed = (packed | packed >> 2) & 0x0c30c3;
  packed = (packed | packed >> 4) & 0x00f00f;
  return (packed | packed >> 8) & 0xff;
}

struct morton_exporter {
  word_array bricks;
  int levels;
  int level_shift;  ///< A level has 2^level_shift cells.
  const uint64_t* words;
  span<uint8_t> bits;  ///< Exactly the bytes to write.

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const uint64_t word =
        level_shift >= 6 ? whole_brick(static_cast<int>(i)) : tiny_levels(static_cast<int>(i));
    uint8_t* const to = bits.data() + 8 * i;
    const auto count = static_cast<int>(lesser<int64_t>(bits.size() - 8 * i, 8));
    if (count == 8 && reinterpret_cast<size_t>(to) % 8 == 0) {
      // A GPU's memcpy() goes byte by byte, and a CPU's compiler needs it for aliasing.
#if defined(__CUDA_ARCH__)
      *reinterpret_cast<uint64_t*>(to) = word;
#else
      memcpy(to, &word, sizeof(word));
#endif
    } else {
      for (int byte = 0; byte < count; ++byte) to[byte] = static_cast<uint8_t>(word >> (8 * byte));
    }
  }

 private:
  MARCHKIT_INLINE uint64_t whole_brick(int i) const {
    const int level = i >> (level_shift - 6), number = i - (level << (level_shift - 6));
    return in_morton_order(words[bricks.at(level, morton_coordinate(number), morton_coordinate(number >> 1),
                                           morton_coordinate(number >> 2))]);
  }

  /// At a resolution of 1 or 2 a level is the corner of one brick, and several levels share 64 bits.
  MARCHKIT_INLINE uint64_t tiny_levels(int i) const {
    const int first = i * (64 >> level_shift), end = lesser(first + (64 >> level_shift), levels);
    uint64_t word = 0;
    MARCHKIT_NO_UNROLL
    for (int level = first; level < end; ++level)
      word |= in_morton_order(words[bricks.start + level]) << ((level - first) << level_shift);
    return word;
  }
};

template <class Executor>
status export_morton(const Executor& executor, const grid_view& grid, span<uint8_t> bits) {
  MARCHKIT_TRY(check_grid(executor, grid));
  const grid_shape& shape = grid.shape();
  const int64_t bytes = divide_up<int64_t>(shape.cells(), 8);
  const auto from = reinterpret_cast<size_t>(grid.words().data()), to = reinterpret_cast<size_t>(bits.data());
  const size_t grid_bytes = static_cast<size_t>(grid_words(shape)) * sizeof(uint64_t);
  arguments check(executor);
  check.also(validate_morton(shape.resolution)).at_least("bits", bits, bytes);
  check.require(to >= from + grid_bytes || from >= to + static_cast<size_t>(bytes), "bits",
                "overlaps the grid");
  MARCHKIT_TRY(check.result());
  const int level_shift = 3 * highest_bit(static_cast<uint32_t>(shape.resolution.x));
  return executor.for_each(
      divide_up<int64_t>(bytes, 8),
      morton_exporter{
          grid_storage(shape).bricks, shape.levels, level_shift, grid.words().data(), {bits.data(), bytes}});
}

}  // namespace marchkit::detail
