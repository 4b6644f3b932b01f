#pragma once

// Between offsets and the other ways to say which ray a sample is on. Indices have 32 or 64 bits. No output
// may overlap an input.

#include "../ray/path.hpp"
#include "detail/packing/count_packing.hpp"
#include "detail/packing/offset_conversions.hpp"
#include "detail/segments/ray_indices.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// What a conversion to offsets found, in the executor's memory. Unless it is ok, the offsets are safe to use
/// but meaningless.
struct conversion_report {
  uint32_t unsorted = 0;      ///< 1 if the rays' samples are not in order, end to end.
  uint32_t out_of_range = 0;  ///< 1 if an index, a start or a count is negative or too large.

  MARCHKIT_INLINE bool ok() const { return unsorted == 0 && out_of_range == 0; }
};

/// Offsets (0, 2, 2, 3) give (0, 0, 2).
template <class Executor, class Indices>
status ray_indices_from_offsets(const Executor& executor, const segments& layout, Indices&& ray_indices) {
  return detail::write_ray_indices(executor, layout, view<detail::index_in<Indices>>(ray_indices));
}

/// The reverse, for ascending indices; there are offsets.size() - 1 rays. The report says if they were not.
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

/// nerfacc's (start, count) for each ray, as interleaved<2>(array).
template <class Executor, class Index>
status packed_info_from_offsets(const Executor& executor, const segments& layout,
                                view<Index, 2> packed_info) {
  MARCHKIT_TRY(
      detail::arguments(executor).layout(layout).exactly("packed_info", packed_info, layout.rays()).result());
  return executor.for_each(layout.rays(),
                           detail::packed_info_writer<detail::index_in<view<Index>>>{layout, packed_info});
}

/// The reverse, for rays that lie end to end within `capacity` samples. The report says if they did not.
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

/// Counts (2, 0, 1) give (0, 2, 2, 3). It keeps the leading rays that fit the capacity and
/// fills in the optional report, where a negative count is an invalid ray. The scratch is
/// march_scratch_bytes(rays).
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
