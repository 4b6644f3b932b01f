#pragma once

// How the kernels of a grid update share out cells. A lane owns a plane: the 4x4 cells of a brick at one x,
// which are 16 bits of the grid and four rows of 16 bytes among the values. A group owns a bundle of 32
// consecutive planes of one level.

#include "../../../ray/grid_view.hpp"

namespace marchkit::detail {

inline constexpr int plane_cells = 16, bundle_planes = 32, bundle_bricks = bundle_planes / 4;

MARCHKIT_INLINE constexpr bool has_bit(uint32_t bits, int bit) { return ((bits >> bit) & 1u) != 0; }

/// Bit 4y + z of a plane's masks stands for the cell at corner + (0, y, z).
struct cell_plane {
  grid_cell corner;
  int number;       ///< Among the planes of all levels.
  int first_cell;   ///< The corner's linear index.
  uint32_t inside;  ///< The cells that exist: none past the end of a level.

  MARCHKIT_INLINE grid_cell cell(int bit) const {
    return {corner.level, {corner.index.x, corner.index.y + (bit >> 2), corner.index.z + (bit & 3)}};
  }
};

struct grid_bundling {
  word_array bricks;
  int bricks_per_level, bundles_per_level, bundles;

  explicit grid_bundling(const grid_shape& shape)
      : bricks(grid_storage(shape).bricks),
        bricks_per_level(bricks.words(1)),
        bundles_per_level(divide_up(bricks_per_level, bundle_bricks)),
        bundles(bundles_per_level * shape.levels) {}
};

/// Reads and writes a checked state by planes.
class grid_planes {
 public:
  template <class State>
  explicit grid_planes(const State& state)
      : geometry_(state.grid.geometry()),
        bundling_(state.grid.shape()),
        bricks_(state.grid.mutable_words().data() + bundling_.bricks.start),
        values_(state.values.data()),
        invisible_(state.invisible.data()),
        whole_rows_(state.grid.shape().resolution.z % 4 == 0 &&
                    reinterpret_cast<size_t>(values_) % sizeof(row<float>) == 0 &&
                    reinterpret_cast<size_t>(invisible_) % sizeof(row<uint8_t>) == 0) {}

  MARCHKIT_INLINE const grid_geometry& geometry() const { return geometry_; }
  MARCHKIT_INLINE const grid_bundling& bundling() const { return bundling_; }
  MARCHKIT_INLINE const uint64_t* bricks() const { return bricks_; }

  MARCHKIT_INLINE cell_plane plane(int bundle, int slot) const {
    const int level = bundle / bundling_.bundles_per_level;
    const int brick = (bundle - level * bundling_.bundles_per_level) * bundle_bricks + (slot >> 2);
    const ivec3 size = geometry_.shape().resolution, count = bundling_.bricks.size;
    const int line = brick / count.z, x = line / count.y;
    const grid_cell corner{level,
                           {4 * x + (slot & 3), 4 * (line - x * count.y), 4 * (brick - line * count.z)}};
    if (corner.index.x >= size.x) return {corner, 0, 0, 0};
    const int rows = lesser(size.y - corner.index.y, 4), columns = lesser(size.z - corner.index.z, 4);
    return {corner, 4 * (level * bundling_.bricks_per_level + brick) + (slot & 3),
            geometry_.linear_index(corner), (bits_below(columns) * 0x1111u) & bits_below(4 * rows)};
  }
  MARCHKIT_INLINE int linear_index(const cell_plane& at, int bit) const {
    return at.first_cell + (bit >> 2) * geometry_.shape().resolution.z + (bit & 3);
  }

  MARCHKIT_INLINE uint32_t occupied(const cell_plane& at) const {
    return static_cast<uint32_t>(bricks_[at.number >> 2] >> (plane_cells * (at.number & 3))) & at.inside;
  }
  MARCHKIT_INLINE void set_occupied(const cell_plane& at, uint32_t cells) const {
    if (at.inside == 0) return;
    // The last plane inside the grid clears those beyond it, since the words may be uninitialised.
    const bool last = at.corner.index.x + 1 == geometry_.shape().resolution.x;
    const int end = last ? (at.number | 3) : at.number;
    for (int i = at.number; i <= end; ++i)
      write_as(reinterpret_cast<uint16_t*>(bricks_) + i, static_cast<uint16_t>(i == at.number ? cells : 0));
  }

  MARCHKIT_INLINE uint32_t visible(const cell_plane& at) const {
    if (invisible_ == nullptr) return at.inside;
    uint8_t marks[plane_cells];
    load(invisible_, at, marks);
    uint32_t cells = 0;
    MARCHKIT_UNROLL
    for (int bit = 0; bit < plane_cells; ++bit) cells |= marks[bit] == 0 ? 1u << bit : 0u;
    return cells & at.inside;
  }

  /// The cells that have a part in the contraction's image. Only a sphere leaves any out.
  MARCHKIT_INLINE uint32_t in_image(const cell_plane& at) const {
    if (geometry_.shape().contraction != contraction_kind::sphere) return at.inside;
    const vec3 size = to_vec3(geometry_.shape().resolution), inverse = divide_exact(vec3(1.0f), size);
    uint32_t cells = 0;
    MARCHKIT_UNROLL
    for (int bit = 0; bit < plane_cells; ++bit) {
      const vec3 center = to_vec3(at.cell(bit).index) * 2.0f + vec3(1.0f) - size;
      const vec3 nearest = multiply_exact(upper(absolute(center) - vec3(1.0f), vec3()), inverse);
      cells |= dot(nearest, nearest) < 1.0f ? 1u << bit : 0u;
    }
    return cells & at.inside;
  }

  /// Cells that do not exist read as 0.
  MARCHKIT_INLINE void load_values(const cell_plane& at, float (&values)[plane_cells]) const {
    load(values_, at, values);
  }
  /// Stores at least the `changed` cells.
  MARCHKIT_INLINE void store_values(const cell_plane& at, const float (&values)[plane_cells],
                                    uint32_t changed) const {
    MARCHKIT_UNROLL
    for (int bit = 0; bit < plane_cells; bit += 4) {
      if (((changed >> bit) & 15u) == 0) continue;
      float* const first = values_ + linear_index(at, bit);
      if (whole_rows_) {
        write_as(reinterpret_cast<row<float>*>(first),
                 row<float>{{values[bit], values[bit + 1], values[bit + 2], values[bit + 3]}});
      } else {
        MARCHKIT_UNROLL
        for (int z = 0; z < 4; ++z) {
          if (has_bit(changed, bit + z)) first[z] = values[bit + z];
        }
      }
    }
  }

 private:
  template <class T>
  struct alignas(4 * sizeof(T)) row {
    T cells[4];
  };

  template <class T>
  MARCHKIT_INLINE void load(const T* array, const cell_plane& at, T (&cells)[plane_cells]) const {
    if (whole_rows_ && at.inside == bits_below(plane_cells)) {
      MARCHKIT_UNROLL
      for (int bit = 0; bit < plane_cells; bit += 4) {
        const row<T> four = read_as(reinterpret_cast<const row<T>*>(array + linear_index(at, bit)));
        MARCHKIT_UNROLL
        for (int z = 0; z < 4; ++z) cells[bit + z] = four.cells[z];
      }
    } else {
      MARCHKIT_UNROLL
      for (int bit = 0; bit < plane_cells; ++bit)
        cells[bit] = has_bit(at.inside, bit) ? array[linear_index(at, bit)] : T{};
    }
  }

  grid_geometry geometry_;
  grid_bundling bundling_;
  uint64_t* bricks_;
  float* values_;
  const uint8_t* invisible_;
  bool whole_rows_;
};

}  // namespace marchkit::detail
