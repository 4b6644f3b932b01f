#pragma once

// A segmented scan of one tile: serial within a lane, and Kogge-Stone across the lanes.
//
// Invariant: the operator's left argument is always the nearer to the ray's origin, and no result combines
// terms of two rays. So the operator need not commute, and other rays' rows may hold anything.

#include "../../../group/scan.hpp"
#include "../tile.hpp"

namespace marchkit::detail {

/// An associative operator and its identity. The left argument is always the nearer to the ray's origin.
template <class T, class Operator>
struct monoid {
  using value_type = T;

  MARCHKIT_INLINE T identity() const { return T{}; }
  MARCHKIT_INLINE T operator()(const T& front, const T& back) const { return Operator{}(front, back); }
};

/// For a direction in which an operation scans nothing.
struct no_scan {
  using value_type = nothing;

  MARCHKIT_INLINE nothing identity() const { return {}; }
  MARCHKIT_INLINE nothing operator()(nothing /*front*/, nothing /*back*/) const { return {}; }
};

/// By value, so that both sides are computed and the compiler predicates rather than branches.
template <class T>
MARCHKIT_INLINE T either(bool condition, T then, T otherwise) {
  return condition ? then : otherwise;
}

/// An exclusive scan of a tile that restarts at each ray. Going forward, result[j] combines the terms
/// before j on its ray; going backward, those after it. `carry` runs from tile to tile.
template <bool Backward, bool OneRay = false, class Group, class Monoid, int Items, class T>
MARCHKIT_INLINE void scan_tile(const Group& group, const Monoid& op, const tile<Items>& at,
                               const T (&terms)[Items], T& carry, T (&result)[Items]) {
  const uint32_t restarts = OneRay ? 0 : (Backward ? at.tails : at.heads);
  const auto extend = [&](const T& seen, const T& next) {
    return Backward ? op(next, seen) : op(seen, next);
  };
  const auto from_earlier = [&](const T& value, int n) {
    return Backward ? group.shuffle_down(value, n) : group.shuffle_up(value, n);
  };
  const int lane = group.rank(), position = Backward ? Group::size - 1 - lane : lane;

  T running = position == 0 ? carry : op.identity();
  if constexpr (Group::size > 1) {
    // Combine the lane's terms since its last restart.
    T own = running;
    MARCHKIT_UNROLL
    for (int step = 0; step < Items; ++step) {
      const int j = Backward ? Items - 1 - step : step;
      const T longer = extend(own, terms[j]);
      own = either(((restarts >> j) & 1u) != 0, terms[j], longer);
    }
    // A lane takes from earlier lanes as far back as the nearest one with a restart.
    const uint32_t restarting = OneRay ? 0 : group.ballot(restarts != 0);
    const int reach = Backward ? lowest_bit((restarting | 1u << (Group::size - 1)) >> lane)
                               : lane - highest_bit((restarting | 1u) & bits_through(lane));
    MARCHKIT_UNROLL
    for (int distance = 1; distance < Group::size; distance *= 2) {
      own = either(distance <= (OneRay ? position : reach), extend(from_earlier(own, distance), own), own);
    }
    const T earlier = from_earlier(own, 1);
    if (position != 0) running = earlier;
    carry = group.shuffle(own, Backward ? 0 : Group::size - 1);
  }
  // Go through the lane's terms again, from what reaches it.
  MARCHKIT_UNROLL
  for (int step = 0; step < Items; ++step) {
    const int j = Backward ? Items - 1 - step : step;
    result[j] = ((restarts >> j) & 1u) != 0 ? op.identity() : running;
    running = extend(result[j], terms[j]);
  }
  if constexpr (Group::size == 1) carry = running;
}

}  // namespace marchkit::detail
