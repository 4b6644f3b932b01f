#pragma once

// Lists the distinct edges of each ray's samples, by count, scan and write.

#include "../../../core/bits.hpp"
#include "../../../exec/executor.hpp"
#include "../ray_rows.hpp"

namespace marchkit::detail {

/// A group takes a ray. It counts, and writes once the offsets are known.
template <class Output>
struct edge_lister : without_shared_memory {
  intervals samples;
  Output out;
  int64_t* counts;
  bool writing;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t ray) const {
    const ray_rows rows(samples.layout, ray);
    const view<const float> starts = rows.of(samples.t_starts), ends = rows.of(samples.t_ends);
    int64_t gaps = 0;
    for (int round = 0; round < rows.count; round += Group::size) {
      const int i = round + group.rank();
      const bool present = i < rows.count, after_gap = present && (i == 0 || starts(i) != ends(i - 1));
      const uint32_t found = group.ballot(after_gap);
      if (writing && present) {
        const int64_t end = out.offsets[ray] + gaps + i + count_bits(found & bits_through(group.rank()));
        if (end < out.offsets[ray + 1]) {
          if (after_gap) store(end - 1, starts(i), true, false);
          store(end, ends(i), i + 1 < rows.count && starts(i + 1) == ends(i), true);
        }
      }
      gaps += count_bits(found);
    }
    if (!writing && group.rank() == 0) counts[ray] = rows.count + gaps;
  }

 private:
  MARCHKIT_INLINE void store(int64_t edge, float t, bool is_start, bool is_end) const {
    out.values[edge] = t;
    out.is_start(edge) = is_start ? 1 : 0;
    out.is_end(edge) = is_end ? 1 : 0;
  }
};

}  // namespace marchkit::detail
