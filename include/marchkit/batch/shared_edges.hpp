#pragma once

/// @file
/// Lists the edges of packed samples, as nerfacc's `RayIntervals` holds them.

#include "../core/bins.hpp"
#include "convert.hpp"
#include "detail/packing/edge_lister.hpp"

namespace marchkit {

/// Where `shared_edges()` writes, in the executor's memory. The capacity is the size of `values`. Twice the
/// number of samples is always enough.
struct edge_list {
  span<int32_t> offsets;            ///< [rays + 1] Where each ray's edges begin.
  span<float> values;               ///< [capacity] Each edge's distance along its ray.
  view<uint8_t> is_start;           ///< [capacity] Whether a sample starts at the edge.
  view<uint8_t> is_end;             ///< [capacity] Whether a sample ends at the edge.
  sample_report* report = nullptr;  ///< Optional. What it counts as samples are edges.
};

/// Returns the bytes of scratch that `shared_edges()` needs for this many rays.
constexpr int64_t shared_edges_scratch_bytes(int64_t rays) {
  return detail::scratch_arena::bytes_for<int64_t>(rays) + detail::ray_packer::scratch_bytes(rays);
}

/// Lists each ray's edges, with only one where a sample ends exactly at the next one's start.
///
/// So the samples [0, 1], [1, 2] and [3, 4] give the edges (0, 1, 2, 3, 4), with `is_start` (1, 1, 0, 1, 0)
/// and `is_end` (0, 1, 1, 0, 1). This is nerfacc's `RayIntervals`.
///
/// @param samples The layout, and each sample's interval.
/// @param output The arrays to fill, of which only the report is optional. The leading rays that fit its
///   capacity are kept whole, and the rest are empty.
///
/// The scratch is `shared_edges_scratch_bytes(rays)`. No output may overlap an input. A ray with no samples
/// has no edges. No rays give the single offset 0.
template <class Executor>
status shared_edges(const Executor& executor, const intervals& samples, const edge_list& output,
                    const scratch_view& scratch) {
  const int64_t rays = samples.layout.rays(), capacity = output.values.size();
  detail::arguments check(executor);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.samples(samples).sample_count("output.values", capacity).result());
  check.exactly("output.offsets", output.offsets, rays + 1).exactly("output.values", output.values, capacity);
  check.exactly("output.is_start", output.is_start, capacity)
      .exactly("output.is_end", output.is_end, capacity);
  check.pointer("output.report", output.report);
  MARCHKIT_TRY(check.scratch(scratch, shared_edges_scratch_bytes(rays), arena).result());

  detail::edge_lister<edge_list> lister{{}, samples, output, arena.take<int64_t>(rays), false};
  MARCHKIT_TRY(executor.for_each_group(rays, lister));
  MARCHKIT_TRY(detail::pack_counts(executor, rays, strided<const int64_t>(lister.counts, rays, 1), capacity,
                                   output.offsets, output.report, arena));
  lister.writing = true;
  return executor.for_each_group(rays, lister);
}

}  // namespace marchkit
