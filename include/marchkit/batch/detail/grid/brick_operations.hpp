#pragma once

// Grids from grids, with a thread for each brick of 64 cells.

#include "grid_arguments.hpp"
#include "grid_index.hpp"

namespace marchkit::detail {

template <class Executor>
status check_source(const Executor& executor, const char* name, const grid_view& source,
                    const grid_view& output, bool may_be_output) {
  MARCHKIT_TRY(check_grid(executor, source));
  MARCHKIT_TRY(check_grid(executor, output));
  const auto from = reinterpret_cast<size_t>(source.words().data());
  const auto to = reinterpret_cast<size_t>(output.words().data());
  const size_t bytes = static_cast<size_t>(grid_words(output.shape())) * sizeof(uint64_t);
  arguments check(executor);
  check.require(same_cells(source.shape(), output.shape()), name, "must have the output's shape");
  check.require(from >= to + bytes || to >= from + bytes || (may_be_output && from == to), name,
                "overlaps the output");
  return check.result();
}

struct brick_combiner {
  const uint64_t *a, *b;
  uint64_t* output;
  bool both;

  MARCHKIT_INLINE void operator()(int64_t i) const { output[i] = both ? a[i] & b[i] : a[i] | b[i]; }
};

template <class Executor>
status combine_grids(const Executor& executor, const grid_view& a, const grid_view& b, bool both,
                     const mutable_grid_view& output) {
  MARCHKIT_TRY(check_source(executor, "a", a, output, true));
  MARCHKIT_TRY(check_source(executor, "b", b, output, true));
  const word_array bricks = grid_storage(output.shape()).bricks;
  MARCHKIT_TRY(
      executor.for_each(bricks.words(output.shape().levels),
                        brick_combiner{a.words().data() + bricks.start, b.words().data() + bricks.start,
                                       output.mutable_words().data() + bricks.start, both}));
  return rebuild_index(executor, output);
}

/// Dilates along z, then y, then x, over the 27 bricks about one.
struct brick_dilator {
  word_array bricks;
  ivec3 resolution;
  const uint64_t* source;
  uint64_t* output;
  int radius;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const grid_cell at = bricks.position(static_cast<int>(i));
    const ivec3 c = at.index;
    uint64_t grown = 0;
    MARCHKIT_NO_UNROLL
    for (int x = greater(c.x - 1, 0); x < lesser(c.x + 2, bricks.size.x); ++x) {
      uint64_t slab = 0;
      MARCHKIT_NO_UNROLL
      for (int y = greater(c.y - 1, 0); y < lesser(c.y + 2, bricks.size.y); ++y) {
        uint64_t line = 0;
        for (int z = greater(c.z - 1, 0); z < lesser(c.z + 2, bricks.size.z); ++z)
          line |= reach(source[bricks.at(at.level, x, y, z)], z - c.z, 1, 0x1111111111111111u);
        slab |= reach(line, y - c.y, 4, 0x000f000f000f000fu);
      }
      grown |= reach(slab, x - c.x, 16, 0xffffu);
    }
    const ivec3 last{lesser(resolution.x - 1 - 4 * c.x, 3), lesser(resolution.y - 1 - 4 * c.y, 3),
                     lesser(resolution.z - 1 - 4 * c.z, 3)};
    output[bricks.start + i] = grown & corner_of_word(last);
  }

 private:
  /// The cells within the radius, along one axis, of those of a brick `offset` bricks away. That axis's
  /// layers of cells are `stride` bits apart.
  MARCHKIT_INLINE uint64_t reach(uint64_t cells, int offset, int stride, uint64_t first_layer) const {
    uint64_t reached = 0;
    MARCHKIT_UNROLL
    for (int pair = 0; pair < 16; ++pair) {
      const int from = pair / 4, to = pair % 4, distance = 4 * offset + from - to;
      if (distance >= -radius && distance <= radius)
        reached |= ((cells >> (from * stride)) & first_layer) << (to * stride);
    }
    return reached;
  }
};

}  // namespace marchkit::detail
