#pragma once

// The offsets of packed bins and of their edges.

#include "../packing/count_packing.hpp"
#include "bin_arguments.hpp"

namespace marchkit::detail {

/// The counts for every call that makes offsets of bins, in one type so that they share their kernels.
struct bin_count {
  enum class rule { resampled, merged, edges };

  rule by;
  segments first, second;
  per_ray<int32_t> wanted;

  MARCHKIT_INLINE int64_t operator()(int ray) const {
    const int64_t n = first.count(ray);
    if (by == rule::merged) return greater<int64_t>(n + second.count(ray) - 1, 0);
    if (n == 0) return 0;
    return by == rule::edges ? n + 1 : wanted[ray];
  }
};

template <class Executor>
status pack_bins(const Executor& executor, arguments<Executor>& check, const bin_count& count,
                 const bin_offsets& out, const scratch_view& scratch) {
  const int64_t rays = count.first.rays();
  MARCHKIT_TRY(check.sample_count("output.capacity", out.capacity).result());
  check.exactly("output.bins", out.bins, rays + 1).absent_or_exactly("output.edges", out.edges, rays + 1);
  if (!out.edges.empty()) check.sample_count("output.capacity", out.capacity + rays);
  scratch_arena arena;
  check.pointer("output.report", out.report).scratch(scratch, ray_packer::scratch_bytes(rays), arena);
  MARCHKIT_TRY(check.result());
  scratch_arena reused = arena;
  MARCHKIT_TRY(pack_counts(executor, rays, count, out.capacity, out.bins, out.report, arena));
  if (out.edges.empty()) return {};
  const bin_count edges{bin_count::rule::edges, segments::packed(out.bins, out.capacity), {}, {}};
  return pack_counts(executor, rays, edges, out.edge_capacity(), out.edges, nullptr, reused);
}

}  // namespace marchkit::detail
