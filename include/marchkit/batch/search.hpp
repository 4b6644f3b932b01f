#pragma once

// Searching and merging each ray's ascending values. Values out of order give meaningless results, within
// bounds. No output may overlap an input.

#include "convert.hpp"
#include "detail/resample/bin_packing.hpp"
#include "detail/resample/edge_merging.hpp"
#include "detail/resample/search_pass.hpp"

namespace marchkit {

/// For each query, `right` is the first of its ray's keys that is above it, capped at the ray's last key, and
/// `left` is the key before that, if the ray has one. Indices count within the ray for dense queries, and
/// within the whole array of keys for packed ones. So the keys (0, 1, 2) and the queries (-1, 1, 5) give left
/// (0, 1, 1) and right (0, 2, 2). A NaN is above every key, and a ray without keys gives -1. The outputs have
/// 32 or 64 bits and a row per query; either may be an absent view.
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

/// The bins between all of a ray's coarse and fine edges, in order; of equal edges the coarse come first. So
/// (0, 2) and (1, 3) give the edges (0, 1, 2, 3), and the sources (0, 2, 1, 3): each edge's place in the
/// ray's coarse edges followed by its fine ones. `sources` is optional, and needs output.edges. The layout is
/// bin_layout::dense(rays, coarse + fine - 1), or from merged_offsets(). Where it gives a packed ray more
/// bins than that, the last edge (or 0) repeats with the source -1; where fewer, the last are left out.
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

/// A packed layout for merge_edges(), from the layouts of its inputs. It keeps the leading rays
/// that fit the capacity. The scratch is bin_offsets_scratch_bytes(rays).
template <class Executor>
status merged_offsets(const Executor& executor, const segments& coarse, const segments& fine,
                      const bin_offsets& output, const scratch_view& scratch) {
  detail::arguments check(executor);
  detail::check_rays(check.layout(coarse, "coarse"), "fine", fine, coarse.rays());
  return detail::pack_bins(executor, check, {detail::bin_count::rule::merged, coarse, fine, {}}, output,
                           scratch);
}

}  // namespace marchkit
