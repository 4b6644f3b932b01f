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

/// Takes a CDF's levels to a range from 0 to at most 8. Otherwise its differences could overflow, or be lost
/// beside its first level.
struct level_map {
  float scale, bottom;

  MARCHKIT_INLINE level_map(float first, float last) {
    const auto exponent = static_cast<int>(bit_cast<uint32_t>(fmaxf(fabsf(first), fabsf(last))) >> 23) - 127;
    scale = power_of_two(clamp(-exponent, -126, 126));
    bottom = first * scale;
  }
  /// Whether a CDF that starts at `first` is as good without it.
  MARCHKIT_INLINE static bool needless(float first, float rise) {
    return fabsf(first) <= rise && rise > 1e-20f && rise < 1e30f;
  }
  MARCHKIT_INLINE float operator()(float level) const { return fma_exact(level, scale, -bottom); }
};

template <class Row>
struct mapped_row {
  Row levels;
  level_map map;

  MARCHKIT_INLINE float operator()(int i) const { return map(levels(i)); }
};

/// Adds a level to a sum that is finite exactly if all its levels are: the factor keeps it from overflowing.
MARCHKIT_INLINE float note_finiteness(float sum, float level) { return add_product(level, 0x1p-40f, sum); }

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
    // In halves, since a width can overflow.
    const float x = 2.0f * fma_exact(fraction, halfway(end, -start), 0.5f * start);
    return fminf(fmaxf(x, start), end);
  }
};

/// Calls visit(k, x[k - 1], x[k]) in lane k % size for k in [0, n), where x[k] is at (k + offset) / n of the
/// CDF's range, which must be below 2^126. The x ascend if the bins do, whatever the CDF holds.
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
