#pragma once

/// @file
/// Compositing one ray with all lanes of a group, inside your own kernel.

#include "../ray/composite.hpp"
#include "scan.hpp"

namespace marchkit {

/// What one lane's sample adds to its ray, as `group_compositor::add()` returns it.
struct contribution {
  /// The sample's alpha times the transmittance in front of it, or 0 if it is left out.
  float weight = 0.0f;
  bool visible = false;  ///< False if the sample is past an early stop, and so left out.
};

/// Composites one ray front to back, with a sample from each lane of a group in each round. Every lane keeps
/// a compositor of its own, and all make the same calls. Each sample has `Channels` values. The sums do not
/// drift, however long the ray is.
template <int Channels>
class group_compositor {
 public:
  /// Starts a ray. Samples whose transmittance is below `early_stop_eps` will be left out, so 0 keeps them
  /// all.
  MARCHKIT_INLINE explicit group_compositor(float early_stop_eps = 0.0f)
      : threshold_(early_stop_eps > 0.0f ? early_stop_eps : -infinity) {}

  /// Adds a sample from each lane, in the order of the lanes, and returns this lane's share. `light` is the
  /// sample's own attenuation, `midpoint` its distance, and `values` its `Channels` floats. A lane without a
  /// sample passes a default `attenuation`.
  template <class Group>
  MARCHKIT_INLINE contribution add(const Group& lanes, attenuation light, float midpoint,
                                   const float* values) {
    const auto& group = detail::lanes_of(lanes);
    const attenuation through = over(seen_, group_inclusive_scan(group, light, front_to_back{}));
    const float below = group.shuffle_up(through.transmittance, 1);
    const float transmittance = group.rank() == 0 ? seen_.transmittance : below;
    const bool counts = !(transmittance < threshold_);
    const uint32_t visible = group.ballot(counts);
    if (visible == 0) return {};
    seen_ = group.shuffle(through, detail::highest_bit(visible));
    const float weight = counts ? transmittance * light.opacity : 0.0f;
    own_.depth = detail::add_weighed(weight, midpoint, own_.depth);
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) own_.color[c] = detail::add_weighed(weight, values[c], own_.color[c]);
    const contribution share{reaching_ * weight, counts};
    if (++rounds_ % rounds_in_float == 0) settle(group);
    return share;
  }

  /// Whether later samples would be left out, so that marching can stop. It is the same in every lane.
  MARCHKIT_INLINE bool saturated() const { return seen_.transmittance < threshold_; }

  /// Gives every lane the sums so far, before any background.
  template <class Group>
  MARCHKIT_INLINE composited<Channels> result(const Group& lanes) const {
    const auto& group = detail::lanes_of(lanes);
    composited<Channels> sums = reduced(group);
    if (rounds_ < rounds_in_float) return sums;
    sums.light = {reaching_ * seen_.transmittance, settled(group, opacity_sum) + reaching_ * seen_.opacity};
    sums.depth = detail::add_weighed(reaching_, sums.depth, settled(group, depth_sum));
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c)
      sums.color[c] = detail::add_weighed(reaching_, sums.color[c], settled(group, color_sums + c));
    return sums;
  }

 private:
  /// Floats would drift over many more, and doubles are slow on most GPUs.
  static constexpr uint32_t rounds_in_float = 256;
  /// The sums of the earlier rounds are dealt out to the lanes, so that a warp spends one double on them all.
  /// Sum i is in lane i % size, at settled_[i / size].
  static constexpr int transmittance_sum = 0, opacity_sum = 1, depth_sum = 2, color_sums = 3;

  template <class Group>
  MARCHKIT_INLINE composited<Channels> reduced(const Group& group) const {
    composited<Channels> sums{seen_, group_reduce(group, own_.depth)};
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) sums.color[c] = group_reduce(group, own_.color[c]);
    return sums;
  }

  template <class Group>
  MARCHKIT_INLINE float settled(const Group& group, int i) const {
    return group.shuffle(static_cast<float>(settled_[i / Group::size]), i % Group::size);
  }

  /// Moves the recent rounds into the doubles.
  template <class Group>
  MARCHKIT_INLINE void settle(const Group& group) {
    const composited<Channels> recent = reduced(group);
    const auto add_to = [&](int i, float x) {
      if (group.rank() == i % Group::size) settled_[i / Group::size] += detail::weigh(reaching_, x);
    };
    if (group.rank() == 0) {
      double& through = settled_[transmittance_sum];
      through = (rounds_ == rounds_in_float ? 1.0 : through) * detail::precise_transmittance(seen_);
    }
    add_to(opacity_sum, seen_.opacity);
    add_to(depth_sum, recent.depth);
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) add_to(color_sums + c, recent.color[c]);
    const float reached = reaching_;
    reaching_ = settled(group, transmittance_sum);
    if (threshold_ > 0.0f) threshold_ = saturated() ? infinity : threshold_ * (reached / reaching_);
    seen_ = {};
    own_ = {};
  }

  float threshold_;           // As a share of reaching_.
  float reaching_ = 1.0f;     // The transmittance in front of the recent rounds.
  attenuation seen_;          // Of the recent rounds.
  composited<Channels> own_;  // This lane's share of their sums, as if nothing were in front.
  uint32_t rounds_ = 0;
  double settled_[color_sums + Channels] = {};
};

}  // namespace marchkit
