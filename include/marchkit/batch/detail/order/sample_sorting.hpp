#pragma once

// Sorts samples by one key of 64 bits, which holds the ray above the float. A row that is on no ray gets a
// ray past the last, so that a GPU need not know how many are live.

#include <algorithm>

#include "../live_rows.hpp"
#include "../segments/segment_engine.hpp"

namespace marchkit::detail {

/// Keys with their rows, and as much room again. After a sort, `keys` and `rows` hold the result.
struct sort_arrays {
  uint64_t *keys, *spare_keys;
  int32_t *rows, *spare_rows;
  int count, key_bits;
  scratch_view workspace;

  /// CUB's radix sort asks for less than a byte a key, and a few tables.
  static constexpr int64_t scratch_bytes(int64_t n) { return 25 * n + (int64_t{1} << 19); }

  sort_arrays(int64_t n, int64_t rays, scratch_arena& arena)
      : keys(arena.take<uint64_t>(n)),
        spare_keys(arena.take<uint64_t>(n)),
        rows(arena.take<int32_t>(n)),
        spare_rows(arena.take<int32_t>(n)),
        count(static_cast<int>(n)),
        key_bits(33 + highest_bit(static_cast<uint32_t>(rays))),
        workspace(arena.rest()) {}
};

MARCHKIT_INLINE uint64_t sort_key(int64_t ray, float key) {
  return static_cast<uint64_t>(ray) << 32 | ordered_bits(key);
}

/// An executor sorts by an overload of this, which keeps equal keys in order. host/sort.cuh has the GPU's.
template <class Executor, enable_if<std::is_base_of_v<runs_on_host, Executor>> = 0>
status sort_keyed_rows(const Executor& executor, sort_arrays& arrays) {
  const uint64_t* const keys = arrays.keys;
  std::sort(arrays.rows, arrays.rows + arrays.count,
            [keys](int32_t a, int32_t b) { return keys[a] != keys[b] ? keys[a] < keys[b] : a < b; });
  arrays.keys = arrays.spare_keys;
  return executor.for_each(arrays.count, [&](int64_t i) { arrays.keys[i] = keys[arrays.rows[i]]; });
}

template <class Executor, class = void>
inline constexpr bool can_sort = false;
template <class Executor>
inline constexpr bool can_sort<
    Executor, void_t<decltype(sort_keyed_rows(declval<const Executor&>(), declval<sort_arrays&>()))>> = true;

template <class Executor>
status run_sort(const Executor& executor, sort_arrays& arrays) {
  static_assert(can_sort<Executor>,
                "marchkit: sorting on the GPU needs CUB, so include <marchkit/host/sort.cuh>.");
  if constexpr (can_sort<Executor>) {
    return arrays.count > 0 ? sort_keyed_rows(executor, arrays) : status{};
  } else {
    return {};
  }
}

/// With no indices, every row starts on no ray.
template <class Index>
struct indexed_key_writer {
  view<const Index> ray_indices;
  view<const float> values;
  int64_t rays;
  uint64_t* keys;
  int32_t* rows;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int64_t ray = ray_indices.present() ? ray_indices(i) : -1;
    keys[i] = ray >= 0 && ray < rays ? sort_key(ray, values(i)) : sort_key(rays, 0.0f);
    rows[i] = static_cast<int32_t>(i);
  }
};

struct packed_key_operation : segment_operation {
  static constexpr bool needs_rays = true;

  view<const float> values;
  view<uint64_t> keys;

  template <class Group>
  MARCHKIT_INLINE packet<float, items> load(const Group& /*group*/, nothing& /*shared*/,
                                            const tile<items>& at) const {
    return load_rows(values, at);
  }
  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const packet<float, items>& data, const Unused& /*before*/,
                             const Unused& /*after*/) const {
    store_rows(keys, at, [&](int j, int /*channel*/) { return sort_key(at.rays[j], data[j]); });
  }
};

struct sorted_offset_writer {
  const uint64_t* keys;
  int count;
  int32_t* offsets;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    offsets[ray] = group_search(single_lane{}, 0, count,
                                [&](int i) { return static_cast<int64_t>(keys[i] >> 32) >= ray; });
  }
};

/// The sorted rows start at 0, and a layout's live ones may not.
struct order_writer {
  segments layout;
  const int32_t* rows;
  view<int32_t> order;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (is_live(layout, i)) order(i) = rows[i - layout.offset(0)];
  }
};

}  // namespace marchkit::detail
