#pragma once

/// @file
/// Merges two ordered sets of samples on the same rays.

#include "detail/order/sample_merging.hpp"

namespace marchkit {

/// Finds the order that merges two sets of samples along each ray, by their keys. Of equal keys, the first
/// set's go first. It moves nothing: `gather_samples()`, in prune.hpp, applies the order to any array.
///
/// @param first The first set's layout and keys. The keys ascend along every ray, with NaN last.
/// @param second The same for the second set, which has the same number of rays.
/// @param offsets [rays + 1] Receives the merged offsets, from 0.
/// @param order [both capacities together] Receives where each live row came from. Row `i` of the first set
///   is `i`, and row `i` of the second is `first.layout.capacity() + i`.
///
/// It needs no scratch. No output may overlap an input. A ray may be empty in either set or in both. No rays
/// give the single offset 0.
template <class Executor>
status merge_samples(const Executor& executor, const ray_values& first, const ray_values& second,
                     span<int32_t> offsets, view_argument<int32_t> order) {
  const int64_t rays = first.layout.rays();
  detail::arguments check(executor);
  check.layout(first.layout, "first.layout").layout(second.layout, "second.layout");
  MARCHKIT_TRY(check.require(second.layout.rays() == rays, "second.layout", "must have the rays of the first")
                   .result());
  const int64_t capacity = first.layout.capacity() + second.layout.capacity();
  check.sample_count("order", capacity)
      .at_least("first.values", first.values, first.layout.capacity())
      .at_least("second.values", second.values, second.layout.capacity())
      .exactly("offsets", offsets, rays + 1)
      .at_least("order", order, capacity);
  check.values(
      [&](auto&& inspector) { return inspector.sorted("first.values", first.layout, first.values); });
  check.values(
      [&](auto&& inspector) { return inspector.sorted("second.values", second.layout, second.values); });
  MARCHKIT_TRY(check.result());
  MARCHKIT_TRY(executor.for_each(first.layout.capacity(), detail::rank_writer{first, second, false, order}));
  MARCHKIT_TRY(executor.for_each(second.layout.capacity(), detail::rank_writer{second, first, true, order}));
  return executor.for_each(rays + 1,
                           detail::merged_offset_writer{first.layout, second.layout, offsets.data()});
}

}  // namespace marchkit
