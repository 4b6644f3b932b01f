#pragma once

// Sets a grid's cells from a test of each, and the tests that the library uses.

#include "grid_index.hpp"

namespace marchkit::detail {

/// Bools whose rows of four along z are aligned words, so that one load reads a brick's row.
struct aligned_bools {
  const uint8_t* cells;

  static bool suit(view<const uint8_t> cells, const grid_shape& shape) {
    return cells.tight() && shape.resolution.z % 4 == 0 && reinterpret_cast<uintptr_t>(cells.base()) % 4 == 0;
  }

  /// A bit for each of the four cells from i on.
  MARCHKIT_INLINE uint32_t row(int i) const {
    const uint32_t bytes = read_as(reinterpret_cast<const uint32_t*>(cells + i));
    const uint32_t nonzero = ((((bytes & 0x7f7f7f7fu) + 0x7f7f7f7fu) | bytes) >> 7) & 0x01010101u;
    return (nonzero * 0x01020408u) >> 24;
  }
};

/// A lane for each 4x4 plane of a brick. Calls test(grid_cell, linear index), unless it is aligned_bools.
template <class Test>
struct brick_packer {
  grid_geometry geometry;
  word_array bricks;
  uint64_t* words;
  Test test;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const ivec3 size = geometry.shape().resolution;
    const int brick = static_cast<int>(i / 4), plane = static_cast<int>(i % 4);
    const grid_cell at = bricks.position(brick);
    const ivec3 corner{4 * at.index.x + plane, 4 * at.index.y, 4 * at.index.z};
    uint32_t found = 0;
    constexpr bool by_rows = is_same<Test, aligned_bools>;
    MARCHKIT_UNROLL
    for (int bit = 0; bit < 16; bit += by_rows ? 4 : 1) {
      const grid_cell cell{at.level, {corner.x, corner.y + bit / 4, corner.z + bit % 4}};
      const bool inside = cell.index.x < size.x && cell.index.y < size.y && cell.index.z < size.z;
      if constexpr (by_rows) {
        found |= inside ? test.row(geometry.linear_index(cell)) << bit : 0u;
      } else {
        found |= inside && test(cell, geometry.linear_index(cell)) ? 1u << bit : 0u;
      }
    }
    write_as(reinterpret_cast<uint16_t*>(words + bricks.start + brick) + plane, static_cast<uint16_t>(found));
  }
};

/// Sets every cell to test(grid_cell, linear index). The grid has been checked.
template <class Executor, class Test>
status pack_grid(const Executor& executor, const Test& test, const mutable_grid_view& grid,
                 bool with_reaches = true) {
  const word_array bricks = grid_storage(grid.shape()).bricks;
  MARCHKIT_TRY(
      executor.for_each(4 * int64_t{bricks.words(grid.shape().levels)},
                        brick_packer<Test>{grid.geometry(), bricks, grid.mutable_words().data(), test}));
  return rebuild_index(executor, grid, with_reaches);
}

struct constant_cells {
  bool value;
  MARCHKIT_INLINE bool operator()(const grid_cell& /*cell*/, int /*i*/) const { return value; }
};

template <class T>
struct cells_above {
  view<const T> values;
  computed<T> threshold;
  MARCHKIT_INLINE bool operator()(const grid_cell& /*cell*/, int i) const {
    return values.load(i) > threshold;
  }
};

template <class Predicate>
struct cells_where {
  grid_geometry geometry;
  Predicate predicate;

  MARCHKIT_INLINE bool operator()(const grid_cell& cell, int /*i*/) const {
    if constexpr (accepts<const Predicate&, grid_cell>) {
      return predicate(cell);
    } else {
      const maybe_point center = geometry.point_in(cell);
      return center.valid && predicate(center.point);
    }
  }
};

template <class Grid>
struct cells_of {
  Grid grid;
  MARCHKIT_INLINE bool operator()(const grid_cell& cell, int /*i*/) const { return grid.occupied(cell); }
};

struct unmarked_cells {
  grid_view grid;
  const uint8_t* invisible;
  MARCHKIT_INLINE bool operator()(const grid_cell& cell, int i) const {
    return invisible[i] == 0 && grid.occupied(cell);
  }
};

}  // namespace marchkit::detail
