#pragma once

/// @file
/// Rays cut into bins. Bins are intervals that lie end to end, so n of them have n + 1 edges.

#include "segments.hpp"

namespace marchkit {

/// Some floats for each ray as input, such as its edges or its queries.
struct ray_values {
  segments layout;           ///< Which floats belong to which ray. It counts floats, not bins.
  view<const float> values;  ///< [layout.capacity()] The floats, ray after ray.
};

/// Says where each ray's rows are, both in arrays with a row per bin and in arrays with a row per edge. In a
/// packed layout, a ray without bins has no edges.
struct bin_layout {
  ///@{
  /// The layout of the arrays with a row per bin, and that of the arrays with a row per edge.
  segments bins, edges;
  ///@}

  /// The same number of bins on every ray. The arrays are `[rays, bins_per_ray]` and
  /// `[rays, bins_per_ray + 1]`.
  MARCHKIT_INLINE static constexpr bin_layout dense(int64_t rays, int64_t bins_per_ray) {
    return {segments::dense(rays, bins_per_ray),
            segments::dense(rays, detail::lesser(bins_per_ray, limits::samples) + 1)};
  }

  /// How many bins of a ray have both their edges. That is all of them, unless the two layouts disagree.
  MARCHKIT_INLINE int count(int ray) const { return detail::clamp(edges.count(ray) - 1, 0, bins.count(ray)); }
};

/// Bins as output, into the caller's memory. Every array is optional. Afterwards, pass it on as the samples
/// to composite, or as the edges of a later call.
struct ray_bins {
  bin_layout layout;  ///< Where each ray's rows go. `layout.edges` is needed only with `edges`.
  ///@{
  /// [bins] Where each bin starts and ends along its ray.
  span<float> t_starts = {}, t_ends = {};
  ///@}
  span<float> edges = {};    ///< [edges] The edges, of which neighbouring bins share one.
  span<float> centers = {};  ///< [bins] The point that was drawn for each bin, or else its midpoint.

  /// The layout of the bins.
  MARCHKIT_INLINE constexpr operator segments() const { return layout.bins; }
  /// The bins as the samples of a later call.
  MARCHKIT_INLINE operator intervals() const { return {layout.bins, t_starts, t_ends}; }
  /// The edges as the input of a later call.
  MARCHKIT_INLINE operator ray_values() const { return {layout.edges, edges}; }
};

/// The offsets of a packed `bin_layout` as output, into the caller's memory.
struct bin_offsets {
  /// How many rows the per-bin arrays have. The per-edge arrays have one more for each ray.
  int64_t capacity = 0;
  span<int32_t> bins = {};          ///< [rays + 1] Where each ray's bins start.
  span<int32_t> edges = {};         ///< [rays + 1] Where each ray's edges start. Optional.
  sample_report* report = nullptr;  ///< Optional. What it counts as samples are the bins.

  /// How many rows the per-edge arrays need: `capacity` plus the number of rays.
  MARCHKIT_INLINE constexpr int64_t edge_capacity() const { return capacity + bins.size() - 1; }
  /// The layout that these offsets describe, once a call has written them.
  MARCHKIT_INLINE constexpr operator bin_layout() const {
    return {segments::packed(bins, capacity),
            edges.empty() ? segments() : segments::packed(edges, edge_capacity())};
  }
};

}  // namespace marchkit
