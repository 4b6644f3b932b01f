#pragma once

// Orders samples by ray and then by a float key. The sort is stable, and NaN goes last. It moves nothing: row
// i of the result is row order[i] of the input, which gather_samples(), in prune.hpp, applies to any array.
// On the GPU the sort is CUB's, so there include host/sort.cuh in place of this header. No output may overlap
// an input.

#include "detail/order/sample_sorting.hpp"

namespace marchkit {

/// The scratch for this many samples, or this capacity: 25 bytes for each, and half a MiB.
constexpr int64_t sort_scratch_bytes(int64_t samples) {
  return detail::sort_arrays::scratch_bytes(detail::clamp<int64_t>(samples, 0, limits::samples));
}

/// Within each ray of a layout, which is also the result's. Only its live rows of `order` are written, but
/// the time follows the capacity.
template <class Executor>
status sort_samples(const Executor& executor, const segments& layout, view_argument<const float> keys,
                    view_argument<int32_t> order, const scratch_view& scratch) {
  const int64_t n = layout.capacity();
  detail::arguments check(executor);
  detail::scratch_arena arena;
  check.layout(layout).at_least("keys", keys, n).at_least("order", order, n);
  MARCHKIT_TRY(check.scratch(scratch, sort_scratch_bytes(n), arena).result());
  detail::sort_arrays arrays(n, layout.rays(), arena);
  MARCHKIT_TRY(executor.for_each(
      n, detail::indexed_key_writer<int32_t>{{}, {}, layout.rays(), arrays.keys, arrays.rows}));
  MARCHKIT_TRY(detail::run_segments(executor, check, layout,
                                    detail::packed_key_operation{{}, keys, span<uint64_t>(arrays.keys, n)}));
  MARCHKIT_TRY(detail::run_sort(executor, arrays));
  return executor.for_each(n, detail::order_writer{layout, arrays.rows, order});
}

/// From each sample's ray, in any order. It also writes the result's offsets, of which there is one more than
/// there are rays. A sample whose index is no ray's is dropped, so the last offset counts those that are
/// left; the checking mode refuses an index that is too large.
template <class Executor, class Indices>
status sort_samples(const Executor& executor, const Indices& ray_indices, view_argument<const float> keys,
                    span<int32_t> offsets, view_argument<int32_t> order, const scratch_view& scratch) {
  using index = detail::index_in<const Indices>;
  const view<const index> indices = ray_indices;
  const int64_t n = indices.rows(), rays = offsets.size() - 1;
  detail::arguments check(executor);
  detail::scratch_arena arena;
  check.require(rays >= 0, "offsets", "must hold one more offset than there are rays")
      .ray_count("offsets", rays)
      .exactly("offsets", offsets, rays + 1);
  check.sample_count("ray_indices", n)
      .exactly("ray_indices", indices, n)
      .at_least("keys", keys, n)
      .at_least("order", order, n);
  check.values(
      [&](auto&& inspector) { return inspector.below("ray_indices", detail::all_rows(n), indices, rays); });
  MARCHKIT_TRY(check.scratch(scratch, sort_scratch_bytes(n), arena).result());
  detail::sort_arrays arrays(n, rays, arena);
  MARCHKIT_TRY(
      executor.for_each(n, detail::indexed_key_writer<index>{indices, keys, rays, arrays.keys, arrays.rows}));
  MARCHKIT_TRY(detail::run_sort(executor, arrays));
  MARCHKIT_TRY(
      executor.for_each(rays + 1, detail::sorted_offset_writer{arrays.keys, arrays.count, offsets.data()}));
  return executor.for_each(n, detail::order_writer{segments::packed(offsets, n), arrays.rows, order});
}

}  // namespace marchkit
