#pragma once

// Between offsets and ray indices or nerfacc's packed_info, with a thread for each ray or sample.

#include "../../../core/atomic.hpp"
#include "../../../group/scan.hpp"
#include "../arguments.hpp"

namespace marchkit::detail {

/// The first launch writes the offsets and clears the report; the second fills the report in.
template <class Index, class Report>
struct ray_index_conversion {
  view<const Index> ray_indices;
  span<int32_t> offsets;
  Report* report;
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

template <class Index, class Report>
struct packed_info_conversion {
  view<const Index, 2> packed_info;
  int64_t capacity;
  span<int32_t> offsets;
  Report* report;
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

}  // namespace marchkit::detail
