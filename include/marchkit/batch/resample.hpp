#pragma once

// Drawing new bins along each ray from a distribution over its old ones. The output's layout says how many a
// ray gets: bin_layout::dense(), or the result of resampled_offsets(). A ray with no input that is given bins
// all the same gets them at 0, with no width. No output may overlap an input.

#include "detail/resample/center_resampling.hpp"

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

namespace detail {

inline quantile_offsets offsets_for(const resample_options& options) {
  return {options.stratified, options.random};
}

struct edge_resampling {
  static constexpr int resident_warps = 32;
  static constexpr float least_total = 1e-5f;
  struct stage {
    float cdf[staged_bins + 1];
  };
  template <int Lanes>
  using shared = stage;

  intervals samples;
  view<const float> weights;
  quantile_offsets offsets;
  ray_bins output;
  float* long_cdfs;  ///< For rays that do not fit the stage: a row per sample and one per ray.

  template <class Group>
  MARCHKIT_INLINE static void fill_cdf(const Group& group, view<const float> w, float* cdf) {
    const auto n = static_cast<int>(w.rows());
    if (group.rank() == 0) cdf[0] = 0.0f;
    const float total = running_sums(
        group, n, [&](int i) { return is_finite(w(i)) ? greater(w(i), 0.0f) : infinity; },
        [&](int i, float sum) { cdf[i + 1] = sum; });
    const bool usable = is_finite(total);
    if (!usable || total < least_total) {
      const float padding = usable ? divide_exact(least_total - total, static_cast<float>(n)) : 1.0f;
      for (int i = group.rank() + 1; i <= n; i += Group::size)
        cdf[i] = fma_exact(static_cast<float>(i), padding, usable ? cdf[i] : 0.0f);
    }
    group.sync();
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, stage& staged, int64_t ray) const {
    const auto out = write_bins(output, ray);
    if (out.bins() == 0) return;
    const ray_rows rows(samples.layout, ray);
    if (rows.count == 0) {
      for (int k = group.rank(); k <= out.bins(); k += Group::size) out.edge_and_midpoint(k, 0.0f, 0.0f);
      return;
    }
    float* const cdf = rows.count <= staged_bins ? staged.cdf : long_cdfs + rows.first + ray;
    fill_cdf(group, rows.of(weights), cdf);
    const binned_cdf<float_row, strided_row> source{
        rows.count, {cdf}, row_at(samples.t_starts, rows.first), row_at(samples.t_ends, rows.first)};
    for_each_quantile(group, source, out.bins() + 1, offsets[ray],
                      [&](int k, float previous, float edge) { out.edge_and_midpoint(k, previous, edge); });
  }
};

}  // namespace detail

/// The centres convention, of nerfacc 0.5. `cdf` has a row for each of the ascending `edges`, and any range.
/// Of a ray's n centres, centre k is where the piecewise-linear CDF reaches (k + b) / n of its range. Inner
/// edges lie halfway between centres; the outer two mirror their neighbours, within the input's range, which
/// they are for n = 1. So the edges (0, 4) and n = 2 give the centres (1, 3) and the edges (0, 2, 4). A CDF
/// that rises by less than 1e-30, or is not finite throughout, counts as uniform between the first edge and
/// the last.
template <class Executor>
status resample_centers(const Executor& executor, const ray_values& edges, view<const float> cdf,
                        const resample_options& options, const ray_bins& output) {
  detail::arguments check(executor);
  return detail::run_center_resampling(
      executor, check,
      detail::center_task<detail::no_spacing>{edges, cdf, {}, detail::offsets_for(options), output, 0.0f});
}

/// The edges convention, of nerfacc 0.3 and nerfstudio. A ray's weights are padded evenly until they sum to
/// at least 1e-5, and edge j of its n bins is at their quantile (j + b) / (n + 1); centres are midpoints. So
/// one sample [0, 3] and n = 2 give the edges (0.5, 1.5, 2.5). Samples may have gaps, in which no edge falls.
/// A negative weight counts as 0; with a weight that is not finite, all the ray's samples count alike. The
/// scratch is resample_scratch_bytes(samples).
template <class Executor>
status resample_edges(const Executor& executor, const intervals& samples, view<const float> weights,
                      const resample_options& options, const ray_bins& output, const scratch_view& scratch) {
  const segments& layout = samples.layout;
  detail::arguments check(executor);
  check.samples(samples).at_least("weights", weights, layout.capacity()).random(options.random);
  detail::check_bins(check, output, layout.rays());
  MARCHKIT_TRY(check.result());
  const int64_t bytes = resample_scratch_bytes(layout);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.scratch(scratch, bytes, arena).result());
  float* const long_cdfs = bytes > 0 ? arena.take<float>(layout.capacity() + layout.rays()) : nullptr;
  return executor.for_each_group(
      layout.rays(),
      detail::edge_resampling{samples, weights, detail::offsets_for(options), output, long_cdfs});
}

/// A packed layout for the output of either convention: `counts` bins on each ray, and none on a ray that is
/// empty in `input`. Like march(), it keeps the leading rays that fit the capacity; the report counts a ray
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
