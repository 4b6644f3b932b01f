#pragma once

/// @file
/// Draws new bins along each ray from a distribution over its old ones.

#include "convert.hpp"
#include "detail/resample/bin_packing.hpp"
#include "detail/resample/center_resampling.hpp"
#include "detail/resample/edge_resampling.hpp"

namespace marchkit {

/// The options of the calls that draw bins.
struct resample_options {
  /// Whether the quantiles' offset `b` is one draw from [0, 1) for each ray, rather than 1/2.
  bool stratified = false;
  /// Where those draws come from.
  random_stream random = {};
};

/// Returns the bytes of scratch that `resample_edges()` needs for this input: about 4 for each sample and
/// each ray, or none for a dense layout of at most 256 samples a ray.
constexpr int64_t resample_scratch_bytes(const segments& samples) {
  if (samples.is_dense() && samples.samples_per_ray() <= detail::staged_bins) return 0;
  return detail::scratch_arena::bytes_for<float>(samples.capacity() + samples.rays());
}

/// Draws new bins by placing their centres at even quantiles of a CDF, as nerfacc 0.5 does.
///
/// Of a ray's `n` centres, centre `k` is where the piecewise-linear CDF reaches `(k + b) / n` of its range.
/// Inner edges lie halfway between centres. The outer two mirror their neighbours, within the input's range,
/// and for `n = 1` they are its ends. So the edges (0, 4) and `n = 2` give the centres (1, 3) and the edges
/// (0, 2, 4).
///
/// @param edges Each ray's ascending edges, with their layout.
/// @param cdf [edges] The CDF at each edge, with any range. One that rises by less than 1e-30, or is not
///   finite throughout, counts as uniform between the first edge and the last.
/// @param options Whether `b` is 1/2 or random.
/// @param output The arrays to fill, each of which is optional. Its layout says how many bins each ray gets:
///   `bin_layout::dense(rays, n)` with `n` at least 1, or the result of `resampled_offsets()`.
///
/// It needs no scratch. No output may overlap an input. A ray with no input that is given bins all the same
/// gets them at 0, with no width. With no rays, nothing is written.
template <class Executor>
status resample_centers(const Executor& executor, const ray_values& edges, view_argument<const float> cdf,
                        const resample_options& options, const ray_bins& output) {
  detail::arguments check(executor);
  return detail::run_center_resampling(
      executor, check,
      detail::center_task<detail::no_spacing>{
          edges, cdf, {}, {options.stratified, options.random}, output, 0.0f});
}

/// Draws new bins by placing their edges at even quantiles of the weights, as nerfacc 0.3 and nerfstudio do.
///
/// A ray's weights are padded evenly until they sum to at least 1e-5. Edge `j` of its `n` bins is then at
/// their quantile `(j + b) / (n + 1)`, and the centres are midpoints. So one sample [0, 3] and `n = 2` give
/// the edges (0.5, 1.5, 2.5).
///
/// @param samples The layout, and each sample's interval, in order along its ray. They may have gaps, in
///   which no edge falls.
/// @param weights [samples] A negative weight counts as 0. With one that is not finite, all the ray's samples
///   count alike.
/// @param options Whether `b` is 1/2 or random.
/// @param output The arrays to fill, each of which is optional. Its layout says how many bins each ray gets:
///   `bin_layout::dense(rays, n)` with `n` at least 1, or the result of `resampled_offsets()`.
///
/// The scratch is `resample_scratch_bytes(samples)`. No output may overlap an input. A ray with no samples
/// that is given bins all the same gets them at 0, with no width. With no rays, nothing is written.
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

/// Makes a packed layout for the output of `resample_centers()` or `resample_edges()`.
///
/// @param input The layout of that call's edges or samples.
/// @param counts [rays] How many bins each ray gets, or one number for all. The report counts a ray with a
///   negative entry as invalid.
/// @param output Receives the offsets. The leading rays that fit its capacity are kept whole, and the rest
///   are empty.
///
/// The scratch is `bin_offsets_scratch_bytes(rays)`. No output may overlap an input. A ray that is empty in
/// `input` gets no bins. No rays give the single offset 0.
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
