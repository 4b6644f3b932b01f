#pragma once

#include "../../core/span.hpp"

namespace marchkit::detail {

/// What a round of pruning hands to the next.
struct round_verdicts {
  const int32_t* source_indices;
  const float* light_before;  ///< Each ray's transmittance, or -1 once it has been dropped.
  float* light_after;
  uint8_t* visible;  ///< For each row of the input.
};

}  // namespace marchkit::detail
