#pragma once

/// @file
/// Grids over other libraries' memory, which are marched in place. They test every step. To skip empty space,
/// make a copy with `import_grid()`, in batch/grid_ops.hpp.

#include "../core/view.hpp"
#include "grid_geometry.hpp"

namespace marchkit {

namespace detail {

MARCHKIT_INLINE status validate_morton(ivec3 n) {
  if (n.x == n.y && n.x == n.z && (n.x & (n.x - 1)) == 0) return {};
  return invalid("grid.resolution", "must be the same power of two on every axis of a Morton grid");
}

}  // namespace detail

/// A grid over one bool for each cell, stored as [levels, x, y, z]. That is nerfacc's `binary` (0.3) and
/// `binaries` (0.5).
class bool_grid_view {
 public:
  /// Has no cells, so calls refuse it.
  bool_grid_view() = default;
  /// Views `cells`, which has exactly one bool or byte for each cell of the shape, in the executor's memory.
  MARCHKIT_INLINE bool_grid_view(const grid_shape& shape, view<const uint8_t> cells)
      : geometry_(shape), cells_(cells) {}

  /// Converts between points and this grid's cells.
  MARCHKIT_INLINE const grid_geometry& geometry() const { return geometry_; }
  /// What the last level covers, which is all of space for a contracted grid.
  MARCHKIT_INLINE box bounds() const { return geometry_.bounds(); }
  /// Whether a cell's byte is not 0. The cell must be in the grid.
  MARCHKIT_INLINE bool occupied(const grid_cell& cell) const {
    return cells_(geometry_.linear_index(cell)) != 0;
  }
  /// Whether the cell that holds `p` is occupied. Outside the last level, nothing is.
  MARCHKIT_INLINE bool occupied(vec3 p) const { return geometry_.covers(p) && occupied(geometry_.locate(p)); }

#if !defined(__CUDACC_RTC__)
  /// Lets a whole-array call check the size of the array. Your code has no need to call it.
  template <class Arguments>
  void check_arguments(Arguments& check) const {
    if (check.result().ok()) check.exactly("grid.cells", cells_, geometry_.shape().cells());
  }
#endif

 private:
  grid_geometry geometry_;
  view<const uint8_t> cells_;
};

/// A grid over one bit for each cell in Morton order, as instant-ngp and its ports store it.
///
/// The levels follow each other. Within a level, a cell's number interleaves the bits of x, y and z, with x
/// lowest, and cell n is bit `n % 8` of byte `n / 8`. The resolution is the same power of two on every axis.
/// Bytes after the last level are not read.
class morton_grid_view {
 public:
  /// Has no cells, so calls refuse it.
  morton_grid_view() = default;
  /// Views `bits`, which has at least one bit for each cell of the shape, in the executor's memory.
  MARCHKIT_INLINE morton_grid_view(const grid_shape& shape, span<const uint8_t> bits)
      : geometry_(shape), bits_(bits) {}

  /// Views instant-ngp's `density_grid_bitfield`, in its own coordinates. The first level covers the unit
  /// cube, and the last is `aabb_scale` times as wide, which must be a power of two.
  MARCHKIT_INLINE static morton_grid_view of_instant_ngp(span<const uint8_t> bits, int aabb_scale,
                                                         int resolution = 128) {
    return cascade(bits, {vec3(0.0f), vec3(1.0f)}, static_cast<float>(aabb_scale), resolution);
  }

  /// Views torch-ngp's `density_bitfield`, which covers `[-bound, bound]` on each axis. A bound above 1 must
  /// be a power of two, or its last level would not be twice the one before.
  MARCHKIT_INLINE static morton_grid_view of_torch_ngp(span<const uint8_t> bits, float bound,
                                                       int resolution = 128) {
    const float half = bound < 1.0f ? bound : 1.0f;
    return cascade(bits, {vec3(-half), vec3(half)}, bound / half, resolution);
  }

  /// Views ngp_pl's `density_bitfield`, which covers `[-scale, scale]` on each axis. The first level covers
  /// [-0.5, 0.5], or the whole box if that is smaller. A scale above 0.5 must be a power of two, for the same
  /// reason as with torch-ngp.
  MARCHKIT_INLINE static morton_grid_view of_ngp_pl(span<const uint8_t> bits, float scale,
                                                    int resolution = 128) {
    const float half = scale < 0.5f ? scale : 0.5f;
    return cascade(bits, {vec3(-half), vec3(half)}, scale < 0.5f ? 1.0f : 2.0f * scale, resolution);
  }

  /// Converts between points and this grid's cells.
  MARCHKIT_INLINE const grid_geometry& geometry() const { return geometry_; }
  /// What the last level covers.
  MARCHKIT_INLINE box bounds() const { return geometry_.bounds(); }
  /// Whether a cell's bit is set. The cell must be in the grid.
  MARCHKIT_INLINE bool occupied(const grid_cell& cell) const {
    const ivec3 c = cell.index;
    const uint32_t bit = static_cast<uint32_t>(cell.level * geometry_.shape().cells_per_level()) +
                         (every_third_bit(c.x) | every_third_bit(c.y) << 1 | every_third_bit(c.z) << 2);
    return ((bits_[bit / 8] >> (bit % 8)) & 1) != 0;
  }
  /// Whether the cell that holds `p` is occupied. Outside the last level, nothing is.
  MARCHKIT_INLINE bool occupied(vec3 p) const { return geometry_.covers(p) && occupied(geometry_.locate(p)); }

#if !defined(__CUDACC_RTC__)
  /// Lets a whole-array call check the scale, the resolution and the size of the array. Your code has no need
  /// to call it.
  template <class Arguments>
  void check_arguments(Arguments& check) const {
    if (!check.result().ok()) return;
    check.require(
        doubles_, "grid.scale",
        "(aabb_scale, a bound above 1, or twice a scale above 0.5) must be a power of two up to 32768");
    check.also(detail::validate_morton(geometry_.shape().resolution));
    check.at_least("grid.bits", bits_, detail::divide_up<int64_t>(geometry_.shape().cells(), 8));
  }
#endif

 private:
  MARCHKIT_INLINE static morton_grid_view cascade(span<const uint8_t> bits, const box& first, float scale,
                                                  int resolution) {
    int last = 0;
    while (last + 1 < limits::levels && detail::power_of_two(last) < scale) ++last;
    morton_grid_view grid({first, {resolution, resolution, resolution}, last + 1}, bits);
    grid.doubles_ = detail::power_of_two(last) == scale;
    return grid;
  }

  /// Moves bit i of a coordinate below 1024 to position 3i.
  MARCHKIT_INLINE static uint32_t every_third_bit(int coordinate) {
    auto spread = static_cast<uint32_t>(coordinate);
    spread = (spread | spread << 16) & 0x030000ffu;
    spread = (spread | spread << 8) & 0x0300f00fu;
    spread = (spread | spread << 4) & 0x030c30c3u;
    spread = (spread | spread << 2) & 0x09249249u;
    return spread;
  }

  grid_geometry geometry_;
  span<const uint8_t> bits_;
  bool doubles_ = true;
};

}  // namespace marchkit
