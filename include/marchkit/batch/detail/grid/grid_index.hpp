#pragma once

// Derives a grid's windows and occupied bounds from its bricks, in two launches. The first two passes of the
// reaches ride along.
//
// The method is a pyramid of ORs, two scales a launch. A window of scale 2 at an even position is a brick of
// 4x4x4 blocks, so the second launch repeats the first on those.
//
// Invariant: a window's bit is set exactly if its block holds an occupied cell, and the bounds hold every
// occupied point.

#include "../../../exec/executor.hpp"
#include "../../../group/scan.hpp"
#include "../../../ray/grid_view.hpp"
#include "grid_reaches.hpp"

namespace marchkit::detail {

/// ORs each 2x2x2 of a word into one bit, leaving them in the word's lowest corner.
MARCHKIT_INLINE uint64_t halve_word(uint64_t bits) {
  bits |= bits >> 1;
  bits |= bits >> 4;
  bits = (bits | bits >> 16) & 0x0000050500000505u;
  bits = (bits | bits >> 1) & 0x0000030300000303u;
  bits = (bits | bits >> 4) & 0x0000003300000033u;
  return (bits | bits >> 16) & 0x0000000000330033u;
}

struct index_builder : without_shared_memory {
  grid_shape shape;
  grid_storage storage;
  uint64_t* words;
  bool coarse;  ///< Builds scales 3 and 4 and the bounds, rather than scales 1 and 2.
  bool with_reaches;

  /// The coarse launch starts with a group for the bounds. Then come a lane for each word of the upper
  /// scale, which take longest, and of the lower, and last a lane for each brick's reaches.
  MARCHKIT_INLINE word_array lower() const { return storage.windows(coarse ? 3 : 1); }
  MARCHKIT_INLINE word_array upper() const { return storage.windows(coarse ? 4 : 2); }
  MARCHKIT_INLINE int64_t window_groups(int group_size) const {
    return (coarse ? 1 : 0) + divide_up(4 * int64_t{upper().words(shape.levels)}, int64_t{group_size}) +
           divide_up(lower().words(shape.levels), group_size);
  }
  MARCHKIT_INLINE int bricks() const { return storage.bricks.words(shape.levels); }
  int64_t groups(int group_size) const {
    return window_groups(group_size) + (coarse && !with_reaches ? 0 : divide_up(bricks(), group_size));
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    if (task >= window_groups(Group::size)) {
      const int64_t i = (task - window_groups(Group::size)) * Group::size + group.rank();
      if (i < bricks()) advance_reaches(static_cast<int>(i));
      return;
    }
    if (coarse && task-- == 0) {
      write_bounds(group);
      return;
    }
    const int64_t planes = 4 * int64_t{upper().words(shape.levels)};
    const auto upper_groups = divide_up<int64_t>(planes, Group::size);
    if (task < upper_groups) {
      const int64_t plane = task * Group::size + group.rank();
      if (plane < planes) write_upper_plane(static_cast<int>(plane / 4), static_cast<int>(plane % 4));
    } else {
      const int64_t i = (task - upper_groups) * Group::size + group.rank();
      if (i < lower().words(shape.levels)) write_lower(static_cast<int>(i));
    }
  }

 private:
  MARCHKIT_INLINE void advance_reaches(int brick) const {
    if (!with_reaches) {
      clear_reaches(storage, words, brick);
    } else if (coarse) {
      reach_pass<1>{storage, words}(brick);
    } else {
      reach_pass<2>{storage, words}(brick);
    }
  }

  /// The bricks that this launch reads; none outside the grid.
  MARCHKIT_INLINE uint64_t brick(int level, int x, int y, int z) const {
    const word_array source = coarse ? storage.windows(2) : storage.bricks;
    const int spacing = coarse ? 2 : 1;
    const bool inside =
        x * spacing < source.size.x && y * spacing < source.size.y && z * spacing < source.size.z;
    return inside ? words[source.at(level, x * spacing, y * spacing, z * spacing)] : 0;
  }

  MARCHKIT_INLINE void write_lower(int i) const {
    const grid_cell at = lower().position(i);
    uint64_t window = 0;
    MARCHKIT_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      const int x = corner >> 2, y = (corner >> 1) & 1, z = corner & 1;
      window |= halve_word(brick(at.level, at.index.x + x, at.index.y + y, at.index.z + z))
                << bit_in_word(2 * x, 2 * y, 2 * z);
    }
    words[lower().start + i] = window;
  }

  /// A quarter of a word, so that no lane has 64 loads to wait for.
  MARCHKIT_INLINE void write_upper_plane(int i, int x) const {
    const grid_cell at = upper().position(i);
    uint32_t plane = 0;
    MARCHKIT_UNROLL
    for (int bit = 0; bit < 16; ++bit) {
      plane |= brick(at.level, 2 * at.index.x + x, 2 * at.index.y + bit / 4, 2 * at.index.z + bit % 4) != 0
                   ? 1u << bit
                   : 0u;
    }
    write_as(reinterpret_cast<uint16_t*>(words + upper().start + i) + x, static_cast<uint16_t>(plane));
  }

  /// The box around a brick's occupied blocks, in cells.
  MARCHKIT_INLINE static box cells_in(uint64_t bits, ivec3 position) {
    const auto low = static_cast<uint32_t>(bits), high = static_cast<uint32_t>(bits >> 32);
    const uint32_t plane = ((low | high) | (low | high) >> 16) & 0xffffu;
    const uint32_t row = (plane | plane >> 4 | plane >> 8 | plane >> 12) & 0xfu;
    const int first_x = (low != 0 ? lowest_bit(low) : 32 + lowest_bit(high)) / 16;
    const int last_x = (high != 0 ? 32 + highest_bit(high) : highest_bit(low)) / 16;
    const vec3 corner = to_vec3(position) * 16.0f;
    return {corner + to_vec3({first_x, lowest_bit(plane) / 4, lowest_bit(row)}) * 4.0f,
            corner + to_vec3({last_x + 1, highest_bit(plane) / 4 + 1, highest_bit(row) + 1}) * 4.0f};
  }

  MARCHKIT_INLINE static bool holds(const box& outer, const box& inner) {
    return outer.contains(inner.lo) && outer.contains(inner.hi);
  }

  struct join {
    MARCHKIT_INLINE box operator()(const box& a, const box& b) const {
      return {detail::lower(a.lo, b.lo), detail::upper(a.hi, b.hi)};
    }
  };

  template <class Group>
  MARCHKIT_INLINE box occupied_in_level(const Group& group, int level) const {
    constexpr int batch = 4;
    const word_array bricks = word_array::over(shape.resolution, 4, 0);
    box cells = box::empty();
    for (int first = group.rank(); first < bricks.words(1); first += batch * Group::size) {
      ivec3 positions[batch];
      uint64_t bits[batch];
      MARCHKIT_UNROLL
      for (int j = 0; j < batch; ++j) {
        const grid_cell at = bricks.position(first + j * Group::size);
        positions[j] = at.index;
        bits[j] = at.level == 0 ? brick(level, at.index.x, at.index.y, at.index.z) : 0;
      }
      MARCHKIT_UNROLL
      for (int j = 0; j < batch; ++j) {
        if (bits[j] != 0) cells = join{}(cells, cells_in(bits[j], positions[j]));
      }
    }
    return group_reduce(group, cells, join{});
  }

  MARCHKIT_INLINE box in_world(const box& cells, int level) const {
    if (!(cells.lo.x < cells.hi.x)) return cells;
    const box whole = shape.level_bounds(level);
    const vec3 cell = whole.size() / to_vec3(shape.resolution);
    const vec3 padding = (absolute(whole.lo) + absolute(whole.hi)) * 1e-6f;
    return {whole.lo + cells.lo * cell - padding, whole.lo + cells.hi * cell + padding};
  }

  /// A cascade gets spare cells on each side, since its levels round differently.
  MARCHKIT_INLINE box in_last_level(const box& cells, int level) const {
    const vec3 center = to_vec3(shape.resolution) * 0.5f, spare(shape.levels > 1 ? 2.0f : 0.0f);
    const float shrink = power_of_two(level + 1 - shape.levels);
    return {center + (cells.lo - center) * shrink - spare, center + (cells.hi - center) * shrink + spare};
  }

  template <class Group>
  MARCHKIT_INLINE void write_bounds(const Group& group) const {
    box bounds = box::empty(), range = box::empty();
    for (int level = shape.levels - 1; level >= 0; --level) {
      // A finer level cannot widen boxes that already hold it. Far from the origin, the world's may be much
      // the wider.
      const box all_cells{vec3(), to_vec3(shape.resolution)};
      if (holds(bounds, shape.level_bounds(level)) && holds(range, in_last_level(all_cells, level))) break;
      const box cells = occupied_in_level(group, level);
      bounds = join{}(bounds, in_world(cells, level));
      if (cells.lo.x < cells.hi.x) range = join{}(range, in_last_level(cells, level));
    }
    range = range.lo.x < range.hi.x
                ? box{detail::upper(range.lo, vec3()), detail::lower(range.hi, to_vec3(shape.resolution))}
                : box{};
    // The marcher counts on this box lying within the grid.
    const box outer = shape.level_bounds(shape.levels - 1);
    bounds = {detail::upper(bounds.lo, outer.lo), detail::lower(bounds.hi, outer.hi)};
    if (shape.contraction != contraction_kind::box && bounds.lo.x < bounds.hi.x) bounds = box::unbounded();
    if (group.rank() != 0) return;
    MARCHKIT_UNROLL
    for (int axis = 0; axis < 3; ++axis) {
      words[axis] = static_cast<uint64_t>(bit_cast<uint32_t>(bounds.hi[axis])) << 32 |
                    bit_cast<uint32_t>(bounds.lo[axis]);
      words[cell_range_start + axis] =
          static_cast<uint64_t>(range.hi[axis]) << 32 | static_cast<uint32_t>(range.lo[axis]);
    }
  }
};

/// Call whenever the bricks have changed.
template <class Executor>
status rebuild_index(const Executor& executor, const mutable_grid_view& grid, bool with_reaches = true) {
  index_builder builder{{},    grid.shape(), grid_storage(grid.shape()), grid.mutable_words().data(),
                        false, with_reaches};
  MARCHKIT_TRY(executor.for_each_group(builder.groups(Executor::group_size), builder));
  builder.coarse = true;
  MARCHKIT_TRY(executor.for_each_group(builder.groups(Executor::group_size), builder));
  if (!with_reaches) return {};
  return executor.for_each(builder.bricks(), reach_pass<0>{builder.storage, builder.words});
}

}  // namespace marchkit::detail
