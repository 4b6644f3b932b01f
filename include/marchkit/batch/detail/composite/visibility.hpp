#pragma once

// Which samples still show: a segmented scan of transmittance, and two thresholds.

#include "../segments/segment_engine.hpp"
#include "opacity_tile.hpp"

namespace marchkit::detail {

/// All but the storing of the verdicts.
template <class Source, class Options, int Items>
struct visibility_scan : segment_operation {
  static constexpr bool zeros_are_neutral = true;
  static constexpr int items = Items, resident_warps = 24;

  dimming<Source> forward;
  opacity_reader<Source> opacity;
  Options options;

  using data = opacity_tile<Source, Items>;

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at) const {
    return opacity.load(at);
  }
  MARCHKIT_INLINE auto forward_term(const data& d, int j) const { return d.dimming_term(j); }

  MARCHKIT_INLINE float alpha_threshold() const {
    const float* const cap = options.alpha_threshold_cap;
    return cap != nullptr ? fminf(options.alpha_threshold, *cap) : options.alpha_threshold;
  }
};

template <class Source, class Options>
struct visibility_operation : visibility_scan<Source, Options, 8> {
  view<uint8_t> visible;

  template <class Group, class Dimming, int Items>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at,
                             const opacity_tile<Source, Items>& d, const Dimming (&before)[Items],
                             const nothing (& /*after*/)[Items]) const {
    const float threshold = this->alpha_threshold();
    store_rows(visible, at, [&](int j, int /*channel*/) {
      return static_cast<uint8_t>(transmittance_of(before[j]) >= this->options.early_stop_eps &&
                                  d.light(j).opacity >= threshold);
    });
  }
};

template <class Executor, class Source, class Options>
void check_visibility(arguments<Executor>& check, const intervals& samples, const Source& source,
                      const Options& options) {
  check_opacity(check, samples, source, false);
  check.require(!is_nan(options.early_stop_eps), "options.early_stop_eps", "is NaN");
  check.require(!is_nan(options.alpha_threshold), "options.alpha_threshold", "is NaN");
  check.pointer("options.alpha_threshold_cap", options.alpha_threshold_cap);
}

}  // namespace marchkit::detail
