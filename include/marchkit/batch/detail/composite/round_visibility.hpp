#pragma once

// Which of a round's samples still show, behind the light that the earlier rounds let through.

#include "../round_verdicts.hpp"
#include "visibility.hpp"

namespace marchkit::detail {

template <class Source, class Options>
struct round_visibility : visibility_scan<Source, Options, 4> {
  static constexpr bool needs_rays = true;

  round_verdicts state;

  template <class Group, class Dimming, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const opacity_tile<Source, Items>& d, const Dimming (&before)[Items],
                             const nothing (& /*after*/)[Items]) const {
    const float threshold = this->alpha_threshold();
    MARCHKIT_UNROLL
    for (int j = 0; j < Items; ++j) {
      if (!at.has(j)) continue;
      const float reaching = state.light_before[at.rays[j]] * transmittance_of(before[j]);
      if (reaching >= this->options.early_stop_eps && d.light(j).opacity >= threshold)
        state.visible[state.source_indices[at.first + j]] = 1;
    }
  }

  MARCHKIT_INLINE void finish(int ray, const typename dimming<Source>::value_type& dimmed) const {
    const float through = state.light_before[ray] * transmittance_of(dimmed);
    state.light_after[ray] = through >= this->options.early_stop_eps ? through : -1.0f;
  }
};

template <class Executor, class Source, class Options>
status judge_round(const Executor& executor, const intervals& samples, const Source& source,
                   const Options& options, const round_verdicts& state, const scratch_view& scratch) {
  arguments check(executor);
  return run_segments(executor, check, samples.layout,
                      round_visibility<Source, Options>{{{}, {}, {samples, source, false}, options}, state},
                      scratch);
}

}  // namespace marchkit::detail
