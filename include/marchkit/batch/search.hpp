#pragma once

/// @file
/// Searches and merges each ray's ascending values.

#include "convert.hpp"
#include "detail/resample/bin_packing.hpp"
#include "detail/resample/edge_merging.hpp"
#include "detail/resample/search_pass.hpp"

namespace marchkit {

/// Finds the two keys on its ray between which each query lies. `right` is the first key above the query,
/// capped at the ray's last key. `left` is the key before that, or the same key if that is the ray's first.
///
/// So the keys (0, 1, 2) and the queries (-1, 1, 5) give `left` (0, 1, 1) and `right` (0, 2, 2). Indices
/// count within the ray if the queries are dense, and within the whole array of keys if they are packed.
///
/// @param keys Each ray's ascending keys, with their layout. Keys out of order give meaningless results,
///   within bounds.
/// @param queries Each ray's queries, in any order, with their layout. A NaN is above every key.
/// @param left [queries] Receives indices, as signed integers of 32 or 64 bits. It may be an empty view of
///   its type, such as `view<int32_t>{}`.
/// @param right [queries] Likewise, in the same type.
///
/// It needs no scratch. No output may overlap an input. On a ray without keys, both indices are -1. With no
/// rays or no queries, nothing is written.
template <class Executor, class Left, class Right>
status search_sorted(const Executor& executor, const ray_values& keys, const ray_values& queries, Left&& left,
                     Right&& right) {
  const detail::search_pass<detail::index_in<Left>> pass{{}, keys, queries, left, right};
  detail::arguments check(executor);
  detail::check_edges(check, "keys", keys, keys.layout.rays());
  detail::check_values(check, "queries", queries, keys.layout.rays());
  check.absent_or_at_least("left", pass.left, queries.layout.capacity());
  MARCHKIT_TRY(check.absent_or_at_least("right", pass.right, queries.layout.capacity()).result());
  return executor.for_each_group(keys.layout.rays(), pass);
}

/// Merges each ray's coarse and fine edges, and writes the bins between them all. Of equal edges, the coarse
/// come first. So (0, 2) and (1, 3) give the edges (0, 1, 2, 3), and the sources (0, 2, 1, 3).
///
/// @param coarse Each ray's ascending edges, with their layout. Edges out of order give meaningless results,
///   within bounds.
/// @param fine More ascending edges, for the same rays.
/// @param output The arrays to fill, each of which is optional. Its layout is
///   `bin_layout::dense(rays, coarse + fine - 1)`, where those names count the edges on a ray, or it comes
///   from `merged_offsets()`. Where it gives a packed ray more bins than that, the last edge repeats, with
///   the source -1. Where it gives fewer, the last edges are left out.
/// @param sources [output's edges] Optional: receives each edge's place in the ray's coarse edges followed by
///   its fine ones. It needs `output.edges`.
///
/// It needs no scratch. No output may overlap an input. A ray with no edges that is given bins all the same
/// gets them at 0. With no rays, nothing is written.
template <class Executor>
status merge_edges(const Executor& executor, const ray_values& coarse, const ray_values& fine,
                   const ray_bins& output, view_argument<int32_t> sources = {}) {
  const int64_t rays = coarse.layout.rays();
  detail::arguments check(executor);
  detail::check_edges(check, "coarse", coarse, rays);
  detail::check_edges(check, "fine", fine, rays);
  detail::check_bins(check, output, rays);
  MARCHKIT_TRY(check.result());
  if (rays > 0 && coarse.layout.is_dense() && fine.layout.is_dense() && output.layout.bins.is_dense()) {
    const int64_t needed = coarse.layout.samples_per_ray() + fine.layout.samples_per_ray() - 1;
    const int64_t given = output.layout.bins.samples_per_ray();
    if (given != needed)
      return detail::invalid("output.layout.bins", "has the wrong number of bins on each ray", needed, given);
  }
  check.require(sources.rows() == 0 || !output.edges.empty(), "sources", "needs output.edges");
  MARCHKIT_TRY(check.absent_or_at_least("sources", sources, output.layout.edges.capacity()).result());
  return executor.for_each_group(rays, detail::merge_pass{{}, coarse, fine, output, sources});
}

/// Makes a packed layout for the output of `merge_edges()`. Each ray gets one bin fewer than it has edges in
/// both inputs together.
///
/// @param coarse The layout of the coarse edges.
/// @param fine The layout of the fine edges, for the same rays.
/// @param output Receives the offsets. The leading rays that fit its capacity are kept whole, and the rest
///   are empty.
///
/// The scratch is `bin_offsets_scratch_bytes(rays)`. No output may overlap an input. A ray with fewer than
/// two edges gets no bins. No rays give the single offset 0.
template <class Executor>
status merged_offsets(const Executor& executor, const segments& coarse, const segments& fine,
                      const bin_offsets& output, const scratch_view& scratch) {
  detail::arguments check(executor);
  detail::check_rays(check.layout(coarse, "coarse"), "fine", fine, coarse.rays());
  return detail::pack_bins(executor, check, {detail::bin_count::rule::merged, coarse, fine, {}}, output,
                           scratch);
}

}  // namespace marchkit
