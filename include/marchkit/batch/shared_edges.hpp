#pragma once

#include "../core/bins.hpp"
#include "convert.hpp"
#include "detail/packing/edge_lister.hpp"

namespace marchkit {

/// Where shared_edges() writes, in the executor's memory. The capacity is the size of `values`; twice the
/// samples always suffices.
struct edge_list {
  span<int32_t> offsets;  ///< One more than there are rays.
  span<float> values;
  view<uint8_t> is_start, is_end;   ///< Whether a sample starts, or ends, at the edge.
  sample_report* report = nullptr;  ///< Optional. Its samples are edges.
};

constexpr int64_t shared_edges_scratch_bytes(int64_t rays) {
  return detail::scratch_arena::bytes_for<int64_t>(rays) + detail::ray_packer::scratch_bytes(rays);
}

/// Lists each ray's edges, once where a sample ends exactly at the next one's start: nerfacc's RayIntervals.
/// So the samples [0, 1], [1, 2] and [3, 4] give the edges (0, 1, 2, 3, 4), is_start (1, 1, 0, 1, 0) and
/// is_end (0, 1, 1, 0, 1). An empty ray has no edges. It keeps the leading rays that fit the
/// capacity. No output may overlap an input. The scratch is shared_edges_scratch_bytes(rays).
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
