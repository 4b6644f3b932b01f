#pragma once

#include "convert.hpp"
#include "detail/resample/bin_arguments.hpp"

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

namespace detail {

/// A group takes a ray. It counts, and writes once the offsets are known.
struct edge_lister : without_shared_memory {
  intervals samples;
  edge_list out;
  int64_t* counts;
  bool writing;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t ray) const {
    const ray_rows rows(samples.layout, ray);
    const view<const float> starts = rows.of(samples.t_starts), ends = rows.of(samples.t_ends);
    int64_t gaps = 0;
    for (int round = 0; round < rows.count; round += Group::size) {
      const int i = round + group.rank();
      const bool present = i < rows.count, after_gap = present && (i == 0 || starts(i) != ends(i - 1));
      const uint32_t found = group.ballot(after_gap);
      if (writing && present) {
        const int64_t end = out.offsets[ray] + gaps + i + count_bits(found & bits_through(group.rank()));
        if (end < out.offsets[ray + 1]) {
          if (after_gap) store(end - 1, starts(i), true, false);
          store(end, ends(i), i + 1 < rows.count && starts(i + 1) == ends(i), true);
        }
      }
      gaps += count_bits(found);
    }
    if (!writing && group.rank() == 0) counts[ray] = rows.count + gaps;
  }

 private:
  MARCHKIT_INLINE void store(int64_t edge, float t, bool is_start, bool is_end) const {
    out.values[edge] = t;
    out.is_start(edge) = is_start ? 1 : 0;
    out.is_end(edge) = is_end ? 1 : 0;
  }
};

}  // namespace detail

/// Lists each ray's edges, once where a sample ends exactly at the next one's start: nerfacc's RayIntervals.
/// So the samples [0, 1], [1, 2] and [3, 4] give the edges (0, 1, 2, 3, 4), is_start (1, 1, 0, 1, 0) and
/// is_end (0, 1, 1, 0, 1). An empty ray has no edges. Like march(), it keeps the leading rays that fit the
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

  detail::edge_lister lister{{}, samples, output, arena.take<int64_t>(rays), false};
  MARCHKIT_TRY(executor.for_each_group(rays, lister));
  MARCHKIT_TRY(detail::pack_counts(executor, rays, strided<const int64_t>(lister.counts, rays, 1), capacity,
                                   output.offsets, output.report, arena));
  lister.writing = true;
  return executor.for_each_group(rays, lister);
}

}  // namespace marchkit
