#pragma once

// Cuts a group into teams of neighbouring lanes, with a ray for each team. Their size follows the batch: a
// small one needs many lanes a ray to fill a GPU, and a large one wastes least with few. All the teams of a
// group run in step.

#include "../../group/scan.hpp"

namespace marchkit::detail {

/// The most lanes for each ray, up to `group_size`, that keep a launch within `most_lanes`.
inline int lanes_per_ray(int64_t rays, int group_size, int64_t most_lanes) {
  int lanes = 1;
  while (lanes < group_size && 2 * rays * lanes <= most_lanes) lanes *= 2;
  return lanes;
}

/// A size that is known at compile time saves instructions.
template <int FixedSize = 0>
struct lane_teams {
  int chosen_size = FixedSize;  ///< A power of two.

  MARCHKIT_INLINE int size() const { return FixedSize > 0 ? FixedSize : chosen_size; }
  MARCHKIT_INLINE int count(int group_size) const {
    return group_size >> highest_bit(static_cast<uint32_t>(size()));
  }
  /// Which team a lane is in.
  template <class Group>
  MARCHKIT_INLINE int index(const Group& group) const {
    return group.rank() >> highest_bit(static_cast<uint32_t>(size()));
  }
  /// Its place in that team.
  template <class Group>
  MARCHKIT_INLINE int rank(const Group& group) const {
    return group.rank() & (size() - 1);
  }

  /// A team's bits of a ballot, from its first lane.
  template <class Group>
  MARCHKIT_INLINE uint32_t own_part(const Group& group, uint32_t ballot) const {
    return (ballot >> (group.rank() - rank(group))) & bits_through(size() - 1);
  }
  template <class Group>
  MARCHKIT_INLINE uint32_t votes(const Group& group, bool vote) const {
    return own_part(group, group.ballot(vote));
  }

  template <class Group, class T>
  MARCHKIT_INLINE T from_last(const Group& group, T value) const {
    return group.shuffle(value, group.rank() | (size() - 1));
  }

  /// For each value, the sum over the team's lanes up to this one.
  template <class Group, int Count>
  MARCHKIT_INLINE void running_sums(const Group& group, float (&values)[Count]) const {
    MARCHKIT_UNROLL
    for (int distance = 1; distance < Group::size; distance *= 2) {
      if (distance >= size()) break;
      MARCHKIT_UNROLL
      for (float& value : values) {
        const float below = group.shuffle_up(value, distance);
        if (rank(group) >= distance) value += below;
      }
    }
  }
};

}  // namespace marchkit::detail
