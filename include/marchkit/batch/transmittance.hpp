#pragma once

// Transmittance, weights and visibility alone, on packed or dense layouts. `source` is from_density(...) or
// from_alpha(...); composite() gives the formulas, and any mix of these outputs in one pass. No output may
// overlap an input. The scratch is segment_scratch_bytes(samples).

#include "composite_backward.hpp"

namespace marchkit {

/// A sample is visible if its transmittance is at least early_stop_eps and its alpha at least
/// alpha_threshold.
struct visibility_options {
  float early_stop_eps = 1e-4f;
  float alpha_threshold = 0.0f;
  /// Optional, in the executor's memory: an upper bound on alpha_threshold. Point it at the occupancy grid's
  /// mean, so that the threshold cannot prune every sample of a field that is still faint everywhere.
  const float* alpha_threshold_cap = nullptr;
};

namespace detail {

template <class Source>
struct visibility_operation : segment_operation {
  static constexpr bool stores = true, zeros_are_neutral = true;
  static constexpr int items = 8, resident_warps = 24;

  dimming<Source> forward;
  opacity_reader<Source> opacity;
  visibility_options options;
  view<uint8_t> visible;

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
    const float* const cap = options.alpha_threshold_cap;
    const float threshold = cap != nullptr ? fminf(options.alpha_threshold, *cap) : options.alpha_threshold;
    store_rows(visible, at, [&](int j, int /*channel*/) {
      return static_cast<uint8_t>(transmittance_of(before[j]) >= options.early_stop_eps &&
                                  d.light(j).opacity >= threshold);
    });
  }
};

template <class Executor, class Source>
void check_visibility(arguments<Executor>& check, const intervals& samples, const Source& source,
                      const visibility_options& options) {
  check_opacity(check, samples, source, false);
  check.require(!is_nan(options.early_stop_eps), "options.early_stop_eps", "is NaN");
  check.require(!is_nan(options.alpha_threshold), "options.alpha_threshold", "is NaN");
  check.pointer("options.alpha_threshold_cap", options.alpha_threshold_cap);
}

template <class Executor, class First, class Second = First>
status check_required(const Executor& executor, const segments& layout, const char* name, const First& array,
                      const char* other_name = nullptr, const Second& other = {}) {
  arguments check(executor);
  check.sample_count("samples", layout.capacity()).at_least(name, array, layout.capacity());
  return (other_name != nullptr ? check.at_least(other_name, other, layout.capacity()) : check).result();
}

}  // namespace detail

/// Alpha (0.5, 0.5, 0.5) gives (1, 0.5, 0.25).
template <class Executor, class Source>
status compute_transmittance(const Executor& executor, const intervals& samples, const Source& source,
                             view<float> transmittance, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "transmittance", transmittance));
  composite_outputs output;
  output.transmittance = transmittance;
  return composite(executor, samples, source, output, scratch);
}

/// Alpha (0.5, 0.5, 0.5) gives (0.5, 0.25, 0.125).
template <class Executor, class Source>
status compute_weights(const Executor& executor, const intervals& samples, const Source& source,
                       view<float> weights, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "weights", weights));
  composite_outputs output;
  output.weights = weights;
  return composite(executor, samples, source, output, scratch);
}

template <class Executor, class Source>
status compute_transmittance_backward(const Executor& executor, const intervals& samples,
                                      const Source& source, view<const float> grad_transmittance,
                                      view<typename Source::element_type> grad_source,
                                      const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_required(executor, samples, "grad_transmittance", grad_transmittance,
                                      "grad_source", grad_source));
  composite_gradients gradients;
  gradients.transmittance = grad_transmittance;
  return composite_backward(executor, samples, source, gradients, {grad_source}, scratch);
}

template <class Executor, class Source>
status compute_weights_backward(const Executor& executor, const intervals& samples, const Source& source,
                                view<const float> grad_weights,
                                view<typename Source::element_type> grad_source,
                                const scratch_view& scratch) {
  MARCHKIT_TRY(
      detail::check_required(executor, samples, "grad_weights", grad_weights, "grad_source", grad_source));
  composite_gradients gradients;
  gradients.weights = grad_weights;
  return composite_backward(executor, samples, source, gradients, {grad_source}, scratch);
}

/// One bool per sample.
template <class Executor, class Source>
status compute_visibility(const Executor& executor, const intervals& samples, const Source& source,
                          const visibility_options& options, view<uint8_t> visible,
                          const scratch_view& scratch) {
  detail::arguments check(executor);
  detail::check_visibility(check, samples, source, options);
  check.at_least("visible", visible, samples.layout.capacity());
  const detail::visibility_operation<Source> op{{}, {}, {samples, source, false}, options, visible};
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

}  // namespace marchkit
