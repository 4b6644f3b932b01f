#pragma once

#include "limits.hpp"
#include "view.hpp"

namespace marchkit {

/// Which samples belong to which ray: ray r has samples [offset(r), offset(r + 1)).
class segments {
 public:
  /// No rays.
  segments() = default;
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(segments)

  /// From n + 1 ascending offsets in the executor's memory. The last is the live sample count, which the
  /// host need not know; `capacity` bounds it, and every per-sample array has at least that many rows.
  /// Rows outside the rays are neither used nor written.
  MARCHKIT_INLINE static constexpr segments packed(span<const int32_t> offsets, int64_t capacity) {
    return {offsets.data(), offsets.size() - 1, -1, capacity};
  }

  /// A row-major [rays][samples_per_ray] array.
  MARCHKIT_INLINE static constexpr segments dense(int64_t rays, int64_t samples_per_ray) {
    if (rays < 0 || samples_per_ray < 0) return {nullptr, rays, 0, -1};
    const bool fits = rays <= limits::rays && samples_per_ray <= limits::samples;
    return {nullptr, rays, samples_per_ray, fits ? rays * samples_per_ray : limits::samples + 1};
  }

  /// Says that no ray has more samples than this, such as a march's max_samples_per_ray or its report's
  /// longest_ray. Up to 2,048, scans, sums and compositing then need no segment scratch and one launch fewer.
  /// A longer ray still gets the right result, but from a single warp.
  MARCHKIT_INLINE constexpr segments with_longest_ray(int64_t samples) const {
    segments bounded = *this;
    bounded.longest_ray_ = samples;
    return bounded;
  }

  /// Promises that a packed layout has no more live samples than this, such as the count that you read from
  /// its report and padded for a network. Arrays then need only that many rows. Samples past them are left
  /// out, which the checking mode refuses.
  MARCHKIT_INLINE constexpr segments with_at_most(int64_t samples) const {
    segments bounded = *this;
    if (!is_dense()) bounded.capacity_ = detail::lesser(capacity_, samples);
    return bounded;
  }

  MARCHKIT_INLINE constexpr int64_t rays() const { return rays_; }
  MARCHKIT_INLINE constexpr int64_t capacity() const { return capacity_; }
  /// The smaller of the capacity and what with_longest_ray() said.
  MARCHKIT_INLINE constexpr int64_t longest_ray() const { return detail::lesser(longest_ray_, capacity_); }
  MARCHKIT_INLINE constexpr bool is_dense() const { return samples_per_ray_ >= 0; }
  /// Of a dense layout.
  MARCHKIT_INLINE constexpr int64_t samples_per_ray() const { return samples_per_ray_; }
  /// Of a packed layout.
  MARCHKIT_INLINE constexpr span<const int32_t> offsets() const {
    return {offsets_, is_dense() ? 0 : rays_ + 1};
  }

  /// For ray in [0, rays()]. Clamped to the capacity, so that wrong offsets cannot harm memory.
  MARCHKIT_INLINE int offset(int ray) const {
    if (offsets_ == nullptr) return ray * static_cast<int>(samples_per_ray_);
    return static_cast<int>(
        detail::lesser(static_cast<uint32_t>(offsets_[ray]), static_cast<uint32_t>(capacity_)));
  }
  MARCHKIT_INLINE int count(int ray) const { return detail::greater(offset(ray + 1) - offset(ray), 0); }
  MARCHKIT_INLINE int live_samples() const { return offset(static_cast<int>(rays_)); }

 private:
  MARCHKIT_INLINE constexpr segments(const int32_t* offsets, int64_t rays, int64_t samples_per_ray,
                                     int64_t capacity)
      : offsets_(offsets), rays_(rays), samples_per_ray_(samples_per_ray), capacity_(capacity) {}

  const int32_t* offsets_ = nullptr;
  int64_t rays_ = 0, samples_per_ray_ = 0, capacity_ = 0, longest_ray_ = limits::samples;
};

/// Samples as input: the interval [t_starts[i], t_ends[i]] of each. A call that needs no distances, such
/// as weights from alpha, takes a bare `segments` here.
struct intervals {
  segments layout;
  view<const float> t_starts, t_ends;

  intervals() = default;
  MARCHKIT_INLINE constexpr intervals(segments rays, view<const float> starts = {},
                                      view<const float> ends = {})
      : layout(rays), t_starts(starts), t_ends(ends) {}
  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(intervals)
  MARCHKIT_INLINE constexpr operator segments() const { return layout; }
  /// See segments::with_at_most().
  MARCHKIT_INLINE constexpr intervals with_at_most(int64_t samples) const {
    return {layout.with_at_most(samples), t_starts, t_ends};
  }
};

/// What a call with variable-size output found. It lives in the executor's memory.
struct sample_report {
  int64_t samples_needed = 0;           ///< The capacity that would hold every ray.
  int32_t samples = 0;                  ///< The samples stored: the last offset.
  int32_t whole_rays = 0;               ///< The leading rays that fit. Later rays are stored as empty.
  int32_t rays_at_sample_cap = 0;       ///< Rays with more samples than max_samples_per_ray.
  int32_t rays_at_step_limit = 0;       ///< Rays cut short by limits::steps_per_ray.
  int32_t rays_at_precision_limit = 0;  ///< Rays cut short where their step is too small for a float.
  int32_t invalid_rays = 0;  ///< Rays with a NaN, an infinite origin or direction, no direction or no grid.
  int32_t longest_ray = 0;   ///< The most samples on one ray, stored or not. A prune gives 0.
};

/// Samples as output, into the caller's memory. The capacity is the size of t_starts.
template <class Index>
struct basic_packed_samples {
  static_assert(sizeof(Index) == 4 || sizeof(Index) == 8, "marchkit: ray indices must have 32 or 64 bits.");
  using index_type = Index;

  span<int32_t> offsets;  ///< One more than there are rays.
  span<float> t_starts, t_ends;
  span<Index> ray_indices = {};           ///< Optional.
  sample_report* report = nullptr;        ///< Optional.
  int64_t longest_ray = limits::samples;  ///< For their use as input: see segments::with_longest_ray().

  MARCHKIT_INLINE constexpr int64_t capacity() const { return t_starts.size(); }
  MARCHKIT_INLINE constexpr operator segments() const {
    return segments::packed(offsets, capacity()).with_longest_ray(longest_ray);
  }
  MARCHKIT_INLINE operator intervals() const { return {operator segments(), t_starts, t_ends}; }
};

using packed_samples = basic_packed_samples<int32_t>;
using packed_samples64 = basic_packed_samples<int64_t>;

}  // namespace marchkit
