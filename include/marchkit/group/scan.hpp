#pragma once

/// @file
/// Scans and reductions over the lanes of a group. Every lane must make the call. The operator must be
/// associative, and its left argument comes from the lower lanes.

#include "../core/bits.hpp"
#include "../core/operators.hpp"
#include "group.hpp"

namespace marchkit {

/// Gives each lane the values of lane 0 through itself, combined with `op`. That is their sum by default.
template <class Group, class T, class Operator = plus>
MARCHKIT_INLINE T group_inclusive_scan(const Group& group, T value, Operator op = {}) {
  const auto& lanes = detail::lanes_of(group);
  MARCHKIT_UNROLL
  for (int distance = 1; distance < detail::lanes_in<Group>::size; distance *= 2) {
    const T below = lanes.shuffle_up(value, distance);
    if (lanes.rank() >= distance) value = op(below, value);
  }
  return value;
}

/// Gives each lane the values of the lanes below it, combined with `op`. Lane 0 gets `identity`.
template <class Group, class T, class Operator = plus>
MARCHKIT_INLINE T group_exclusive_scan(const Group& group, T value, T identity = {}, Operator op = {}) {
  const auto& lanes = detail::lanes_of(group);
  const T below = lanes.shuffle_up(group_inclusive_scan(lanes, value, op), 1);
  return lanes.rank() == 0 ? identity : below;
}

/// Gives every lane the values of all lanes, combined with `op` in the order of the lanes.
template <class Group, class T, class Operator = plus>
MARCHKIT_INLINE T group_reduce(const Group& group, T value, Operator op = {}) {
  const auto& lanes = detail::lanes_of(group);
  return lanes.shuffle(group_inclusive_scan(lanes, value, op), detail::lanes_in<Group>::size - 1);
}

namespace detail {

/// The lowest i in [low, high) at which a monotone predicate holds, else high. Every lane probes.
template <class Group, class Predicate>
MARCHKIT_INLINE int group_search(const Group& group, int low, int high, Predicate holds) {
  constexpr uint32_t parts = Group::size + 1;
  while (low < high) {
    const int stride = static_cast<int>(static_cast<uint32_t>(high - low) / parts) + 1;
    const int64_t probe = low + static_cast<int64_t>(group.rank() + 1) * stride - 1;
    const int failed = count_bits(group.ballot(probe < high && !holds(static_cast<int>(probe))));
    low += failed * stride;
    if (failed < Group::size && stride - 1 < high - low) high = low + stride - 1;
  }
  return low;
}

}  // namespace detail
}  // namespace marchkit
