#pragma once

#include "../ray/composite.hpp"
#include "scan.hpp"

namespace marchkit {

struct contribution {
  float weight = 0.0f;
  bool visible = false;  ///< False past an early stop.
};

/// Composites one ray front to back, Group::size samples a round. Its sums do not drift, however long the
/// ray is.
template <int Channels>
class group_compositor {
 public:
  /// Samples whose transmittance is below `early_stop_eps` are left out.
  MARCHKIT_INLINE explicit group_compositor(float early_stop_eps = 0.0f)
      : threshold_(early_stop_eps > 0.0f ? early_stop_eps : -infinity) {}

  /// Adds a sample from each lane, in lane order, and returns the lane's share. A lane without one passes a
  /// default attenuation.
  template <class Group>
  MARCHKIT_INLINE contribution add(const Group& group, attenuation light, float midpoint,
                                   const float* values) {
    const attenuation through = over(seen_, group_inclusive_scan(group, light, front_to_back{}));
    const float below = group.shuffle_up(through.transmittance, 1);
    const float transmittance = reaching_ * (group.rank() == 0 ? seen_.transmittance : below);
    const uint32_t visible = group.ballot(!(transmittance < threshold_));
    if (visible == 0) return {};
    seen_ = group.shuffle(through, detail::highest_bit(visible));
    const contribution share =
        transmittance < threshold_ ? contribution{} : contribution{transmittance * light.opacity, true};
    own_.depth = detail::add_weighed(share.weight, midpoint, own_.depth);
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c)
      own_.color[c] = detail::add_weighed(share.weight, values[c], own_.color[c]);
    if (++rounds_ % rounds_in_float == 0) settle();
    return share;
  }

  /// Whether later samples would be left out. The same in every lane.
  MARCHKIT_INLINE bool saturated() const { return reaching_ * seen_.transmittance < threshold_; }

  /// The sums so far, in every lane.
  template <class Group>
  MARCHKIT_INLINE composited<Channels> result(const Group& group) const {
    composited<Channels> sums = own_;
    sums.light = seen_;
    if (rounds_ >= rounds_in_float) {
      sums.light = {reaching_ * seen_.transmittance,
                    static_cast<float>(settled_.opacity + reaching_ * seen_.opacity)};
      sums.depth = static_cast<float>(settled_.depth + own_.depth);
      MARCHKIT_UNROLL
      for (int c = 0; c != Channels; ++c)
        sums.color[c] = static_cast<float>(settled_.color[c] + own_.color[c]);
    }
    sums.depth = group_reduce(group, sums.depth);
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) sums.color[c] = group_reduce(group, sums.color[c]);
    return sums;
  }

 private:
  /// Floats would drift over many more, and doubles are slow on most GPUs.
  static constexpr uint32_t rounds_in_float = 256;

  struct settled_sums {
    double transmittance = 1.0, opacity = 0.0, depth = 0.0;
    double color[Channels > 0 ? Channels : 1] = {};
  };

  /// Moves the recent rounds into the doubles.
  MARCHKIT_INLINE void settle() {
    settled_.opacity += settled_.transmittance * seen_.opacity;
    settled_.transmittance *= detail::precise_transmittance(seen_);
    settled_.depth += own_.depth;
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) settled_.color[c] += own_.color[c];
    reaching_ = static_cast<float>(settled_.transmittance);
    seen_ = {};
    own_ = {};
  }

  float threshold_;
  float reaching_ = 1.0f;     // The transmittance in front of the recent rounds.
  attenuation seen_;          // Of the recent rounds.
  composited<Channels> own_;  // This lane's share of their sums.
  uint32_t rounds_ = 0;
  settled_sums settled_;
};

}  // namespace marchkit
