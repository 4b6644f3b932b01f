#pragma once

// Writes the ray of each sample.

#include "segment_engine.hpp"

namespace marchkit::detail {

template <class Index>
struct ray_index_operation : segment_operation {
  static constexpr bool needs_rays = true;
  static constexpr int resident_warps = 40;

  view<Index> ray_indices;

  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             nothing /*data*/, const Unused& /*before*/, const Unused& /*after*/) const {
    store_rows(ray_indices, at, [&](int j, int /*channel*/) { return static_cast<Index>(at.rays[j]); });
  }
};

template <class Executor, class Index>
status write_ray_indices(const Executor& executor, const segments& layout, view<Index> ray_indices) {
  arguments check(executor);
  check.layout(layout).at_least("ray_indices", ray_indices, layout.capacity());
  return run_segments(executor, check, layout, ray_index_operation<Index>{{}, ray_indices});
}

}  // namespace marchkit::detail
