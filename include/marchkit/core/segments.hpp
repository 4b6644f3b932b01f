#pragma once

/// @file
/// Packed samples: which belong to which ray, and how calls take and give them.

#include "limits.hpp"
#include "view.hpp"

namespace marchkit {

/// Says which samples belong to which ray. Ray `r` has the samples from `offset(r)` up to, but not including,
/// `offset(r + 1)`.
///
/// A packed layout reads those offsets from an array, which it does not own. A dense layout gives every ray
/// the same number of samples, and needs no array.
class segments {
 public:
  /// A layout with no rays.
  segments() = default;
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(segments)

  /// A layout from [rays + 1] ascending offsets in the executor's memory. The last offset is the number of
  /// live samples, which the host need not know. `capacity` bounds it, and every per-sample array has at
  /// least that many rows. Rows outside the rays are neither used nor written.
  MARCHKIT_INLINE static constexpr segments packed(span<const int32_t> offsets, int64_t capacity) {
    return {offsets.data(), offsets.size() - 1, -1, capacity};
  }

  /// The layout of a row-major `[rays, samples_per_ray]` array.
  MARCHKIT_INLINE static constexpr segments dense(int64_t rays, int64_t samples_per_ray) {
    if (rays < 0 || samples_per_ray < 0) return {nullptr, rays, 0, -1};
    const bool fits = rays <= limits::rays && samples_per_ray <= limits::samples;
    return {nullptr, rays, samples_per_ray, fits ? rays * samples_per_ray : limits::samples + 1};
  }

  /// Gives a copy which says that no ray has more samples than this, such as a march's `max_samples_per_ray`
  /// or its report's `longest_ray`. Up to 2,048, scans, sums and compositing then need no segment scratch and
  /// one launch fewer. A longer ray still gets the right result, but from a single warp.
  MARCHKIT_INLINE constexpr segments with_longest_ray(int64_t samples) const {
    segments bounded = *this;
    bounded.longest_ray_ = samples;
    return bounded;
  }

  /// Gives a copy which promises that there are no more live samples than this, such as the count that you
  /// read from the report and padded for a network. Arrays then need only that many rows. Samples past them
  /// are left out, which the checking mode refuses. A dense layout stays as it is.
  MARCHKIT_INLINE constexpr segments with_at_most(int64_t samples) const {
    segments bounded = *this;
    if (!is_dense()) bounded.capacity_ = detail::lesser(capacity_, samples);
    return bounded;
  }

  /// The number of rays, empty ones included.
  MARCHKIT_INLINE constexpr int64_t rays() const { return rays_; }
  /// How many rows each per-sample array must have at least.
  MARCHKIT_INLINE constexpr int64_t capacity() const { return capacity_; }
  /// A bound on the samples of one ray: the smaller of the capacity and what `with_longest_ray()` said.
  MARCHKIT_INLINE constexpr int64_t longest_ray() const { return detail::lesser(longest_ray_, capacity_); }
  /// Whether the layout is dense, and so has no array of offsets.
  MARCHKIT_INLINE constexpr bool is_dense() const { return samples_per_ray_ >= 0; }
  /// The samples on each ray of a dense layout. A packed layout gives -1.
  MARCHKIT_INLINE constexpr int64_t samples_per_ray() const { return samples_per_ray_; }
  /// The [rays + 1] offsets of a packed layout. A dense layout gives an empty span.
  MARCHKIT_INLINE constexpr span<const int32_t> offsets() const {
    return {offsets_, is_dense() ? 0 : rays_ + 1};
  }

  /// The row of a ray's first sample, for `ray` from 0 through `rays()`. It is clamped to the capacity, so
  /// that wrong offsets cannot harm memory. It reads the offsets, so call it where their memory is.
  MARCHKIT_INLINE int offset(int ray) const {
    if (offsets_ == nullptr) return ray * static_cast<int>(samples_per_ray_);
    return static_cast<int>(
        detail::lesser(static_cast<uint32_t>(offsets_[ray]), static_cast<uint32_t>(capacity_)));
  }
  /// The number of samples on a ray. It reads the offsets too.
  MARCHKIT_INLINE int count(int ray) const { return detail::greater(offset(ray + 1) - offset(ray), 0); }
  /// The last offset, before which all samples lie. It reads the offsets too.
  MARCHKIT_INLINE int live_samples() const { return offset(static_cast<int>(rays_)); }

 private:
  MARCHKIT_INLINE constexpr segments(const int32_t* offsets, int64_t rays, int64_t samples_per_ray,
                                     int64_t capacity)
      : offsets_(offsets), rays_(rays), samples_per_ray_(samples_per_ray), capacity_(capacity) {}

  const int32_t* offsets_ = nullptr;
  int64_t rays_ = 0, samples_per_ray_ = 0, capacity_ = 0, longest_ray_ = limits::samples;
};

/// Samples as input: sample `i` is the interval from `t_starts[i]` to `t_ends[i]` of its ray. A call that
/// needs no distances, such as weights from alpha, takes a bare `segments` in its place.
struct intervals {
  segments layout;  ///< Which samples belong to which ray.
  ///@{
  /// [samples] Where each sample starts and ends along its ray.
  view<const float> t_starts, t_ends;
  ///@}

  /// No rays and no samples.
  intervals() = default;
  /// From a layout, with the distances or without.
  MARCHKIT_INLINE constexpr intervals(segments rays, view<const float> starts = {},
                                      view<const float> ends = {})
      : layout(rays), t_starts(starts), t_ends(ends) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(intervals)
  /// The layout alone.
  MARCHKIT_INLINE constexpr operator segments() const { return layout; }
  /// Gives a copy whose arrays need only `samples` rows: see `segments::with_at_most()`.
  MARCHKIT_INLINE constexpr intervals with_at_most(int64_t samples) const {
    return {layout.with_at_most(samples), t_starts, t_ends};
  }
};

/// What a call with output of variable size found, such as a march. The call writes it into the executor's
/// memory.
struct sample_report {
  int64_t samples_needed = 0;           ///< The capacity that would hold every ray.
  int32_t samples = 0;                  ///< The samples stored, which is the last offset.
  int32_t whole_rays = 0;               ///< The leading rays that fit. Later rays are stored as empty.
  int32_t rays_at_sample_cap = 0;       ///< Rays with more samples than `max_samples_per_ray`.
  int32_t rays_at_step_limit = 0;       ///< Rays cut short by `limits::steps_per_ray`.
  int32_t rays_at_precision_limit = 0;  ///< Rays cut short where their step is too small for a float.
  int32_t invalid_rays = 0;  ///< Rays with a NaN, an infinite origin or direction, no direction or no grid.
  int32_t longest_ray = 0;   ///< The most samples on one ray, stored or not. A prune gives 0.
};

/// Samples as output, into the caller's memory. Once a call has filled it, pass it on as the samples or the
/// layout of later calls. Use it as `packed_samples` or `packed_samples64`.
template <class Index>
struct basic_packed_samples {
  static_assert(sizeof(Index) == 4 || sizeof(Index) == 8, "marchkit: ray indices must have 32 or 64 bits.");
  using index_type = Index;  ///< The type of a ray index, which has 32 or 64 bits.

  span<int32_t> offsets;  ///< [rays + 1] Where each ray's samples start. The last is the live count.
  ///@{
  /// [capacity] Where each sample starts and ends along its ray. The size of `t_starts` sets the capacity.
  span<float> t_starts, t_ends;
  ///@}
  span<Index> ray_indices = {};     ///< [capacity] The ray of each sample. Optional.
  sample_report* report = nullptr;  ///< Optional, in the executor's memory.
  /// A bound that you may set for their later use as input: see `segments::with_longest_ray()`.
  int64_t longest_ray = limits::samples;

  /// The most samples that fit, which is the size of `t_starts`.
  MARCHKIT_INLINE constexpr int64_t capacity() const { return t_starts.size(); }
  /// The packed layout, as the input of a later call.
  MARCHKIT_INLINE constexpr operator segments() const {
    return segments::packed(offsets, capacity()).with_longest_ray(longest_ray);
  }
  /// The samples, as the input of a later call.
  MARCHKIT_INLINE operator intervals() const { return {operator segments(), t_starts, t_ends}; }
};

/// Samples as output, with ray indices of 32 bits.
using packed_samples = basic_packed_samples<int32_t>;
/// Samples as output, with ray indices of 64 bits, as PyTorch indexes with.
using packed_samples64 = basic_packed_samples<int64_t>;

}  // namespace marchkit
