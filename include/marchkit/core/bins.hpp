#pragma once

// Rays cut into bins: intervals that lie end to end, so that n of them have n + 1 edges.

#include "segments.hpp"

namespace marchkit {

/// Some floats for each ray, such as its edges or its queries. The layout counts the floats.
struct ray_values {
  segments layout;
  view<const float> values;
};

/// Where each ray's rows are, in arrays with a row per bin and in arrays with a row per edge. In a packed
/// layout a ray without bins has no edges.
struct bin_layout {
  segments bins, edges;

  /// [rays][bins_per_ray] and [rays][bins_per_ray + 1].
  MARCHKIT_INLINE static constexpr bin_layout dense(int64_t rays, int64_t bins_per_ray) {
    return {segments::dense(rays, bins_per_ray),
            segments::dense(rays, detail::lesser(bins_per_ray, limits::samples) + 1)};
  }

  /// The bins of a ray that have both their edges: all, unless the offsets disagree.
  MARCHKIT_INLINE int count(int ray) const { return detail::clamp(edges.count(ray) - 1, 0, bins.count(ray)); }
};

/// Bins as output, into the caller's memory. Every array is optional, and layout.edges is needed only with
/// `edges`. Pass it on as the samples to composite, or as the edges of a later call.
struct ray_bins {
  bin_layout layout;
  span<float> t_starts = {}, t_ends = {};  ///< A row per bin.
  span<float> edges = {};                  ///< A row per edge.
  span<float> centers = {};                ///< A row per bin.

  MARCHKIT_INLINE constexpr operator segments() const { return layout.bins; }
  MARCHKIT_INLINE operator intervals() const { return {layout.bins, t_starts, t_ends}; }
  MARCHKIT_INLINE operator ray_values() const { return {layout.edges, edges}; }
};

/// The offsets of a packed bin_layout as output, into the caller's memory.
struct bin_offsets {
  int64_t capacity = 0;      ///< The rows of the per-bin arrays. Per-edge arrays have one more per ray.
  span<int32_t> bins = {};   ///< One more than there are rays.
  span<int32_t> edges = {};  ///< Likewise; optional.
  sample_report* report = nullptr;  ///< Optional. Its samples are bins.

  MARCHKIT_INLINE constexpr int64_t edge_capacity() const { return capacity + bins.size() - 1; }
  MARCHKIT_INLINE constexpr operator bin_layout() const {
    return {segments::packed(bins, capacity),
            edges.empty() ? segments() : segments::packed(edges, edge_capacity())};
  }
};

}  // namespace marchkit
