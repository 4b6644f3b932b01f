#pragma once

/// @file
/// Conversions between offsets and the other ways to say which ray a sample is on.

#include "../ray/path.hpp"
#include "detail/packing/count_packing.hpp"
#include "detail/packing/offset_conversions.hpp"
#include "detail/segments/ray_indices.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// What a conversion to offsets found, in the executor's memory. Unless it is `ok()`, the offsets are safe to
/// use but meaningless.
struct conversion_report {
  uint32_t unsorted = 0;      ///< 1 if the rays' samples are not in order, end to end.
  uint32_t out_of_range = 0;  ///< 1 if an index, a start or a count is negative or too large.

  /// Returns whether the conversion found nothing wrong.
  MARCHKIT_INLINE bool ok() const { return unsorted == 0 && out_of_range == 0; }
};

/// Writes the index of each sample's ray, so the offsets (0, 2, 2, 3) give (0, 0, 2).
///
/// @param layout Which samples belong to which ray.
/// @param ray_indices [samples] Receives the indices, as signed integers of 32 or 64 bits.
///
/// It needs no scratch. The output must not overlap the offsets. Only live samples are written, so a call
/// with no rays or no samples writes nothing.
template <class Executor, class Indices>
status ray_indices_from_offsets(const Executor& executor, const segments& layout, Indices&& ray_indices) {
  return detail::write_ray_indices(executor, layout, view<detail::index_in<Indices>>(ray_indices));
}

/// Computes offsets from the index of each sample's ray, so (0, 0, 2) gives (0, 2, 2, 3) for three rays.
///
/// @param ray_indices [samples] Ascending signed integers of 32 or 64 bits. Every row counts.
/// @param offsets [rays + 1] Receives the offsets. Its size says how many rays there are.
/// @param report Required, in the executor's memory. It says if the indices were out of order or out of
///   range.
///
/// It needs no scratch. No output may overlap an input. With no samples, every offset is 0.
template <class Executor, class Indices>
status offsets_from_ray_indices(const Executor& executor, const Indices& ray_indices, span<int32_t> offsets,
                                conversion_report* report) {
  const detail::ray_index_conversion<detail::index_in<const Indices>, conversion_report> conversion{
      ray_indices, offsets, report, false};
  const int64_t n = conversion.ray_indices.rows();
  detail::arguments check(executor);
  check.sample_count("ray_indices", n).exactly("ray_indices", conversion.ray_indices, n);
  return detail::convert_to_offsets(executor, check, conversion, n);
}

/// Writes each ray's start and count, which is nerfacc's `packed_info`.
///
/// @param layout Which samples belong to which ray.
/// @param packed_info [rays, 2] Receives the pairs, as signed integers of 32 or 64 bits. Pass
///   `interleaved<2>(array)`.
///
/// It needs no scratch. The output must not overlap the offsets. A ray with no samples gets its offset and
/// the count 0. With no rays, nothing is written.
template <class Executor, class Index>
status packed_info_from_offsets(const Executor& executor, const segments& layout,
                                view<Index, 2> packed_info) {
  MARCHKIT_TRY(
      detail::arguments(executor).layout(layout).exactly("packed_info", packed_info, layout.rays()).result());
  return executor.for_each(layout.rays(),
                           detail::packed_info_writer<detail::index_in<view<Index>>>{layout, packed_info});
}

/// Computes offsets from each ray's start and count, which is nerfacc's `packed_info`.
///
/// @param packed_info [rays, 2] The pairs, as signed integers of 32 or 64 bits. Pass `interleaved<2>(array)`.
///   Each ray must start where the one before it ends, even if it has no samples.
/// @param capacity The number of samples within which all rays must lie.
/// @param offsets [rays + 1] Receives the offsets.
/// @param report Required, in the executor's memory. It says if the rays did not lie end to end within the
///   capacity.
///
/// It needs no scratch. No output may overlap an input. No rays give the single offset 0.
template <class Executor, class Index>
status offsets_from_packed_info(const Executor& executor, view<Index, 2> packed_info, int64_t capacity,
                                span<int32_t> offsets, conversion_report* report) {
  detail::arguments check(executor);
  check.sample_count("capacity", capacity)
      .exactly("packed_info", packed_info, packed_info.rows())
      .exactly("offsets", offsets, packed_info.rows() + 1);
  const detail::packed_info_conversion<detail::index_in<view<Index>>, conversion_report> conversion{
      packed_info, capacity, offsets, report, false};
  return detail::convert_to_offsets(executor, check, conversion, packed_info.rows());
}

/// Computes offsets from each ray's number of samples, so (2, 0, 1) gives (0, 2, 2, 3).
///
/// @param counts [rays] Signed integers of 32 or 64 bits. A negative count makes an invalid ray, with no
///   samples.
/// @param capacity The most samples to place. The leading rays that fit are kept whole, and the rest are
///   empty.
/// @param offsets [rays + 1] Receives the offsets.
/// @param report Null, or in the executor's memory. It gets the capacity needed and the number of invalid
///   rays.
///
/// The scratch is `march_scratch_bytes(rays)`. No output may overlap an input. No rays give the single offset
/// 0.
template <class Executor, class Counts>
status offsets_from_counts(const Executor& executor, const Counts& counts, int64_t capacity,
                           span<int32_t> offsets, sample_report* report, const scratch_view& scratch) {
  const view<const detail::index_in<const Counts>> input = counts;
  const int64_t n = input.rows();
  detail::arguments check(executor);
  detail::scratch_arena arena;
  MARCHKIT_TRY(
      check.ray_count("counts", n).exactly("counts", input, n).sample_count("capacity", capacity).result());
  check.exactly("offsets", offsets, n + 1).pointer("report", report);
  MARCHKIT_TRY(check.scratch(scratch, detail::ray_packer::scratch_bytes(n), arena).result());
  return detail::pack_counts(executor, n, input, capacity, offsets, report, arena);
}

}  // namespace marchkit
