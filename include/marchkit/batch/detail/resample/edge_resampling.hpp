#pragma once

// The edges convention, by inverse transform sampling: a group sums a ray's weights into a CDF, and inverts
// it.

#include "center_resampling.hpp"

namespace marchkit::detail {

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
    float total = 0.0f;
    // A second try scales down weights whose sum is too large to divide by, or for a float.
    MARCHKIT_NO_UNROLL
    for (int attempt = 0; attempt < 2 && (attempt == 0 || total > 1e30f); ++attempt) {
      const float scale = attempt == 0 ? 1.0f : 0x1p-64f;
      total = running_sums(
          group, n, [&](int i) { return is_finite(w(i)) ? greater(w(i), 0.0f) * scale : infinity; },
          [&](int i, float sum) { cdf[i + 1] = sum; });
    }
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

}  // namespace marchkit::detail
