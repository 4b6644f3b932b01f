#pragma once

// Searching and summing along one ray.

#include "../../../core/view.hpp"
#include "../../../group/scan.hpp"

namespace marchkit::detail {

/// For each query, the last i in [0, n) whose key(i) is not above it, else 0. Every lane takes the same
/// steps, and the queries' loads overlap. Even for unsorted keys, a larger query never gets a smaller index.
template <int Queries, class Keys>
MARCHKIT_INLINE void last_not_above(const Keys& key, int n, const float (&queries)[Queries],
                                    int (&found)[Queries]) {
  MARCHKIT_UNROLL
  for (int& i : found) i = 0;
  MARCHKIT_NO_UNROLL
  while (n > 1) {
    const int half = n >> 1;
    MARCHKIT_UNROLL
    for (int j = 0; j < Queries; ++j) found[j] += key(found[j] + half) > queries[j] ? 0 : half;
    n -= half;
  }
}

/// The first of at least one key that is above the query, or else the last.
MARCHKIT_INLINE int key_above(const view<const float>& keys, float query) {
  const int last = static_cast<int>(keys.rows()) - 1;
  const float queries[] = {query};
  int found[1];
  last_not_above(keys, last, queries, found);
  return last == 0 || keys(found[0]) > query ? found[0] : found[0] + 1;
}

/// The value of the lane below, where lane 0 follows the last lane of the call before.
template <class Group>
MARCHKIT_INLINE float preceding(const Group& group, float value, float& carry) {
  const float rotated = group.shuffle(value, (group.rank() - 1) & (Group::size - 1));
  const float result = group.rank() == 0 ? carry : rotated;
  carry = rotated;
  return result;
}

/// Calls store(i, load(0) + ... + load(i)) for i in [0, n), and gives every lane the last of those sums.
template <class Group, class Load, class Store>
MARCHKIT_INLINE float running_sums(const Group& group, int n, Load load, Store store) {
  double carry = 0.0;  // A float would stop growing on a long ray.
  float total = 0.0f;
  for (int first = 0; first < n; first += Group::size) {
    const int i = first + group.rank();
    const float part = group_inclusive_scan(group, i < n ? load(i) : 0.0f);
    if (i < n) store(i, static_cast<float>(carry + part));
    carry += group.shuffle(part, lesser(n - first, int{Group::size}) - 1);
    total = static_cast<float>(carry);
  }
  return total;
}

}  // namespace marchkit::detail
