#pragma once

/// @file
/// The state and the options of a batch that is rendered chunk by chunk.

#include "background.hpp"

namespace marchkit {

/// A batch of rays that is rendered chunk by chunk, with the picture so far. The arrays are in the executor's
/// memory and must not overlap. A `resumable_batch` owns them for you.
struct resumable_state {
  /// [rays] The first `*live_count` entries are the unfinished rays, in ascending order.
  span<int32_t> live_rays;
  /// How many rays are unfinished. It is required.
  int32_t* live_count = nullptr;
  /// [rays] The step at which each ray goes on.
  span<int32_t> next_steps;
  /// [rays] The share of the light that has passed all samples so far.
  view<float> transmittance;
  /// [rays] The sum of the weights so far.
  view<float> opacity;
  /// [rays, channels] Optional: the colour so far. It gains the background when its ray retires.
  view<float, dynamic_channels> color = {};
  /// [rays] Optional: `sum(weight * midpoint)` so far.
  view<float> depth = {};
  /// [rays, channels + 3] Optional: what each round's rounding loses. Without it, the sums drift after about
  /// a thousand rounds.
  view<float, dynamic_channels> remainders = {};

  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(resumable_state)
  /// Returns the number of rays, finished or not.
  MARCHKIT_INLINE int64_t rays() const { return live_rays.size(); }
};

/// The options of `composite_chunk()` and `retire_rays()`, in resumable.hpp.
struct resumable_options {
  /// A ray retires after the chunk that takes its transmittance below this. 0 never stops.
  float early_stop_eps = 1e-4f;
  /// What shows through each ray. The default is 0.
  background_color background = {};
};

}  // namespace marchkit
