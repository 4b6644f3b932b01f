#pragma once

// Merges two ascending lists of edges by merge path: each lane searches for its own element.

#include "bin_writer.hpp"
#include "ray_search.hpp"

namespace marchkit::detail {

struct merged_value {
  float value;
  int source;
};

/// Element k of the stable merge of a and b; past the end, the last again with no source.
MARCHKIT_INLINE merged_value merged_at(const view<const float>& a, const view<const float>& b, int k) {
  const auto in_a = static_cast<int>(a.rows()), in_b = static_cast<int>(b.rows());
  if (in_a == 0 && in_b == 0) return {0.0f, -1};
  const auto place = static_cast<int>(lesser<int64_t>(k, a.rows() + b.rows() - 1));
  // How many of the elements before it come from a.
  const int i = group_search(single_lane{}, greater(place - in_b, 0), lesser(place, in_a),
                             [&](int taken) { return b(place - taken - 1) < a(taken); });
  const int j = place - i;
  const bool from_b = i == in_a || (j < in_b && b(j) < a(i));
  const int source = from_b ? in_a + j : i;
  return {from_b ? b(j) : a(i), place == k ? source : -1};
}

struct merge_pass : without_shared_memory {
  ray_values coarse, fine;
  ray_bins output;
  view<int32_t> sources;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t ray) const {
    const auto out = write_bins(output, ray);
    if (out.bins() == 0) return;
    const view<const float> a = ray_rows(coarse.layout, ray).of(coarse.values);
    const view<const float> b = ray_rows(fine.layout, ray).of(fine.values);
    float carry = 0.0f;
    for (int first = 0; first <= out.bins(); first += Group::size) {
      const int k = first + group.rank();
      const merged_value edge = merged_at(a, b, k);
      const float previous = preceding(group, edge.value, carry);
      if (k > out.bins()) continue;
      out.edge_and_midpoint(k, previous, edge.value);
      if (sources.present() && k < out.edge_rows().count) sources(out.edge_rows().first + k) = edge.source;
    }
  }
};

}  // namespace marchkit::detail
