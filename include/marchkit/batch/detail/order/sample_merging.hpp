#pragma once

// Merges two ordered sets by rank, with a thread for each sample: its place is its place in its own set, plus
// the number of the other set's samples on its ray that go before it.
//
// Invariant: a search stays within the ray's rows and a place within the output, whatever the keys and
// offsets.

#include "../../../core/bins.hpp"
#include "../../../group/scan.hpp"
#include "../live_rows.hpp"

namespace marchkit::detail {

MARCHKIT_INLINE int rows_before(const segments& layout, int row) {
  return greater(row - layout.offset(0), 0);
}

struct merged_offset_writer {
  segments first, second;
  int32_t* offsets;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const auto ray = static_cast<int>(i);
    offsets[ray] = rows_before(first, first.offset(ray)) + rows_before(second, second.offset(ray));
  }
};

struct rank_writer {
  ray_values own, other;
  bool is_second;
  view<int32_t> order;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (!is_live(own.layout, i)) return;
    const auto row = static_cast<int>(i);
    const int ray = group_search(single_lane{}, 0, static_cast<int>(own.layout.rays()) - 1,
                                 [&](int r) { return own.layout.offset(r + 1) > row; });
    const uint32_t key = ordered_bits(own.values(row));
    const int behind =
        group_search(single_lane{}, other.layout.offset(ray), other.layout.offset(ray + 1), [&](int k) {
          const uint32_t theirs = ordered_bits(other.values(k));
          return is_second ? theirs > key : theirs >= key;
        });
    order(rows_before(own.layout, row) + rows_before(other.layout, behind)) =
        row + (is_second ? static_cast<int>(other.layout.capacity()) : 0);
  }
};

}  // namespace marchkit::detail
