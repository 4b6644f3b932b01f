#pragma once

// Max-pools each level of a cascade into the middle of the next, with a launch for each level and a thread
// for each brick. Pooling is separable, so it runs along z, then y, then x, on a layer of 16 cells at a time.
//
// Along an axis of n cells, cell j overlaps the cells of the level below from 2j - ceil(n / 2) on: two of
// them, or three if n is odd. So a brick draws on 8 or 9 layers, which lie in two or three bricks.
//
// Invariant: a launch writes one level, and reads the output only in its own bricks and the finished level
// below.

#include "brick_operations.hpp"

namespace marchkit::detail {

struct level_pooler {
  word_array bricks;
  ivec3 resolution;
  const uint64_t* source;
  uint64_t* output;
  int level;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const ivec3 c = bricks.position(static_cast<int>(i)).index;
    const int place = bricks.at(level, c.x, c.y, c.z);
    output[place] = source[place] | (level > 0 ? pooled(c) : 0);
  }

 private:
  /// What one brick draws on in the level below, along one axis.
  struct footprint {
    int first_layer;  ///< May lie outside the level.
    int extra;        ///< 1 where a cell overlaps three, and otherwise 0.
    int begin, end;   ///< The bricks that hold the layers.

    MARCHKIT_INLINE footprint(int brick, int cells)
        : first_layer(8 * brick - (cells + 1) / 2),
          extra(cells % 2),
          begin(greater(first_layer, 0) / 4),
          end((clamp(first_layer + 8 + extra, 0, cells) + 3) / 4) {}

    /// Moves each layer of a finer brick to the layers that it overlaps. Layers are `stride` bits apart.
    MARCHKIT_INLINE uint64_t halve(uint64_t cells, int brick, int stride, uint64_t lowest_layer) const {
      uint64_t halved = 0;
      MARCHKIT_UNROLL
      for (int from = 0; from < 4; ++from) {
        const uint64_t layer = (cells >> (from * stride)) & lowest_layer;
        const int offset = 4 * brick + from - first_layer;
        if (offset >= 0 && offset < 8) halved |= layer << ((offset >> 1) * stride);
        if (extra != 0 && offset >= 1 && offset < 9) halved |= layer << (((offset - 1) >> 1) * stride);
      }
      return halved;
    }
  };

  MARCHKIT_INLINE uint64_t pooled(ivec3 brick) const {
    const footprint xs(brick.x, resolution.x), ys(brick.y, resolution.y), zs(brick.z, resolution.z);
    uint64_t cells = 0;
    MARCHKIT_NO_UNROLL
    for (int x = xs.begin; x < xs.end; ++x) {
      uint64_t slab = 0;
      MARCHKIT_NO_UNROLL
      for (int y = ys.begin; y < ys.end; ++y) {
        uint64_t line = 0;
        MARCHKIT_NO_UNROLL
        for (int z = zs.begin; z < zs.end; ++z)
          line |= zs.halve(output[bricks.at(level - 1, x, y, z)], z, 1, 0x1111111111111111u);
        slab |= ys.halve(line, y, 4, 0x000f000f000f000fu);
      }
      cells |= xs.halve(slab, x, 16, 0xffffu);
    }
    return cells;
  }
};

template <class Executor>
status pool_levels(const Executor& executor, const grid_view& source, const mutable_grid_view& output) {
  MARCHKIT_TRY(check_source(executor, "source", source, output, true));
  const grid_shape& shape = output.shape();
  level_pooler pooler{grid_storage(shape).bricks, shape.resolution, source.words().data(),
                      output.mutable_words().data(), 0};
  for (pooler.level = pooler.source == pooler.output ? 1 : 0; pooler.level < shape.levels; ++pooler.level)
    MARCHKIT_TRY(executor.for_each(pooler.bricks.words(1), pooler));
  return rebuild_index(executor, output);
}

}  // namespace marchkit::detail
