#pragma once

// Between offsets and the other ways to say which ray a sample is on. Indices have 32 or 64 bits. No output
// may overlap an input.

#include "../core/atomic.hpp"
#include "detail/packing/ray_packer.hpp"
#include "detail/segments/segment_engine.hpp"

namespace marchkit {

/// What a conversion to offsets found, in the executor's memory. Unless it is ok, the offsets are safe to use
/// but meaningless.
struct conversion_report {
  uint32_t unsorted = 0;      ///< 1 if the rays' samples are not in order, end to end.
  uint32_t out_of_range = 0;  ///< 1 if an index, a start or a count is negative or too large.

  MARCHKIT_INLINE bool ok() const { return unsorted == 0 && out_of_range == 0; }
};

namespace detail {

template <class Array>
struct index_array {
  using type = stored_in<Array>;
  static_assert(std::is_integral_v<type> && std::is_signed_v<type> && sizeof(type) >= 4,
                "marchkit: indices must be signed integers of 32 or 64 bits.");
};
template <class Array>
using index_in = typename index_array<Array>::type;

template <class Index>
struct ray_index_operation : segment_operation {
  static constexpr bool stores = true, needs_rays = true;
  static constexpr int resident_warps = 40;

  view<Index> ray_indices;

  template <class Group>
  MARCHKIT_INLINE nothing load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& /*at*/) const {
    return {};
  }
  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             nothing /*data*/, const Unused& /*before*/, const Unused& /*after*/) const {
    store_rows(ray_indices, at, [&](int j, int /*channel*/) { return static_cast<Index>(at.rays[j]); });
  }
};

/// The first launch writes the offsets and clears the report; the second fills the report in.
template <class Index>
struct ray_index_conversion {
  view<const Index> ray_indices;
  span<int32_t> offsets;
  conversion_report* report;
  bool verifying;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (verifying) {
      if (ray_indices(i) < 0 || ray_indices(i) >= offsets.size() - 1) raise_flag(&report->out_of_range);
      if (i > 0 && ray_indices(i - 1) > ray_indices(i)) raise_flag(&report->unsorted);
      return;
    }
    if (i == 0) *report = {};
    offsets[i] = group_search(single_lane{}, 0, static_cast<int>(ray_indices.rows()),
                              [&](int at) { return ray_indices(at) >= i; });
  }
};

template <class Index>
struct packed_info_conversion {
  view<const Index, 2> packed_info;
  int64_t capacity;
  span<int32_t> offsets;
  conversion_report* report;
  bool verifying;

  MARCHKIT_INLINE int64_t clamped(int64_t ray, int column) const {
    return clamp<int64_t>(packed_info(ray, column), 0, capacity);
  }
  MARCHKIT_INLINE int64_t end_of(int64_t ray) const { return clamped(ray, 0) + clamped(ray, 1); }

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (verifying) {
      const bool in_range =
          packed_info(i, 0) == clamped(i, 0) && packed_info(i, 1) == clamped(i, 1) && end_of(i) <= capacity;
      if (!in_range) raise_flag(&report->out_of_range);
      if (i > 0 && end_of(i - 1) != clamped(i, 0)) raise_flag(&report->unsorted);
      return;
    }
    if (i == 0) *report = {};
    const int64_t first = packed_info.rows() > 0 ? clamped(0, 0) : 0;
    offsets[i] = static_cast<int32_t>(i == 0 ? first : lesser(end_of(i - 1), capacity));
  }
};

template <class Executor, class Conversion>
status convert_to_offsets(const Executor& executor, arguments<Executor>& check, Conversion conversion,
                          int64_t inputs) {
  check.require(conversion.offsets.size() > 0, "offsets", "must hold one more offset than there are rays");
  check.ray_count("offsets", conversion.offsets.size() - 1)
      .exactly("offsets", conversion.offsets, conversion.offsets.size());
  MARCHKIT_TRY(check.required_pointer("report", conversion.report).result());
  MARCHKIT_TRY(executor.for_each(conversion.offsets.size(), conversion));
  conversion.verifying = true;
  return executor.for_each(inputs, conversion);
}

template <class Index>
struct packed_info_writer {
  segments layout;
  view<Index, 2> packed_info;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    packed_info(ray, 0) = layout.offset(static_cast<int>(ray));
    packed_info(ray, 1) = layout.count(static_cast<int>(ray));
  }
};

/// Records count(ray) for each ray.
template <class Count>
struct count_packing : without_shared_memory {
  ray_packer packer;
  Count count;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task_index) const {
    const int task = static_cast<int>(task_index), ray = packer.ray_of(task, group.rank());
    const int64_t wanted = ray >= 0 ? count(ray) : 0;
    const bool valid = wanted >= 0 && wanted <= limits::samples;
    packer.record(group, task, valid ? static_cast<int>(wanted) : 0,
                  valid ? ray_end::complete : ray_end::invalid);
  }
};

/// Offsets and a report from count(ray). Takes ray_packer::scratch_bytes(rays) from the arena.
template <class Executor, class Count>
status pack_counts(const Executor& executor, int64_t rays, const Count& count, int64_t capacity,
                   span<int32_t> offsets, sample_report* report, scratch_arena& arena) {
  const ray_packer packer(rays, Executor::group_size, offsets, report, capacity, arena);
  MARCHKIT_TRY(executor.for_each_group(packer.tasks, count_packing<Count>{{}, packer, count}));
  MARCHKIT_TRY(packer.sums.scan(executor));
  return executor.for_each_group(packer.tasks + 1, offset_writer{{}, packer});
}

}  // namespace detail

/// Offsets (0, 2, 2, 3) give (0, 0, 2).
template <class Executor, class Indices>
status ray_indices_from_offsets(const Executor& executor, const segments& layout, Indices&& ray_indices) {
  const detail::ray_index_operation<detail::index_in<Indices>> op{{}, ray_indices};
  detail::arguments check(executor);
  check.layout(layout).at_least("ray_indices", op.ray_indices, layout.capacity());
  return detail::run_segments(executor, check, layout, op);
}

/// The reverse, for ascending indices; there are offsets.size() - 1 rays. The report says if they were not.
template <class Executor, class Indices>
status offsets_from_ray_indices(const Executor& executor, const Indices& ray_indices, span<int32_t> offsets,
                                conversion_report* report) {
  const detail::ray_index_conversion<detail::index_in<const Indices>> conversion{ray_indices, offsets, report,
                                                                                 false};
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
  const detail::packed_info_conversion<detail::index_in<view<Index>>> conversion{packed_info, capacity,
                                                                                 offsets, report, false};
  return detail::convert_to_offsets(executor, check, conversion, packed_info.rows());
}

/// Counts (2, 0, 1) give (0, 2, 2, 3). Like march(), it keeps the leading rays that fit the capacity and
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
