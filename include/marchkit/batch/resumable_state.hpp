#pragma once

#include "background.hpp"

namespace marchkit {

/// A batch that is rendered chunk by chunk, in the executor's memory. Every array has a row for each ray.
struct resumable_state {
  span<int32_t> live_rays;  ///< The first *live_count are the unfinished rays, in ascending order.
  int32_t* live_count = nullptr;
  span<int32_t> next_steps;  ///< Where on its lattice each ray goes on.
  /// The picture so far. A ray's colour gains the background when the ray retires.
  view<float> transmittance, opacity;
  view<float, dynamic_channels> color = {};  ///< Optional.
  view<float> depth = {};                    ///< Optional.
  /// Optional, with three channels more than the colour. It keeps what each round's rounding loses, without
  /// which the sums drift after about a thousand rounds.
  view<float, dynamic_channels> remainders = {};

  MARCHKIT_DETAIL_WARN_OF_TEMPORARIES(resumable_state)
  MARCHKIT_INLINE int64_t rays() const { return live_rays.size(); }
};

struct resumable_options {
  /// A ray retires after the chunk that takes its transmittance below this. 0 never stops.
  float early_stop_eps = 1e-4f;
  background_color background = {};
};

}  // namespace marchkit
