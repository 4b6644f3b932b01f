#pragma once

// Inverting one ray's piecewise-linear CDF with a group.

#include "bin_writer.hpp"
#include "ray_search.hpp"

namespace marchkit::detail {

/// Rays with up to this many edges are searched in shared memory.
inline constexpr int staged_edges = 288;

/// Floats that are known to be contiguous, which makes their addresses cheap.
struct float_row {
  const float* base;
  MARCHKIT_INLINE float operator()(int i) const { return base[i]; }
};

/// At least one bin. Bin i is [starts(i), ends(i)], over which the CDF goes from cdf(i) to cdf(i + 1).
template <class Cdf, class Positions>
struct binned_cdf {
  int bins;
  Cdf cdf;
  Positions starts, ends;

  MARCHKIT_INLINE float low() const { return starts(0); }
  MARCHKIT_INLINE float high() const { return ends(bins - 1); }

  MARCHKIT_INLINE float position(int bin, float level) const {
    const float below = cdf(bin), mass = cdf(bin + 1) - below, start = starts(bin), end = ends(bin);
    const float fraction = mass > 0.0f ? divide_exact(level - below, mass) : 0.0f;
    return fminf(fmaxf(fmaf(fraction, end - start, start), start), end);
  }
};

/// Calls visit(k, x[k - 1], x[k]) in lane k % size for k in [0, n), where x[k] is at (k + offset) / n of the
/// CDF's range. The x ascend if the bins do, whatever the CDF holds.
template <class Group, class Source, class Visit>
MARCHKIT_INLINE void for_each_quantile(const Group& group, const Source& source, int n, float offset,
                                       Visit visit) {
  constexpr int items = 3;
  const float low = source.low(), high = source.high();
  const float bottom = source.cdf(0), top = source.cdf(source.bins);
  const float step = divide_exact(top - bottom, static_cast<float>(n));
  // A level that rounded up to the top would land in the empty bins at the ray's end.
  const float ceiling = fmaxf(fmaf(fmaxf(fabsf(top), fabsf(bottom)), -0x1p-23f, top), bottom);
  float carry = 0.0f;
  MARCHKIT_NO_UNROLL
  for (int first = 0; first < n; first += items * Group::size) {
    float levels[items];
    int bins[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const int k = first + j * Group::size + group.rank();
      levels[j] = fminf(fmaf(static_cast<float>(k) + offset, step, bottom), ceiling);
    }
    last_not_above(source.cdf, source.bins, levels, bins);
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const int k = first + j * Group::size + group.rank();
      const float x = fminf(fmaxf(source.position(bins[j], levels[j]), low), high);
      const float previous = preceding(group, x, carry);
      if (k < n) visit(k, previous, x);
    }
  }
}

/// The centres convention, for a ray that gets at least one bin.
template <class Group, class Source, class Map>
MARCHKIT_INLINE void write_from_centers(const Group& group, const Source& source, float offset,
                                        const bin_writer<Map>& out) {
  const int n = out.bins();
  float first_edge = source.low(), last_edge = source.high();
  for_each_quantile(group, source, n, offset, [&](int k, float previous, float center) {
    out.center(k, center);
    if (k == 0) return;
    const float edge = halfway(previous, center);
    out.edge(k, edge);
    if (k == 1) first_edge = fmaxf(first_edge, previous - (edge - previous));
    if (k == n - 1) last_edge = fminf(last_edge, center + (center - edge));
  });
  if (group.rank() == 1 % Group::size) out.edge(0, first_edge);
  if (group.rank() == ((n - 1) & (Group::size - 1))) out.edge(n, last_edge);
}

struct cdf_stage {
  float cdf[staged_edges], edges[staged_edges];

  MARCHKIT_INLINE binned_cdf<float_row, float_row> source(int bins) const {
    return {bins, {cdf}, {edges}, {edges + 1}};
  }

  /// Copies a ray that fits, and gives the sum of this lane's part of the CDF.
  template <class Group>
  MARCHKIT_INLINE float load(const Group& group, view<const float> ray_edges, view<const float> ray_cdf) {
    // On a warp, all of a ray's loads are issued before the first is waited for.
    constexpr int items = Group::size == 1 ? 1 : staged_edges / 32;
    const auto n = static_cast<int>(ray_cdf.rows());
    float sum = 0.0f;
    MARCHKIT_NO_UNROLL
    for (int first = group.rank(); first < n; first += items * Group::size) {
      float levels[items], positions[items];
      MARCHKIT_UNROLL
      for (int j = 0; j < items; ++j) {
        const int i = first + j * Group::size;
        levels[j] = i < n ? ray_cdf(i) : 0.0f;
        positions[j] = i < n ? ray_edges(i) : 0.0f;
      }
      MARCHKIT_UNROLL
      for (int j = 0; j < items; ++j) {
        cdf[first + j * Group::size] = levels[j];
        edges[first + j * Group::size] = positions[j];
        sum += levels[j];
      }
    }
    return sum;
  }

  /// One bin.
  template <class Group>
  MARCHKIT_INLINE void make_uniform(const Group& group, float low, float high) {
    group.sync();
    if (group.rank() == 0) {
      cdf[0] = 0.0f;
      cdf[1] = 1.0f;
      edges[0] = low;
      edges[1] = high;
    }
    group.sync();
  }
};

}  // namespace marchkit::detail
