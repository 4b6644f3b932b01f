#pragma once

// Between samples and rays, for any number of channels. Per-sample values are float, half or bfloat16.
// No output may overlap an input.

#include "detail/segments/segment_engine.hpp"
#include "detail/segments/wide_rows.hpp"

namespace marchkit {
namespace detail {

template <int Channels>
struct channel_sums {
  float value[Channels] = {};

  friend MARCHKIT_INLINE channel_sums operator+(channel_sums a, const channel_sums& b) {
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c) a.value[c] += b.value[c];
    return a;
  }
};

/// Absent weights are 1.
template <int Items>
struct optional_weights {
  packet<float, Items> loaded;
  bool present;

  MARCHKIT_INLINE optional_weights(const view<const float>& weights, const tile<Items>& at)
      : loaded(load_rows_if_present(weights, at)), present(weights.present()) {}
  MARCHKIT_INLINE float operator[](int j) const { return present ? loaded[j] : 1.0f; }
};

template <class T, int Channels>
struct narrow_accumulation : segment_operation {
  static constexpr bool finishes = true, zeros_are_neutral = true;
  static constexpr int items = 8, resident_warps = Channels == 1 ? 32 : (Channels == 4 ? 16 : 20);

  monoid<channel_sums<Channels>, plus> forward;
  view<const float> weights;
  view<const T, Channels> values;
  view<float, Channels> output;

  struct data {
    optional_weights<items> weights;
    packet<T, items * Channels> values;
  };

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at) const {
    return {{weights, at}, load_rows(values, at)};
  }
  MARCHKIT_INLINE channel_sums<Channels> forward_term(const data& d, int j) const {
    channel_sums<Channels> term;
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c) term.value[c] = d.weights[j] * d.values[j * Channels + c];
    return term;
  }
  MARCHKIT_INLINE void finish(int ray, const channel_sums<Channels>& total) const {
    MARCHKIT_UNROLL
    for (int c = 0; c < Channels; ++c) output(ray, c) = total.value[c];
  }
};

template <class T>
struct wide_accumulation : segment_operation {
  static constexpr bool stores = true, finishes_empty_rays = true, needs_rays = true,
                        splits_long_rays = false;
  static constexpr int items = 8, resident_warps = 20;
  template <int Lanes>
  using shared = wide_tile<items * Lanes>;

  segments layout;
  view<const float> weights;
  view<const T, dynamic_channels> values;
  view<float, dynamic_channels> output;

  template <class Group>
  MARCHKIT_INLINE optional_weights<items> load(const Group& /*group*/, shared<Group::size>& /*memory*/,
                                               const tile<items>& at) const {
    load_if_narrow(values, at);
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

/// scaled[i] = weights[i] * rows[ray], and dots[i] = dot(values[i], rows[ray]). Each output is optional.
template <class T, int Channels>
struct ray_spreading : segment_operation {
  static constexpr bool stores = true, needs_rays = true;
  static constexpr int resident_warps = Channels == dynamic_channels ? 20 : 28;
  template <int Lanes>
  using shared = wide_memory<Channels, items * Lanes>;

  view<const float, Channels> rows;
  view<const float> weights;
  view<const T, Channels> values;
  view<T, Channels> scaled;
  view<float> dots;

  struct data {
    optional_weights<items> weights;
    narrow_packet<T, Channels, items> values;
  };

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, shared<Group::size>& /*memory*/,
                            const tile<items>& at) const {
    return {{weights, at}, load_if_narrow(values, at)};
  }

  template <class Group, class Unused>
  MARCHKIT_INLINE void store([[maybe_unused]] const Group& group,
                             [[maybe_unused]] shared<Group::size>& memory, const tile<items>& at,
                             const data& d, const Unused& /*before*/, const Unused& /*after*/) const {
    if constexpr (Channels == dynamic_channels) {
      const int origin =
          share_tile(group, memory, at, [&](int j) { return d.weights[j]; }, [](int /*j*/) { return 0.0f; });
      if (dots.present()) wide_dots(group, memory, origin, at, values, rows);
      if (scaled.present()) wide_scatter(group, memory, origin, at, rows, scaled);
      store_rows(dots, at, [&](int j, int /*channel*/) { return memory.extras[at.first - origin + j]; });
    } else {
      float row[items][Channels];
      MARCHKIT_UNROLL
      for (int i = 0; i < items * Channels; ++i)
        row[i / Channels][i % Channels] = rows(at.rays[i / Channels], i % Channels);
      store_rows(scaled, at, [&](int j, int c) { return d.weights[j] * row[j][c]; });
      store_rows(dots, at, [&](int j, int /*channel*/) {
        float sum = 0.0f;
        MARCHKIT_UNROLL
        for (int c = 0; c < Channels; ++c) sum = add_product(row[j][c], d.values[j * Channels + c], sum);
        return sum;
      });
    }
  }
};

/// `shape` has the channel count of `values` and `scaled`, either of which may be absent.
template <class Executor, class Shape, class T>
status spread_rays(const Executor& executor, arguments<Executor>& check, const segments& layout,
                   const Shape& shape, view<const float, dynamic_channels> rows, view<const float> weights,
                   view<const T, dynamic_channels> values, view<T, dynamic_channels> scaled,
                   view<float> dots) {
  return dispatch_channels(shape, [&](auto count) {
    constexpr int channels = decltype(count)::value;
    const ray_spreading<T, channels> op{{},
                                        with_channels<channels>(rows),
                                        weights,
                                        with_channels<channels>(values),
                                        with_channels<channels>(scaled),
                                        dots};
    return run_segments(executor, check, layout, op);
  });
}

}  // namespace detail

/// output[ray] = sum(weights[i] * values[i]) over the ray's samples; 0 for an empty ray. Pass {} for weights
/// of 1. The scratch is segment_scratch_bytes(layout).
template <class Executor, class Values>
status accumulate(const Executor& executor, const segments& layout, view<const float> weights,
                  const Values& values, view<float, dynamic_channels> output, const scratch_view& scratch) {
  using stored = detail::stored_in<const Values>;
  const auto input = detail::as_view(values);
  const view<const stored, dynamic_channels> any = input;
  detail::arguments check(executor);
  check.layout(layout)
      .absent_or_at_least("weights", weights, layout.capacity())
      .at_least("values", any, layout.capacity());
  check.exactly("output", output, layout.rays(), any.channels());
  return detail::dispatch_channels(input, [&](auto count) {
    constexpr int channels = decltype(count)::value;
    if constexpr (channels == dynamic_channels) {
      return detail::run_segments(executor, check, layout,
                                  detail::wide_accumulation<stored>{{}, layout, weights, any, output});
    } else {
      const detail::narrow_accumulation<stored, channels> op{
          {}, {}, weights, detail::with_channels<channels>(any), detail::with_channels<channels>(output)};
      return detail::run_segments(executor, check, layout, op, scratch);
    }
  });
}

/// grad_weights[i] = dot(values[i], grad_output[ray]) and grad_values[i] = weights[i] * grad_output[ray].
/// Either may be {}.
template <class Executor, class Values>
status accumulate_backward(const Executor& executor, const segments& layout, view<const float> weights,
                           const Values& values, view<const float, dynamic_channels> grad_output,
                           view<float> grad_weights,
                           view<detail::stored_in<const Values>, dynamic_channels> grad_values) {
  using any_view = view<const detail::stored_in<const Values>, dynamic_channels>;
  const any_view any = values;
  const int64_t n = layout.capacity();
  detail::arguments check(executor);
  check.layout(layout).absent_or_at_least("weights", weights, n).at_least("values", any, n);
  check.exactly("grad_output", grad_output, layout.rays(), any.channels())
      .absent_or_at_least("grad_weights", grad_weights, n);
  check.absent_or_at_least("grad_values", grad_values, n, any.channels());
  return detail::spread_rays(executor, check, layout, detail::as_view(values), grad_output, weights,
                             grad_weights.present() ? any : any_view{}, grad_values, grad_weights);
}

/// output[i] = ray_values[ray]. Its gradient is accumulate() with no weights.
template <class Executor, class Output>
status broadcast(const Executor& executor, const segments& layout,
                 view<const float, dynamic_channels> ray_values, Output&& output) {
  using stored = detail::stored_in<Output>;
  const view<stored, dynamic_channels> any = output;
  detail::arguments check(executor);
  check.layout(layout)
      .at_least("output", any, layout.capacity())
      .exactly("ray_values", ray_values, layout.rays(), any.channels());
  return detail::spread_rays(executor, check, layout, detail::as_view(output), ray_values, {},
                             view<const stored, dynamic_channels>{}, any, {});
}

}  // namespace marchkit
