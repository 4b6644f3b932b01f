#pragma once

// Sums weight times value along each ray: a segmented reduction.

#include "../segments/segment_engine.hpp"
#include "../segments/wide_rows.hpp"
#include "optional_weights.hpp"

namespace marchkit::detail {

template <int Channels>
struct channel_sums {
  float value[Channels] = {};

  friend MARCHKIT_INLINE channel_sums operator+(channel_sums a, const channel_sums& b) {
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c) a.value[c] += b.value[c];
    return a;
  }
};

template <class T, int Channels>
struct careful_accumulation : segment_operation {
  static constexpr bool zeros_are_neutral = true;
  static constexpr int items = 8,
                       resident_warps =
                           Channels == 1 ? 32
                                         : (Channels == 4 ? 16 : (Channels == 3 && sizeof(T) == 2 ? 20 : 24));

  static constexpr int ray_items = 4;

  monoid<channel_sums<Channels>, plus> forward;
  view<const float> weights;
  view<const T, Channels> values;
  view<float, Channels> output;

  bool all_tight() const { return tight_or_absent(weights, values); }

  template <int Items>
  struct data {
    optional_weights<Items> weights;
    packet<T, Items * Channels> values;
  };

  template <class Group, int Items>
  MARCHKIT_INLINE data<Items> load(const Group& /*group*/, nothing& /*shared*/, const tile<Items>& at) const {
    return {{weights, at}, load_rows(values, at)};
  }
  template <class Products = careful_products, int Items>
  MARCHKIT_INLINE channel_sums<Channels> forward_term(const data<Items>& d, int j) const {
    channel_sums<Channels> term;
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c)
      term.value[c] = Products::times(d.weights[j], d.values[j * Channels + c]);
    return term;
  }
  MARCHKIT_INLINE void finish(int ray, const channel_sums<Channels>& total) const {
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c) output(ray, c) = total.value[c];
  }
};

template <class T, int Channels>
struct narrow_accumulation : careful_accumulation<T, Channels> {
  using careful = careful_accumulation<T, Channels>;

  MARCHKIT_INLINE channel_sums<Channels> forward_term(
      const typename careful::template data<careful::items>& d, int j) const {
    return careful::template forward_term<plain_products>(d, j);
  }
  MARCHKIT_INLINE bool finish(int ray, const channel_sums<Channels>& total) const {
    careful::finish(ray, total);
    return any_nan(total.value);
  }
};

template <class T>
struct wide_accumulation : segment_operation {
  static constexpr bool needs_rays = true, splits_long_rays = false;
  static constexpr int items = 8, resident_warps = 20;
  template <int Lanes>
  using shared = wide_sum_tile<items * Lanes>;

  segments layout;
  view<const float> weights;
  view<const T, dynamic_channels> values;
  view<float, dynamic_channels> output;

  template <class Group>
  MARCHKIT_INLINE optional_weights<items> load(const Group& /*group*/, shared<Group::size>& /*memory*/,
                                               const tile<items>& at) const {
    prefetch_wide_rows(values, at);
    return {weights, at};
  }
  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& group, shared<Group::size>& memory, const tile<items>& at,
                             const optional_weights<items>& loaded, const Unused& /*before*/,
                             const Unused& /*after*/) const {
    const int origin =
        share_tile(group, memory, at, [&](int j) { return loaded[j]; }, [](int /*j*/) { return 0.0f; });
    wide_accumulate(group, memory, origin, at, layout, values, output, nothing_behind{});
  }
  template <class Group>
  MARCHKIT_INLINE void finish_empty(const Group& group, int first_ray, uint32_t empty) const {
    wide_fill(group, first_ray, empty, output, nothing_behind{});
  }
};

/// Runs if `check` has found nothing wrong.
template <class Executor, class T>
status accumulate_wide(const Executor& executor, arguments<Executor>& check, const segments& layout,
                       view<const float> weights, view<const T, dynamic_channels> values,
                       view<float, dynamic_channels> output) {
  MARCHKIT_TRY(check.result());
  for (int first = 0; first < output.channels(); first += window_channels) {
    const wide_accumulation<T> op{
        {}, layout, weights, channel_window(values, first), channel_window(output, first)};
    MARCHKIT_TRY(run_segments(executor, check, layout, op));
  }
  return {};
}

}  // namespace marchkit::detail
