#pragma once

// An exclusive sum in one launch, with no atomics and no scratch to clear.
//
// The method is scan-then-propagate, with the propagation left to the reader. The items are cut into at most
// 128 parts and a group scans each; a later kernel adds the earlier parts' totals as it reads.
//
// Invariant: an item's prefix is its entry of starts_in_part plus the totals of the parts before its own.

#include "../../../exec/executor.hpp"
#include "../../../group/scan.hpp"
#include "../scratch_arena.hpp"

namespace marchkit::detail {

/// The plainest item.
struct kept_count {
  int64_t samples = 0;
  friend MARCHKIT_INLINE kept_count operator+(kept_count a, kept_count b) { return {a.samples + b.samples}; }
};

/// Both types have a zero default and an int64_t `samples`, whose prefix is what gets stored. Total has
/// operator+, and an Item converts to it.
template <class Item, class Total = Item>
struct prefix_sums : without_shared_memory {
  static constexpr int most_parts = 128, items_per_lane = 4, part_granule = 128;

  Item* items = nullptr;
  int64_t* starts_in_part = nullptr;
  Total* part_totals = nullptr;
  int count = 0, part_size = 0, parts = 0;

  static constexpr int64_t scratch_bytes(int64_t n) {
    return scratch_arena::bytes_for<Item>(n) + scratch_arena::bytes_for<int64_t>(n) +
           scratch_arena::bytes_for<Total>(most_parts);
  }

  prefix_sums() = default;
  prefix_sums(int n, scratch_arena& arena)
      : items(arena.take<Item>(n)),
        starts_in_part(arena.take<int64_t>(n)),
        part_totals(arena.take<Total>(most_parts)),
        count(n),
        part_size(greater(divide_up(n, most_parts * part_granule), 1) * part_granule),
        parts(divide_up(n, part_size)) {}

  MARCHKIT_INLINE bool is_brief() const { return true; }

  /// Call once the items are written.
  template <class Executor>
  status scan(const Executor& executor) const {
    return executor.for_each_group(parts, *this);
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t part) const {
    const int begin = static_cast<int>(part) * part_size, end = begin + lesser(part_size, count - begin);
    Total own_total{};
    int64_t carry = 0;
    for (int round = begin; round < end; round += items_per_lane * Group::size) {
      const int first = round + group.rank() * items_per_lane;
      // Sum each lane's items, scan the lanes' sums, and spread those back over the items.
      int64_t sizes[items_per_lane], sum = 0;
      MARCHKIT_UNROLL
      for (int j = 0; j < items_per_lane; ++j) {
        const Item item = first + j < end ? items[first + j] : Item{};
        own_total = own_total + item;
        sizes[j] = item.samples;
        sum += item.samples;
      }
      const int64_t through = carry + group_inclusive_scan(group, sum);
      int64_t start = through - sum;
      MARCHKIT_UNROLL
      for (int j = 0; j < items_per_lane; ++j) {
        if (first + j < end) starts_in_part[first + j] = start;
        start += sizes[j];
      }
      carry = group.shuffle(through, Group::size - 1);
    }
    const Total sum = group_reduce(group, own_total);
    if (group.rank() == 0) part_totals[part] = sum;
  }

  /// The samples of all items before item i.
  template <class Group>
  MARCHKIT_INLINE int64_t start(const Group& group, int i) const {
    int64_t sum = group.rank() == 0 ? starts_in_part[i] : 0;
    const int earlier_parts = i / part_size;
    // A fixed count lets a warp's loads overlap.
    const int parts_read = Group::size > 1 ? int{most_parts} : earlier_parts;
    for (int first = 0; first < parts_read; first += Group::size)
      sum += first + group.rank() < earlier_parts ? part_totals[first + group.rank()].samples : 0;
    return group_reduce(group, sum);
  }

  template <class Group>
  MARCHKIT_INLINE Total total(const Group& group) const {
    Total sum{};
    for (int part = group.rank(); part < parts; part += Group::size) sum = sum + part_totals[part];
    return group_reduce(group, sum);
  }

  struct located {
    int item;
    int64_t start;
  };

  /// The item that holds a given sample, which must exist.
  template <class Group>
  MARCHKIT_INLINE located locate(const Group& group, int64_t sample) const {
    int part = 0;
    int64_t before = 0;
    MARCHKIT_NO_UNROLL
    for (; part + 1 < parts && before + part_totals[part].samples <= sample; ++part)
      before += part_totals[part].samples;
    const int begin = part * part_size, end = begin + lesser(part_size, count - begin);
    const int item =
        group_search(group, begin + 1, end, [&](int i) { return before + starts_in_part[i] > sample; }) - 1;
    return {item, before + starts_in_part[item]};
  }
};

}  // namespace marchkit::detail
