#pragma once

// Which of a round's samples still show, behind the light that the earlier rounds let through.

#include "../round_verdicts.hpp"
#include "visibility.hpp"

namespace marchkit::detail {

template <class Source, class Options>
struct round_visibility : segment_operation {
  static constexpr bool zeros_are_neutral = true, needs_rays = true;
  static constexpr int resident_warps = 24;

  dimming<Source> forward;
  opacity_reader<Source> opacity;
  Options options;
  round_verdicts state;

  using data = opacity_tile<Source, items>;

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return opacity.load(at);
  }
  MARCHKIT_INLINE auto forward_term(const data& d, int j) const { return d.dimming_term(j); }

  template <class Group, class Dimming>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             const data& d, const Dimming (&before)[items],
                             const nothing (& /*after*/)[items]) const {
    const float threshold = alpha_threshold_of(options);
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      if (!at.has(j)) continue;
      const float reaching = state.light_before[at.rays[j]] * transmittance_of(before[j]);
      if (reaching >= options.early_stop_eps && d.light(j).opacity >= threshold)
        state.visible[state.source_indices[at.first + j]] = 1;
    }
  }

  MARCHKIT_INLINE void finish(int ray, const typename dimming<Source>::value_type& dimmed) const {
    const float through = state.light_before[ray] * transmittance_of(dimmed);
    state.light_after[ray] = through >= options.early_stop_eps ? through : -1.0f;
  }
};

template <class Executor, class Source, class Options>
status judge_round(const Executor& executor, const intervals& samples, const Source& source,
                   const Options& options, const round_verdicts& state, const scratch_view& scratch) {
  arguments check(executor);
  return run_segments(executor, check, samples.layout,
                      round_visibility<Source, Options>{{}, {}, {samples, source, false}, options, state},
                      scratch);
}

}  // namespace marchkit::detail
