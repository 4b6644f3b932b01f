#pragma once

/// @file
/// Transmittance along one ray by tracking, which is unbiased and has no step to choose.
///
/// The field is a functor that takes a `vec3`, and optionally the ray's index, and gives the density there. A
/// density of NaN counts as 0. The `index` that these calls take is the ray's place in its batch, which picks
/// its draws.

#include "composite.hpp"
#include "detail/point_field.hpp"
#include "detail/voxel_walk.hpp"
#include "march.hpp"
#include "range_grid.hpp"

namespace marchkit {

/// The random draws of tracking, and a cap on its work.
struct tracking_options {
  /// The draws. Draw k of a ray depends only on this stream, the ray's global index and k, so change the
  /// counter for another estimate.
  random_stream random = {};
  /// Keeps only this many of each ray's candidates, the nearest ones. A ray with more ends with
  /// `ray_end::sample_cap`.
  int max_samples_per_ray = limits::steps_per_ray;
};

/// Checks that `max_samples_per_ray` is not negative.
MARCHKIT_INLINE status validate(const tracking_options& options) {
  if (options.max_samples_per_ray < 0)
    return detail::invalid("options.max_samples_per_ray", "must not be negative");
  return {};
}

/// A point at which a ray may collide with the medium. As a sample it has no width.
struct candidate_sample : sample {
  float majorant = 0.0f;  ///< The majorant of the cell that holds the point.
  /// A uniform draw from [0, 1). Delta tracking stops here if it is below `density / majorant`.
  float draw = 0.0f;
};

/// Gives the candidates of one ray, one at a time and from near to far. Make it with
/// `march_ray_candidates()`, and then use a range-for loop or `next()`.
class candidate_marcher {
 public:
  /// Takes the arguments of `march_ray_candidates()`.
  MARCHKIT_INLINE candidate_marcher(const ray& r, const majorant_grid& majorants,
                                    const tracking_options& options, int64_t index)
      : ray_(r),
        majorants_(majorants),
        walk_(r, majorants.geometry, 0, interchange_strides(majorants.geometry.shape().resolution)),
        draws_(options.random.bits(index), 0),
        allowance_(options.max_samples_per_ray),
        ending_(validate(options).ok() && majorants.geometry.is_plain() ? walk_.ending() : ray_end::invalid) {
  }

  /// Writes the next candidate to `result`. It returns false once there are no more.
  MARCHKIT_INLINE bool next(candidate_sample& result) {
    const uint64_t bits = draws_.bits(static_cast<uint64_t>(count_));
    depth_ += detail::to_exponential(static_cast<uint32_t>(bits));
    // What is left of the draw carries over from cell to cell.
    while (!(depth_ < cell_depth_)) {
      if (!walk_.goes_on() || ending_ != ray_end::complete) return false;
      depth_ -= cell_depth_;
      enter_cell();
    }
    if (count_ == allowance_) ending_ = ray_end::sample_cap;
    if (majorant_ == infinity) ending_ = ray_end::precision_limit;
    if (ending_ != ray_end::complete) return false;
    ++count_;
    // From the cell's start, so that a gap too small for t still counts.
    const float t = fminf(t_cell_ + detail::divide_exact(depth_, majorant_), walk_.t_start());
    result = {{t, t, ray_.at(t), ray_.direction}, majorant_, detail::to_uniform(bits)};
    return true;
  }

  /// Why the ray ended. It is final once `next()` has returned false. An infinite majorant ends a ray at the
  /// precision limit.
  MARCHKIT_INLINE ray_end ending() const { return ending_; }
  /// How many candidates it has given so far.
  MARCHKIT_INLINE int count() const { return count_; }

  ///@{
  /// Iterators that serve a range-for loop and nothing else. The loop uses the candidates up.
  MARCHKIT_INLINE detail::sample_iterator<candidate_marcher, candidate_sample> begin() {
    return detail::sample_iterator<candidate_marcher, candidate_sample>(*this);
  }
  MARCHKIT_INLINE detail::end_of_samples end() const { return {}; }
  ///@}

 private:
  MARCHKIT_INLINE static ivec3 interchange_strides(ivec3 n) { return {n.y * n.z, n.z, 1}; }

  MARCHKIT_INLINE void enter_cell() {
    majorant_ = majorants_[walk_.row()];
    t_cell_ = walk_.t_start();
    walk_.step();
    // The maximum turns infinity times no width into 0.
    cell_depth_ = fmaxf(detail::multiply_exact(majorant_, walk_.t_start() - t_cell_), 0.0f);
  }

  ray ray_;
  majorant_grid majorants_;
  detail::voxel_walk walk_;  // It is a cell ahead.
  detail::random_key draws_;
  int allowance_, count_ = 0;
  ray_end ending_;
  float majorant_ = 0.0f, t_cell_ = 0.0f;
  float depth_ = 0.0f, cell_depth_ = 0.0f;  // The majorant's optical depths, from the cell's start.
};

/// Draws the points at which one ray may collide, for a tracker of your own. They form a Poisson process
/// along the ray, whose rate is the majorant of the cell:
///
///     for (candidate_sample c : march_ray_candidates(r, majorants, options, i))
///       light *= 1 - fog(c.position) / c.majorant;
MARCHKIT_INLINE candidate_marcher march_ray_candidates(const ray& r, const majorant_grid& majorants,
                                                       const tracking_options& options, int64_t index = 0) {
  return {r, majorants, options, index};
}

/// What tracking found along one ray.
struct tracking_result {
  float transmittance = 1.0f;          ///< An estimate whose mean is the true one.
  float t = infinity;                  ///< Where delta tracking collided; infinite if it did not.
  int candidates = 0;                  ///< How often the field was called.
  int above_majorant = 0;              ///< How often it exceeded the majorant. Such a density is not clamped.
  ray_end ending = ray_end::complete;  ///< Unless this is complete, the estimate may miss part of the ray.
};

namespace detail {

MARCHKIT_INLINE float collision_chance(float density, float majorant) {
  return is_nan(density) || density == 0.0f ? 0.0f : divide_exact(density, majorant);
}

template <bool Delta, class Field>
MARCHKIT_INLINE tracking_result track_ray(const ray& r, const majorant_grid& majorants, const Field& field,
                                          const tracking_options& options, int64_t index) {
  candidate_marcher candidates(r, majorants, options, index);
  tracking_result result;
  attenuation light;
  for (candidate_sample c; light.transmittance != 0.0f && candidates.next(c);) {
    const float chance = collision_chance(value_at_point(field, c.position, index), c.majorant);
    result.above_majorant += chance > 1.0f ? 1 : 0;
    if constexpr (!Delta) {
      light = over(light, attenuation::of_alpha(chance));
    } else if (c.draw < chance) {
      light.transmittance = 0.0f;
      result.t = c.t_start;
    }
  }
  result.transmittance = light.transmittance;
  result.candidates = candidates.count();
  result.ending = candidates.ending();
  return result;
}

}  // namespace detail

/// Finds where a photon on one ray would collide, by delta tracking. It stops at a candidate with the
/// probability `density / majorant`. The transmittance is 0 if it stopped, and otherwise 1.
template <class Field>
MARCHKIT_INLINE tracking_result delta_track(const ray& r, const majorant_grid& majorants, const Field& field,
                                            const tracking_options& options, int64_t index = 0) {
  return detail::track_ray<true>(r, majorants, field, options, index);
}

/// Estimates the transmittance of one ray by ratio tracking, which multiplies `1 - density / majorant` over
/// the candidates. That has less variance than delta tracking, as shadow rays want, and stays unbiased where
/// the density exceeds a positive majorant.
template <class Field>
MARCHKIT_INLINE tracking_result ratio_track(const ray& r, const majorant_grid& majorants, const Field& field,
                                            const tracking_options& options, int64_t index = 0) {
  return detail::track_ray<false>(r, majorants, field, options, index);
}

}  // namespace marchkit
