#pragma once

// A binary search for each query, with a group for each ray.

#include "bin_arguments.hpp"
#include "ray_search.hpp"

namespace marchkit::detail {

template <class Index>
struct search_pass : without_shared_memory {
  ray_values keys, queries;
  view<Index> left, right;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t ray) const {
    const ray_rows key_rows(keys.layout, ray), rows(queries.layout, ray);
    const int base = queries.layout.is_dense() ? 0 : key_rows.first;
    for (int i = rows.first + group.rank(); i < rows.first + rows.count; i += Group::size) {
      const int above =
          key_rows.count > 0 ? base + key_above(key_rows.of(keys.values), queries.values(i)) : -1;
      if (left.present()) left(i) = above > base ? above - 1 : above;
      if (right.present()) right(i) = above;
    }
  }
};

}  // namespace marchkit::detail
