#pragma once

// Inverting one ray's piecewise-linear CDF with a group.

#include "ray_search.hpp"

namespace marchkit::detail {

/// Floats that are known to be contiguous, which makes their addresses cheap.
struct float_row {
  const float* base;

  MARCHKIT_INLINE float operator()(int i) const { return base[i]; }
  MARCHKIT_INLINE float_row from(int i) const { return {base + i}; }
};

struct strided_row {
  const float* base;
  int64_t stride;

  MARCHKIT_INLINE float operator()(int i) const { return base[i * stride]; }
  MARCHKIT_INLINE strided_row from(int i) const { return {base + i * stride, stride}; }
};

template <bool Contiguous = false>
MARCHKIT_INLINE auto row_at(const view<const float>& array, int first) {
  if constexpr (Contiguous) {
    return float_row{array.base()}.from(first);
  } else {
    return strided_row{array.base(), array.row_stride()}.from(first);
  }
}

/// At least one bin. Bin i is [starts(i), ends(i)], over which the CDF goes from cdf(i) to cdf(i + 1).
template <class Cdf, class Positions = Cdf>
struct binned_cdf {
  int bins;
  Cdf cdf;
  Positions starts, ends;

  MARCHKIT_INLINE float low() const { return starts(0); }
  MARCHKIT_INLINE float high() const { return ends(bins - 1); }

  MARCHKIT_INLINE float position(int bin, float level) const {
    const float below = cdf(bin), mass = cdf(bin + 1) - below, start = starts(bin), end = ends(bin);
    const float fraction = mass > 0.0f ? divide_roughly(level - below, mass) : 0.0f;
    return fminf(fmaxf(fma_exact(fraction, end - start, start), start), end);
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
  const float step = divide_roughly(top - bottom, static_cast<float>(n));
  // A level that rounded up to the top would land in the empty bins at the ray's end.
  const float ceiling = fmaxf(fma_exact(fmaxf(fabsf(top), fabsf(bottom)), -0x1p-23f, top), bottom);
  float carry = 0.0f;
  MARCHKIT_NO_UNROLL
  for (int first = 0; first < n; first += items * Group::size) {
    float levels[items];
    int bins[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      const int k = first + j * Group::size + group.rank();
      levels[j] = fminf(fma_exact(static_cast<float>(k) + offset, step, bottom), ceiling);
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

}  // namespace marchkit::detail
