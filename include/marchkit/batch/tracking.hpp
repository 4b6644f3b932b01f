#pragma once

/// @file
/// Delta tracking and ratio tracking for whole arrays, with the candidates of ray/tracking.hpp.

#include "detail/tracing/sample_tracking.hpp"
#include "march.hpp"

namespace marchkit {

/// What a tracking call met, in the executor's memory. Unless all counts are 0, its estimates may be biased.
/// Over stored candidates only `above_majorant` is counted, and the rest are in the report of
/// `march_candidates()`.
struct tracking_report {
  uint64_t above_majorant = 0;           ///< Candidates whose density exceeds their majorant.
  uint64_t rays_at_sample_cap = 0;       ///< Rays that `max_samples_per_ray` cut short.
  uint64_t rays_at_precision_limit = 0;  ///< Rays that met an infinite majorant.
  uint64_t invalid_rays = 0;             ///< Rays that are not valid.
};

/// Where the tracking calls write, with the members of `tracking_result`. Each member is optional.
struct tracking_outputs {
  view<float> transmittance = {};     ///< [rays] An estimate whose mean is the true transmittance.
  view<float> t = {};                 ///< [rays] Where delta tracking collided, or else infinity.
  view<int32_t> candidates = {};      ///< [rays] How many candidates were tested.
  tracking_report* report = nullptr;  ///< Receives this call's counts, in the executor's memory.
};

/// Runs delta tracking through a field: each ray stops at a candidate with the probability
/// `density / majorant`. So `t` is where a photon would collide, and the transmittance is 0 or 1. It stores
/// no candidates.
///
/// @param rays The batch of rays. One that is masked or not valid has no candidates.
/// @param majorants For each cell, a rate that the density there does not exceed.
/// @param field A functor from a `vec3`, and optionally the ray's index, to the density. NaN counts as 0.
/// @param options The random stream, and the most candidates on a ray.
/// @param output The arrays to fill and the report, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. A ray with no candidates gets the transmittance 1 and
/// an infinite `t`. With no rays, only the report is written, as zeros.
template <class Executor, class Field>
status delta_track(const Executor& executor, const ray_batch& rays, const majorant_grid& majorants,
                   const Field& field, const tracking_options& options, const tracking_outputs& output) {
  return detail::track_rays</*Delta=*/true>(executor, {rays, majorants, options}, field, output);
}

/// Runs ratio tracking through a field: the transmittance is the product of `1 - density / majorant` over a
/// ray's candidates. It stores no candidates, and `t` is always infinite.
///
/// @param rays The batch of rays. One that is masked or not valid has no candidates.
/// @param majorants For each cell, a rate that the density there does not exceed.
/// @param field A functor from a `vec3`, and optionally the ray's index, to the density. NaN counts as 0.
/// @param options The random stream, and the most candidates on a ray.
/// @param output The arrays to fill and the report, each of which is optional.
///
/// It needs no scratch. No output may overlap an input. A ray with no candidates gets the transmittance 1.
/// With no rays, only the report is written, as zeros.
template <class Executor, class Field>
status ratio_track(const Executor& executor, const ray_batch& rays, const majorant_grid& majorants,
                   const Field& field, const tracking_options& options, const tracking_outputs& output) {
  return detail::track_rays</*Delta=*/false>(executor, {rays, majorants, options}, field, output);
}

/// A writer for `march_candidates()` that stores the members of each `candidate_sample`. Each array is
/// optional, and has a row for each sample of the capacity.
struct candidate_writer {
  view<float, 3> positions = {};  ///< [samples, 3] Where to evaluate the density.
  view<float> majorants = {};     ///< [samples] The majorant there.
  view<float> draws = {};         ///< [samples] The random number that delta tracking tests there.

  /// Stores the candidate in row `index`.
  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const candidate_sample& s) const {
    if (positions.present()) positions.store3(index, s.position);
    if (majorants.present()) majorants(index) = s.majorant;
    if (draws.present()) draws(index) = s.draw;
  }
};

/// Lists each ray's candidates as packed samples, for a field that runs in a launch of its own. Each starts
/// and ends at its `t`. Evaluate them, and then call `delta_track_samples()` or `ratio_track_samples()`.
///
/// @param rays The batch of rays. One that is masked or not valid has no candidates.
/// @param majorants For each cell, a rate that the density there does not exceed.
/// @param options The random stream, and the most candidates on a ray.
/// @param output A `packed_samples` or a `sample_buffer`, which is filled as by `march()`.
/// @param writer A functor `writer(int index, int ray, const candidate_sample&)`, such as a
///   `candidate_writer`. It is called once for each candidate stored, in no order.
///
/// The scratch is `march_scratch_bytes(rays.size())`. No output may overlap an input. A ray with no
/// candidates stays in the layout, empty. No rays give the single offset 0.
template <class Executor, class Output = packed_samples, class Writer>
status march_candidates(const Executor& executor, const ray_batch& rays, const majorant_grid& majorants,
                        const tracking_options& options, Output&& output, const Writer& writer,
                        const scratch_view& scratch) {
  return detail::list_candidates(executor, {rays, majorants, options}, detail::writable_samples(output),
                                 writer, scratch);
}

/// Runs delta tracking over the candidates of `march_candidates()`, with the results of `delta_track()`.
///
/// @param samples The candidates.
/// @param density [samples] The density at each, as float, half or bfloat16.
/// @param majorants [samples] The majorant at each, from a `candidate_writer`.
/// @param draws [samples] The draw at each, from the same writer.
/// @param output The arrays to fill and the report, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. A ray with no candidates
/// gets the transmittance 1 and an infinite `t`. With no rays, only the report is written, as zeros.
template <class Executor, class Density>
status delta_track_samples(const Executor& executor, const intervals& samples, const Density& density,
                           view_argument<const float> majorants, view_argument<const float> draws,
                           const tracking_outputs& output, const scratch_view& scratch) {
  using operation = detail::tracking_operation<detail::stored_in<const Density>, tracking_outputs>;
  return detail::track_samples(executor, operation{{}, {}, samples, density, majorants, draws, output}, true,
                               scratch);
}

/// Runs ratio tracking over the candidates of `march_candidates()`, with the results of `ratio_track()`. Its
/// estimate is 1 minus the opacity of the alphas `density / majorant`, so compositing's backward pass gives
/// its gradient.
///
/// @param samples The candidates. A bare `segments` is enough.
/// @param density [samples] The density at each, as float, half or bfloat16.
/// @param majorants [samples] The majorant at each, from a `candidate_writer`.
/// @param output The arrays to fill and the report, each of which is optional.
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. A ray with no candidates
/// gets the transmittance 1. With no rays, only the report is written, as zeros.
template <class Executor, class Density>
status ratio_track_samples(const Executor& executor, const intervals& samples, const Density& density,
                           view_argument<const float> majorants, const tracking_outputs& output,
                           const scratch_view& scratch) {
  using operation = detail::tracking_operation<detail::stored_in<const Density>, tracking_outputs>;
  return detail::track_samples(executor, operation{{}, {}, samples, density, majorants, {}, output}, false,
                               scratch);
}

template <>
struct detail::writer_checker<candidate_writer> {
  template <class Arguments>
  static void run(Arguments& check, const candidate_writer& writer, int64_t capacity) {
    check.absent_or_at_least("writer.positions", writer.positions, capacity)
        .absent_or_at_least("writer.majorants", writer.majorants, capacity)
        .absent_or_at_least("writer.draws", writer.draws, capacity);
  }
};

}  // namespace marchkit
