#pragma once

// One ray's edges and CDF in a group's shared memory.

#include "inverse_cdf.hpp"

namespace marchkit::detail {

/// Rays with up to this many bins are searched in shared memory.
inline constexpr int staged_bins = 256;

/// A CDF of staged_bins bins, infinite past the ray's end.
struct padded_cdf : float_row {};

/// With every stride a constant, a step is a load, a comparison and an addition.
template <int Queries>
MARCHKIT_INLINE void last_not_above(const padded_cdf& key, int /*n*/, const float (&queries)[Queries],
                                    int (&found)[Queries]) {
  const auto* const bytes = reinterpret_cast<const char*>(key.base);
  uint32_t at[Queries] = {};
  MARCHKIT_UNROLL
  for (uint32_t stride = staged_bins / 2 * sizeof(float); stride >= sizeof(float); stride /= 2) {
    MARCHKIT_UNROLL
    for (int j = 0; j < Queries; ++j) {
      if (*reinterpret_cast<const float*>(bytes + at[j] + stride) <= queries[j]) at[j] += stride;
    }
  }
  MARCHKIT_UNROLL
  for (int j = 0; j < Queries; ++j) found[j] = static_cast<int>(at[j] / sizeof(float));
}

template <int Lanes>
struct cdf_stage {
  /// A lone lane would spend longer on the padding than on a short ray.
  static constexpr bool padded = Lanes > 1;
  static constexpr int rounds = staged_bins / Lanes + 1;

  float cdf[rounds * Lanes], edges[rounds * Lanes];

  MARCHKIT_INLINE auto source(int bins) const {
    using levels = conditional<padded, padded_cdf, float_row>;
    return binned_cdf<levels, float_row>{bins, levels{float_row{cdf}}, {edges}, {edges + 1}};
  }

  /// Copies n <= staged_bins + 1 rows, and gives note_finiteness() of this lane's part of the CDF.
  template <class Group, class Rows>
  MARCHKIT_INLINE float load(const Group& group, const Rows& ray_edges, const Rows& ray_cdf, int n) {
    float sum = 0.0f;
    if constexpr (padded) {
      // All of a ray's loads are issued before the first is waited for.
      float levels[rounds], positions[rounds];
      const int start = group.rank() < n ? group.rank() : 0;
      const Rows own_edges = ray_edges.from(start), own_cdf = ray_cdf.from(start);
      const int remaining = n - group.rank();
      MARCHKIT_UNROLL
      for (int j = 0; j < rounds; ++j) {
        levels[j] = j * Lanes < remaining ? own_cdf(j * Lanes) : infinity;
        positions[j] = j * Lanes < remaining ? own_edges(j * Lanes) : 0.0f;
      }
      MARCHKIT_UNROLL
      for (int j = 0; j < rounds; ++j) {
        cdf[j * Lanes + group.rank()] = levels[j];
        edges[j * Lanes + group.rank()] = positions[j];
        if (j * Lanes < remaining) sum = note_finiteness(sum, levels[j]);
      }
    } else {
      for (int i = 0; i < n; ++i) {
        edges[i] = ray_edges(i);
        cdf[i] = ray_cdf(i);
        sum = note_finiteness(sum, cdf[i]);
      }
    }
    group.sync();
    return sum;
  }

  template <class Group>
  MARCHKIT_INLINE void map_levels(const Group& group, int n, level_map map) {
    group.sync();
    MARCHKIT_NO_UNROLL
    for (int i = group.rank(); i < n; i += Lanes) cdf[i] = map(cdf[i]);
    group.sync();
  }

  /// One bin.
  template <class Group>
  MARCHKIT_INLINE void make_uniform(const Group& group, float low, float high) {
    group.sync();
    for (int i = group.rank(); i < (padded ? staged_bins : 2); i += Lanes) {
      cdf[i] = i < 2 ? static_cast<float>(i) : infinity;
      edges[i] = i == 0 ? low : high;
    }
    group.sync();
  }
};

}  // namespace marchkit::detail
