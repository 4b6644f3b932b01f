#pragma once

// Merges two ordered sets by rank: a sample's place is its place in its own set, plus the number of the other
// set's samples on its ray that go before it.
//
// Invariant: a search stays within the ray's rows and a place within the output, whatever the keys and
// offsets.

#include "../../../core/bins.hpp"
#include "../segments/segment_engine.hpp"

namespace marchkit::detail {

MARCHKIT_INLINE int rows_before(const segments& layout, int ray) {
  return greater(layout.offset(ray) - layout.offset(0), 0);
}

struct merged_offset_writer {
  segments first, second;
  int32_t* offsets;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    offsets[ray] = rows_before(first, static_cast<int>(ray)) + rows_before(second, static_cast<int>(ray));
  }
};

struct rank_operation : segment_operation {
  static constexpr bool needs_rays = true;

  ray_values own, other;
  bool is_second;
  view<int32_t> order;

  template <class Group>
  MARCHKIT_INLINE packet<float, items> load(const Group& /*group*/, nothing& /*shared*/,
                                            const tile<items>& at) const {
    return load_rows(own.values, at);
  }

  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const packet<float, items>& keys, const Unused& /*before*/,
                             const Unused& /*after*/) const {
    const int first_source = is_second ? static_cast<int>(other.layout.capacity()) : 0;
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      if (!at.has(j)) continue;
      const uint32_t key = ordered_bits(keys[j]);
      const int behind = group_search(single_lane{}, other.layout.offset(at.rays[j]),
                                      other.layout.offset(at.rays[j] + 1), [&](int i) {
                                        const uint32_t theirs = ordered_bits(other.values(i));
                                        return is_second ? theirs > key : theirs >= key;
                                      });
      const int row = at.first + j;
      order(greater(row - own.layout.offset(0), 0) + greater(behind - other.layout.offset(0), 0)) =
          first_source + row;
    }
  }
};

}  // namespace marchkit::detail
