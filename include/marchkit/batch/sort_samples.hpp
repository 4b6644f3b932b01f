#pragma once

/// @file
/// Orders samples by ray, and then by a float key. On the GPU the sort is CUB's, so there include
/// host/sort.cuh in place of this header.

#include "detail/order/sample_sorting.hpp"

namespace marchkit {

/// Returns the bytes of scratch for sorting this many samples, or a layout of this capacity: 25 for each,
/// plus half a MiB.
constexpr int64_t sort_scratch_bytes(int64_t samples) {
  return detail::sort_arrays::scratch_bytes(detail::clamp<int64_t>(samples, 0, limits::samples));
}

/// Finds the order of each ray's samples by their keys. The sort is stable, and NaN goes last.
///
/// It moves nothing: `gather_samples()`, in prune.hpp, applies the order to any array. On the GPU, include
/// host/sort.cuh. The time follows the capacity, and not the live count.
///
/// @param layout Which samples belong to which ray, in the input and in the result.
/// @param keys [samples] What to sort by, such as `t_starts`.
/// @param order [samples] Receives the order: row `i` of the result is row `order[i]` of the input.
///
/// The scratch is `sort_scratch_bytes(layout.capacity())`. The output must not overlap an input. Only live
/// samples are written, so a call with no rays or no samples writes nothing.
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

/// Finds the order of loose samples by ray and then by key, and the offsets that they then have. The sort is
/// stable, and NaN goes last. On the GPU, include host/sort.cuh.
///
/// @param ray_indices [samples] Each sample's ray, in any order, as a signed integer of 32 or 64 bits. A
///   sample whose index is no ray's is dropped. The checking mode refuses an index that is too large.
/// @param keys [samples] What to sort by within a ray.
/// @param offsets [rays + 1] Receives the result's offsets. Its size says how many rays there are, and the
///   last offset counts the samples that are left.
/// @param order [samples] Receives the order: row `i` of the result is row `order[i]` of the input.
///
/// The scratch is `sort_scratch_bytes(samples)`. No output may overlap an input. With no samples, every
/// offset is 0.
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
