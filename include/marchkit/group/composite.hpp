#pragma once

#include "../ray/composite.hpp"
#include "scan.hpp"

namespace marchkit {

struct contribution {
  float weight = 0.0f;
  bool visible = false;  ///< False past an early stop.
};

/// Composites one ray front to back, Group::size samples a round.
template <int Channels>
class group_compositor {
 public:
  /// Samples whose transmittance is below `early_stop_eps` are left out.
  MARCHKIT_INLINE explicit group_compositor(float early_stop_eps = 0.0f)
      : threshold_(early_stop_eps > 0.0f ? early_stop_eps : -infinity) {}

  /// Adds a sample from each lane, in lane order, and returns the lane's share. A lane without one passes a
  /// default attenuation and finite values.
  template <class Group>
  MARCHKIT_INLINE contribution add(const Group& group, attenuation light, float midpoint,
                                   const float* values) {
    const attenuation through = over(seen_, group_inclusive_scan(group, light, front_to_back{}));
    const float below = group.shuffle_up(through.transmittance, 1);
    const float transmittance = group.rank() == 0 ? seen_.transmittance : below;
    const uint32_t visible = group.ballot(!(transmittance < threshold_));
    if (visible == 0) return {};
    seen_ = group.shuffle(through, detail::highest_bit(visible));
    if (transmittance < threshold_) return {};
    const float weight = transmittance * light.opacity;
    own_.depth = detail::add_product(weight, midpoint, own_.depth);
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) own_.color[c] = detail::add_product(weight, values[c], own_.color[c]);
    return {weight, true};
  }

  /// Whether later samples would be left out. The same in every lane.
  MARCHKIT_INLINE bool saturated() const { return seen_.transmittance < threshold_; }

  /// The sums so far, in every lane.
  template <class Group>
  MARCHKIT_INLINE composited<Channels> result(const Group& group) const {
    composited<Channels> sums{seen_, group_reduce(group, own_.depth)};
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) sums.color[c] = group_reduce(group, own_.color[c]);
    return sums;
  }

 private:
  float threshold_;
  attenuation seen_;
  composited<Channels> own_;  // This lane's share of the sums.
};

}  // namespace marchkit
