#pragma once

// Tracking for whole arrays, with the candidates of ray/tracking.hpp. A masked ray has none. No output may
// overlap an input.

#include "detail/tracing/sample_tracking.hpp"
#include "march.hpp"

namespace marchkit {

/// What a tracking call met, in the executor's memory. Unless all are 0, its estimates may be biased.
struct tracking_report {
  uint64_t above_majorant = 0;  ///< Candidates whose density exceeds their majorant.
  uint64_t rays_at_sample_cap = 0, rays_at_precision_limit = 0, invalid_rays = 0;
};

/// A row for each ray, as in tracking_result. Each is optional.
struct tracking_outputs {
  view<float> transmittance = {}, t = {};
  view<int32_t> candidates = {};
  tracking_report* report = nullptr;
};

/// Delta tracking through a field: a functor from a vec3, and optionally the ray's index, to the density. It
/// stores no candidates and needs no scratch.
template <class Executor, class Field>
status delta_track(const Executor& executor, const ray_batch& rays, const majorant_grid& majorants,
                   const Field& field, const tracking_options& options, const tracking_outputs& output) {
  return detail::track_rays</*Delta=*/true>(executor, {rays, majorants, options}, field, output);
}

/// Ratio tracking, likewise.
template <class Executor, class Field>
status ratio_track(const Executor& executor, const ray_batch& rays, const majorant_grid& majorants,
                   const Field& field, const tracking_options& options, const tracking_outputs& output) {
  return detail::track_rays</*Delta=*/false>(executor, {rays, majorants, options}, field, output);
}

/// A writer for candidates. Each array is optional, and has a row for each sample of the capacity.
struct candidate_writer {
  view<float, 3> positions = {};
  view<float> majorants = {}, draws = {};

  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const candidate_sample& s) const {
    if (positions.present()) positions.store3(index, s.position);
    if (majorants.present()) majorants(index) = s.majorant;
    if (draws.present()) draws(index) = s.draw;
  }
};

/// As march(), but the samples are candidates, for a field that runs in a launch of its own. Each starts and
/// ends at its t, and the writer gets a candidate_sample. The scratch is march_scratch_bytes(rays).
template <class Executor, class Output = packed_samples, class Writer>
status march_candidates(const Executor& executor, const ray_batch& rays, const majorant_grid& majorants,
                        const tracking_options& options, Output&& output, const Writer& writer,
                        const scratch_view& scratch) {
  return detail::list_candidates(executor, {rays, majorants, options}, detail::writable_samples(output),
                                 writer, scratch);
}

/// Delta tracking over those candidates, given the density at each as float, half or bfloat16. The scratch is
/// segment_scratch_bytes(samples).
template <class Executor, class Density>
status delta_track_samples(const Executor& executor, const intervals& samples, const Density& density,
                           view_argument<const float> majorants, view_argument<const float> draws,
                           const tracking_outputs& output, const scratch_view& scratch) {
  using operation = detail::tracking_operation<detail::stored_in<const Density>, tracking_outputs>;
  return detail::track_samples(executor, operation{{}, {}, samples, density, majorants, draws, output}, true,
                               scratch);
}

/// Ratio tracking, likewise. Its estimate is 1 less the opacity of the alphas density / majorant, so
/// compositing's backward pass gives its gradient.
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
