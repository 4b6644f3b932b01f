#pragma once

// Drawing new bins along each ray from a distribution over its old ones. The output's layout says how many a
// ray gets: bin_layout::dense(), or the result of resampled_offsets(). A ray with no input that is given bins
// all the same gets them at 0, with no width. No output may overlap an input.

#include "convert.hpp"
#include "detail/resample/bin_packing.hpp"
#include "detail/resample/center_resampling.hpp"
#include "detail/resample/edge_resampling.hpp"

namespace marchkit {

struct resample_options {
  /// Whether the quantiles' offset b is one draw from [0, 1) for each ray, rather than 1/2.
  bool stratified = false;
  random_stream random = {};
};

/// The scratch of resample_edges().
constexpr int64_t resample_scratch_bytes(const segments& samples) {
  if (samples.is_dense() && samples.samples_per_ray() <= detail::staged_bins) return 0;
  return detail::scratch_arena::bytes_for<float>(samples.capacity() + samples.rays());
}

/// The centres convention, of nerfacc 0.5. `cdf` has a row for each of the ascending `edges`, and any range.
/// Of a ray's n centres, centre k is where the piecewise-linear CDF reaches (k + b) / n of its range. Inner
/// edges lie halfway between centres; the outer two mirror their neighbours, within the input's range, which
/// they are for n = 1. So the edges (0, 4) and n = 2 give the centres (1, 3) and the edges (0, 2, 4). A CDF
/// that rises by less than 1e-30, or is not finite throughout, counts as uniform between the first edge and
/// the last.
template <class Executor>
status resample_centers(const Executor& executor, const ray_values& edges, view_argument<const float> cdf,
                        const resample_options& options, const ray_bins& output) {
  detail::arguments check(executor);
  return detail::run_center_resampling(
      executor, check,
      detail::center_task<detail::no_spacing>{
          edges, cdf, {}, {options.stratified, options.random}, output, 0.0f});
}

/// The edges convention, of nerfacc 0.3 and nerfstudio. A ray's weights are padded evenly until they sum to
/// at least 1e-5, and edge j of its n bins is at their quantile (j + b) / (n + 1); centres are midpoints. So
/// one sample [0, 3] and n = 2 give the edges (0.5, 1.5, 2.5). Samples may have gaps, in which no edge falls.
/// A negative weight counts as 0; with a weight that is not finite, all the ray's samples count alike. The
/// scratch is resample_scratch_bytes(samples).
template <class Executor>
status resample_edges(const Executor& executor, const intervals& samples, view_argument<const float> weights,
                      const resample_options& options, const ray_bins& output, const scratch_view& scratch) {
  const segments& layout = samples.layout;
  detail::arguments check(executor);
  check.samples(samples)
      .at_least("weights", weights, layout.capacity())
      .random(options.random)
      .in_order(samples, weights);
  detail::check_bins(check, output, layout.rays());
  MARCHKIT_TRY(check.result());
  const int64_t bytes = resample_scratch_bytes(layout);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.scratch(scratch, bytes, arena).result());
  float* const long_cdfs = bytes > 0 ? arena.take<float>(layout.capacity() + layout.rays()) : nullptr;
  return executor.for_each_group(
      layout.rays(),
      detail::edge_resampling{samples, weights, {options.stratified, options.random}, output, long_cdfs});
}

/// A packed layout for the output of either convention: `counts` bins on each ray, and none on a ray that is
/// empty in `input`. It keeps the leading rays that fit the capacity; the report counts a ray
/// with a negative count as invalid. The scratch is bin_offsets_scratch_bytes(rays).
template <class Executor>
status resampled_offsets(const Executor& executor, const segments& input, const per_ray<int32_t>& counts,
                         const bin_offsets& output, const scratch_view& scratch) {
  detail::arguments check(executor);
  check.layout(input, "input").each_ray("counts", counts, input.rays());
  if (!counts.is_array()) check.sample_count("counts", counts[0]);
  return detail::pack_bins(executor, check, {detail::bin_count::rule::resampled, input, {}, counts}, output,
                           scratch);
}

}  // namespace marchkit
