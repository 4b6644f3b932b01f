#pragma once

/// @file
/// Voxel volumes, as one thread reads them.

#include "grid_geometry.hpp"

namespace marchkit {

/// The eight voxels that trilinear sampling reads, and their weights. Corners are numbered from 0 to 7, and
/// bits 2, 1 and 0 of that number pick the upper voxel along x, y and z.
struct voxel_corners {
  int first_row = 0;  ///< The row of corner 0, which is the lower voxel on every axis.
  ivec3 steps;        ///< The rows from the lower voxel to the upper; 0 on an axis with one voxel.
  vec3 fraction;      ///< The upper voxel's share along each axis, in [0, 1].

  /// The row of one corner in the volume's array.
  MARCHKIT_INLINE int row(int corner) const {
    return first_row + ((corner & 4) != 0 ? steps.x : 0) + ((corner & 2) != 0 ? steps.y : 0) +
           ((corner & 1) != 0 ? steps.z : 0);
  }
  /// The weight of one corner. The eight weights sum to 1.
  MARCHKIT_INLINE float weight(int corner) const {
    const auto share = [corner](int bit, float upper) { return (corner & bit) != 0 ? upper : 1.0f - upper; };
    return detail::multiply_exact(detail::multiply_exact(share(4, fraction.x), share(2, fraction.y)),
                                  share(1, fraction.z));
  }
};

/// Says where a volume's voxels lie, both in space and in an array. In space they are equal cells that fill a
/// box, and in the array each has a row. The members that count or find voxels and rows need a valid layout.
class volume_layout {
 public:
  /// Has no voxels, so it is not valid.
  volume_layout() = default;
  /// For voxels that are stored as [x, y, z], with z fastest, which is the interchange layout of a grid.
  MARCHKIT_INLINE volume_layout(const box& bounds, ivec3 size)
      : volume_layout(bounds, size, {wrapping_product(size.y, size.z), size.z, 1}) {}
  /// For voxels in any order. `strides` are the rows from one voxel to the next along each axis, such as
  /// `{1, nx, nx * ny}` for x fastest. An axis with a negative stride is stored from its upper end.
  MARCHKIT_INLINE volume_layout(const box& bounds, ivec3 size, ivec3 strides)
      : bounds_(bounds),
        size_(size),
        strides_(strides),
        voxels_per_unit_(detail::divide_exact(detail::to_vec3(size), bounds.size())),
        last_lower_{last_lower(size.x), last_lower(size.y), last_lower(size.z)},
        steps_{size.x > 1 ? strides.x : 0, size.y > 1 ? strides.y : 0, size.z > 1 ? strides.z : 0},
        origin_row_(static_cast<int>(reversed_rows(0) + reversed_rows(1) + reversed_rows(2))) {}

  /// The box that the voxels fill. The outer centres lie half a voxel inside it.
  MARCHKIT_INLINE const box& bounds() const { return bounds_; }
  /// The number of voxels along each axis.
  MARCHKIT_INLINE ivec3 size() const { return size_; }
  /// The rows from one voxel to the next along each axis.
  MARCHKIT_INLINE ivec3 strides() const { return strides_; }
  /// The inverse of a voxel's size along each axis.
  MARCHKIT_INLINE vec3 voxels_per_unit() const { return voxels_per_unit_; }
  /// The shape of a grid with one cell for each voxel.
  MARCHKIT_INLINE grid_shape shape() const { return {bounds_, size_}; }

  /// The number of voxels.
  MARCHKIT_INLINE int64_t voxels() const { return shape().cells(); }
  /// How many rows the array must have. That is more than the voxels if the strides leave gaps.
  MARCHKIT_INLINE int64_t rows() const { return 1 + spanned_rows(0) + spanned_rows(1) + spanned_rows(2); }
  /// The row of a voxel, which must be in the volume.
  MARCHKIT_INLINE int row(ivec3 voxel) const {
    return origin_row_ + voxel.x * strides_.x + voxel.y * strides_.y + voxel.z * strides_.z;
  }

  /// Takes a point to the coordinates in which the voxels' centres are whole numbers, from 0.
  MARCHKIT_INLINE vec3 in_voxels(vec3 p) const {
    return detail::multiply_add(p - bounds_.lo, voxels_per_unit_, vec3(-0.5f));
  }
  /// The voxel that holds `p`. Any point has one: outside the box it has the nearest, and NaN counts as the
  /// lowest.
  MARCHKIT_INLINE ivec3 voxel_at(vec3 p) const {
    const vec3 at = detail::multiply_exact(p - bounds_.lo, voxels_per_unit_);
    return {detail::floor_to_index(at.x, size_.x - 1), detail::floor_to_index(at.y, size_.y - 1),
            detail::floor_to_index(at.z, size_.z - 1)};
  }
  /// The eight voxels about `p`, with their weights. Any point has them, as with `voxel_at()`.
  MARCHKIT_INLINE voxel_corners corners_at(vec3 p) const {
    const vec3 at = in_voxels(p);
    const ivec3 lower = lower_voxel(at);
    const vec3 past = at - detail::to_vec3(lower);
    return corners_from(lower,
                        {detail::saturate(past.x), detail::saturate(past.y), detail::saturate(past.z)});
  }
  /// The first half of `corners_at()`: the lowest of the eight voxels, for a point that `in_voxels()` gave.
  MARCHKIT_INLINE ivec3 lower_voxel(vec3 at) const {
    return {detail::floor_to_index(at.x, last_lower_.x), detail::floor_to_index(at.y, last_lower_.y),
            detail::floor_to_index(at.z, last_lower_.z)};
  }
  /// The second half of `corners_at()`: the eight voxels from `lower` on, with the upper ones' share along
  /// each axis.
  MARCHKIT_INLINE voxel_corners corners_from(ivec3 lower, vec3 fraction = {}) const {
    return {row(lower), steps_, fraction};
  }

 private:
  // A layout that is not valid must still be built, so that it can be refused.
  MARCHKIT_INLINE static int wrapping_product(int a, int b) { return static_cast<int>(int64_t{a} * b); }
  MARCHKIT_INLINE static int last_lower(int voxels) { return detail::greater(voxels, 2) - 2; }
  MARCHKIT_INLINE int64_t spanned_rows(int axis) const {
    const int64_t signed_rows = int64_t{detail::greater(size_[axis], 1) - 1} * strides_[axis];
    return detail::lesser(detail::greater(signed_rows, -signed_rows), limits::cells);
  }
  MARCHKIT_INLINE int64_t reversed_rows(int axis) const {
    return strides_[axis] < 0 ? spanned_rows(axis) : 0;
  }

  box bounds_;
  ivec3 size_, strides_;
  vec3 voxels_per_unit_;
  ivec3 last_lower_, steps_;
  int origin_row_ = 0;
};

/// Checks the box, that each axis has a voxel, and that neither the voxels nor their rows exceed
/// `limits::cells`.
MARCHKIT_INLINE status validate(const volume_layout& layout) {
  MARCHKIT_TRY(validate(layout.bounds(), "volume.bounds"));
  const ivec3 n = layout.size();
  if (n.x < 1 || n.y < 1 || n.z < 1)
    return detail::invalid("volume.size", "must be at least 1 on every axis");
  const int64_t voxels = detail::lesser(int64_t{n.x} * n.y, limits::cells + 1) * n.z;
  if (voxels > limits::cells)
    return detail::over_limit("volume.size", "has too many voxels", limits::cells, voxels);
  if (layout.rows() > limits::cells)
    return detail::over_limit("volume.strides", "span too many rows", limits::cells, layout.rows());
  if (!detail::is_finite(layout.voxels_per_unit()))
    return detail::invalid("volume.bounds", "is too small for its voxels");
  return {};
}

namespace detail {

template <class T>
inline constexpr bool is_voxel_storage =
    is_real_storage<T> || is_same<plain<T>, uint8_t> || is_same<plain<T>, signed char> ||
    is_same<plain<T>, uint16_t> || is_same<plain<T>, short>;

/// Never outside [a, b], and exact at both ends, which a + share * (b - a) is not. Range grids count on that.
MARCHKIT_INLINE float blend(float a, float b, float share) {
  return fma_exact(share, b, fma_exact(-share, a, a));
}

/// In plain arithmetic: texture hardware has weights of 8 bits, and would not match the CPU.
MARCHKIT_INLINE float blend(const float (&v)[8], vec3 f) {
  return blend(blend(blend(v[0], v[1], f.z), blend(v[2], v[3], f.z), f.y),
               blend(blend(v[4], v[5], f.z), blend(v[6], v[7], f.z), f.y), f.x);
}

}  // namespace detail

/// Reads and interpolates voxels in somebody else's memory. The values stand at the voxels' centres.
///
/// `T` is float, half, bfloat16 or an integer of 8 or 16 bits, and is const unless the volume is an output.
/// Values are read as floats, unscaled. A sample that reads a voxel which is not finite is not finite either.
/// Kernels take the view by value, and its queries must run where the memory is.
template <class T, int Channels = 1>
class volume_view {
  static_assert(detail::is_voxel_storage<T>,
                "marchkit: voxels must be float, half, bfloat16, or integers of 8 or 16 bits.");

 public:
  using element_type = T;  ///< The type of one channel of one voxel, as it is stored.

  /// Has no voxels, so calls refuse it.
  volume_view() = default;
  /// Views `voxels`, which is `[layout.rows(), channels]`.
  MARCHKIT_INLINE volume_view(const volume_layout& layout, const view<T, Channels>& voxels)
      : layout_(layout), voxels_(voxels), row_bytes_(static_cast<int>(voxels.row_stride() * sizeof(T))) {
    for (int a = 0; a < 3; ++a)
      step_bytes_[a] = int64_t{layout.size()[a] > 1 ? layout.strides()[a] : 0} * row_bytes_;
  }
  /// From another view, adding const or making the channel count dynamic.
  template <class U, int C, detail::enable_if<detail::view_converts<U, C, T, Channels>> = 0>
  MARCHKIT_INLINE volume_view(const volume_view<U, C>& other) : volume_view(other.layout(), other.voxels()) {}

  /// Where the voxels lie, in space and in the array.
  MARCHKIT_INLINE const volume_layout& layout() const { return layout_; }
  /// The array, with a row for each voxel.
  MARCHKIT_INLINE const view<T, Channels>& voxels() const { return voxels_; }
  /// The box that the voxels fill.
  MARCHKIT_INLINE const box& bounds() const { return layout_.bounds(); }
  /// How many values each voxel has.
  MARCHKIT_INLINE int channels() const { return voxels_.channels(); }
  /// One channel, as a volume of its own in the same memory.
  MARCHKIT_INLINE volume_view<T> channel(int c) const { return {layout_, voxels_.channel(c)}; }

  /// The value in one row of the array. The row is not checked.
  MARCHKIT_INLINE float load(int row, int channel = 0) const { return value_at(address_of(row, channel)); }
  /// The value of one voxel, which must be in the volume.
  MARCHKIT_INLINE float at(ivec3 voxel, int channel = 0) const { return load(layout_.row(voxel), channel); }
  /// Reads the values of eight corners, which must come from this volume's layout.
  MARCHKIT_INLINE void load(const voxel_corners& corners, int channel, float (&values)[8]) const {
    // Each address follows from an earlier one. From the first, their seven offsets would be kept in
    // registers.
    const char* addresses[8] = {address_of(corners.first_row, channel)};
    MARCHKIT_UNROLL
    for (int i = 1; i < 8; ++i)
      addresses[i] = addresses[i & (i - 1)] + step_bytes_[(i & 1) != 0 ? 2 : ((i & 2) != 0 ? 1 : 0)];
    MARCHKIT_UNROLL
    for (int i = 0; i < 8; ++i) values[i] = value_at(addresses[i]);
  }

  /// The value of the voxel that holds `p`, or of the nearest one if `p` is outside the box.
  MARCHKIT_INLINE float nearest(vec3 p, int channel = 0) const { return at(layout_.voxel_at(p), channel); }

  /// Interpolates between the eight centres that are nearest to `p`. Beyond the outer centres the value stays
  /// as it is there, outside the box too.
  MARCHKIT_INLINE float trilinear(vec3 p, int channel = 0) const {
    const voxel_corners corners = layout_.corners_at(p);
    float values[8];
    load(corners, channel, values);
    return detail::blend(values, corners.fraction);
  }
  /// Interpolates the first three channels in the same way, such as a colour.
  MARCHKIT_INLINE vec3 trilinear3(vec3 p) const {
    return {trilinear(p, 0), trilinear(p, 1), trilinear(p, 2)};
  }

  /// The derivative of `trilinear()` in `p`. It jumps from one centre to the next, and is 0 beyond the outer
  /// ones.
  MARCHKIT_INLINE vec3 gradient(vec3 p, int channel = 0) const {
    using detail::blend;
    const voxel_corners corners = layout_.corners_at(p);
    float v[8];
    load(corners, channel, v);
    const vec3 f = corners.fraction, place = layout_.in_voxels(p);
    const auto slope = [&](int axis, int along, int a, float share_a, int b, float share_b) {
      const auto rise = [&](int corner) { return v[corner + along] - v[corner]; };
      const float mean =
          blend(blend(rise(0), rise(b), share_b), blend(rise(a), rise(a + b), share_b), share_a);
      const bool varies = place[axis] >= 0.0f && place[axis] <= static_cast<float>(layout_.size()[axis] - 1);
      return varies ? mean * layout_.voxels_per_unit()[axis] : 0.0f;
    };
    return {slope(0, 4, 2, f.y, 1, f.z), slope(1, 2, 4, f.x, 1, f.z), slope(2, 1, 4, f.x, 2, f.y)};
  }

  /// The gradient by central differences of `trilinear()`, a voxel to either side. It has no jumps, and so
  /// suits shading.
  MARCHKIT_INLINE vec3 smooth_gradient(vec3 p, int channel = 0) const {
    const vec3 voxel = vec3(1.0f) / layout_.voxels_per_unit();
    vec3 sum, side{1.0f, 0.0f, 0.0f};
    MARCHKIT_NO_UNROLL  // Unrolled, its 48 loads would need too many registers.
    for (int i = 0; i < 6; ++i) {
      sum += side * (0.5f * trilinear(p + side * voxel, channel));
      side = {-side.z, side.x, side.y};
    }
    return sum * layout_.voxels_per_unit();
  }

 private:
  /// The row comes last, since only it differs between threads.
  MARCHKIT_INLINE const char* address_of(int row, int channel) const {
    return reinterpret_cast<const char*>(voxels_.base() + channel * voxels_.channel_stride()) +
           int64_t{row} * row_bytes_;
  }
  MARCHKIT_INLINE static float value_at(const char* address) {
    return static_cast<float>(detail::decode(*reinterpret_cast<const detail::plain<T>*>(address)));
  }

  volume_layout layout_;
  view<T, Channels> voxels_;
  int row_bytes_ = 0;
  int64_t step_bytes_[3] = {};
};

#if !defined(__CUDACC_RTC__)
/// Lets `volume_view(layout, array)` take its type and its channels from the array.
template <class Array>
volume_view(const volume_layout&, Array&&)
    -> volume_view<typename detail::view_of<Array>::element_type, detail::view_of<Array>::static_channels>;
#endif

}  // namespace marchkit
