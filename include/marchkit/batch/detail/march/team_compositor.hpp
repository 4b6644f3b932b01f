#pragma once

// Composites a ray in each team of lanes, front to back.
//
// The lanes scan optical depth, which is one float and a plain sum, and each keeps its own share of the
// weighed values until the end. A float would drift over a long ray, so now and then the sums are put aside
// as doubles, which are too slow on most GPUs to use for every ray.
//
// Invariant: a team's lanes agree on its optical depth, so they stop together.

#include "../../../ray/composite.hpp"
#include "../lane_teams.hpp"

namespace marchkit::detail {

template <int Channels>
struct ray_sums {
  float thickness = 0.0f;
  float samples = 0.0f;  ///< A float holds the most that a ray can have.
  float depth = 0.0f, color[Channels] = {};
};

template <int Channels, class Teams>
class team_compositor {
  static constexpr int thickness_sum = 0, sample_sum = 1, depth_sum = 2, color_sums = 3,
                       sum_count = color_sums + Channels;

 public:
  /// Call put_aside() at least this often.
  static constexpr int rounds_in_float = 256;
  /// One for each team, in shared memory.
  struct earlier_sums {
    double values[sum_count];
  };

  /// A ray ends with the first sample that takes its optical depth above `thickest`.
  MARCHKIT_INLINE team_compositor(Teams teams, float thickest) : teams_(teams), thickest_(thickest) {}

  MARCHKIT_INLINE bool saturated() const { return seen_ > thickest_; }

  /// Adds a sample from each lane, in lane order. A lane without one passes no thickness.
  template <class Group>
  MARCHKIT_INLINE void add(const Group& group, bool present, float thickness, float midpoint,
                           const float* values) {
    const float below = group.shuffle_up(thickness, 1);
    float in_front[1] = {teams_.rank(group) == 0 ? seen_ : below};
    teams_.running_sums(group, in_front);
    seen_ = teams_.from_last(group, in_front[0] + thickness);
    const float weight = decay(in_front[0]) * opacity_of(thickness, decay(thickness));
    if (!present || in_front[0] > thickest_) return;
    own_[thickness_sum] += thickness;
    own_[sample_sum] += 1.0f;
    own_[depth_sum] = add_weighed(weight, midpoint, own_[depth_sum]);
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c)
      own_[color_sums + c] = add_weighed(weight, values[c], own_[color_sums + c]);
  }

  /// Leaves the sums since the last put_aside() in the team's last lane.
  template <class Group>
  MARCHKIT_INLINE void gather(const Group& group) {
    teams_.running_sums(group, own_);
  }

  /// After gather(). `first` says that nothing has been put aside yet.
  template <class Group>
  MARCHKIT_INLINE void put_aside(const Group& group, earlier_sums& earlier, bool first, float thickest) {
    float left = 0.0f;
    if (teams_.rank(group) == teams_.size() - 1) {
      const double reaching = first ? 1.0 : decay(static_cast<float>(earlier.values[thickness_sum]));
      MARCHKIT_UNROLL
      for (int i = 0; i < sum_count; ++i)
        earlier.values[i] =
            (first ? 0.0 : earlier.values[i]) + weigh(i < depth_sum ? 1.0 : reaching, double{own_[i]});
      left = static_cast<float>(thickest - earlier.values[thickness_sum]);
    }
    left = teams_.from_last(group, left);
    thickest_ = saturated() ? -infinity : fmaxf(left, 0.0f);
    seen_ = 0.0f;
    MARCHKIT_UNROLL
    for (float& sum : own_) sum = 0.0f;
  }

  /// In the team's last lane: after gather(), or from what has been put aside.
  MARCHKIT_INLINE ray_sums<Channels> result(const earlier_sums* earlier) const {
    const auto sum = [&](int i) {
      return earlier != nullptr ? static_cast<float>(earlier->values[i]) : own_[i];
    };
    ray_sums<Channels> sums{sum(thickness_sum), sum(sample_sum), sum(depth_sum)};
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) sums.color[c] = sum(color_sums + c);
    return sums;
  }

 private:
  Teams teams_;
  float thickest_, seen_ = 0.0f;  // Both leave out what has been put aside.
  float own_[sum_count] = {};
};

}  // namespace marchkit::detail
