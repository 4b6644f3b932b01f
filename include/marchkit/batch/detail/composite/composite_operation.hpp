#pragma once

// Front-to-back compositing, as a segmented scan with the "over" operator.

#include "../../background.hpp"
#include "../segments/segment_engine.hpp"
#include "../segments/wide_rows.hpp"
#include "opacity_tile.hpp"

namespace marchkit::detail {

/// A background from one of its channels on.
struct background_window {
  background_color color;
  int first_channel;

  MARCHKIT_INLINE float operator()(int ray, int channel) const { return color(ray, first_channel + channel); }
};

template <class T, class Activation = identity_activation>
using any_values = activated_view<T, dynamic_channels, Activation>;

/// What a tile's narrow values become.
template <class T, int Channels, int Items, class Activation>
using activated_packet = narrow_packet<conditional<activates<Activation>, float, T>, Channels, Items>;

/// Channels is 0 for no values, up to 4, or dynamic_channels for more.
template <class Source, class T, int Channels, class Outputs, class Activation>
struct careful_composite : segment_operation {
  static constexpr bool wide = Channels == dynamic_channels;
  static constexpr int carried = narrow_channels<Channels>;
  static constexpr bool zeros_are_neutral = true;
  static constexpr bool needs_rays = wide, splits_long_rays = !wide;
  static constexpr bool has_activations =
      activates<Activation> || activates<typename Source::activation_type>;
  static constexpr int items = wide ? 8 : 4,
                       resident_warps =
                           wide || has_activations || (Channels == 4 && sizeof(T) == 4) ? 16 : 20;
  static constexpr int ray_items = wide ? 0 : 4, ray_warps = has_activations ? 24 : 32;
  using sums = composited<carried>;
  template <int Lanes>
  using shared = conditional<wide, wide_sum_tile<items * Lanes>, nothing>;

  monoid<sums, front_to_back> forward;
  segments layout;
  opacity_reader<Source> opacity;
  view<const T, Channels> values;
  Activation activation;
  background_window background;
  Outputs out;
  view<float> remaining;  ///< Optional: the transmittance behind each ray.

  bool all_tight() const {
    return opacity.all_tight() && tight_or_absent(values, out.weights, out.transmittance, out.alpha);
  }

  template <int Items>
  struct data {
    opacity_tile<Source, Items> opacity;
    activated_packet<T, Channels, Items, Activation> values;
  };

  template <class Group, int Items>
  MARCHKIT_INLINE data<Items> load(const Group& /*group*/, shared<Group::size>& /*memory*/,
                                   const tile<Items>& at) const {
    return {opacity.load(at), apply_activation(activation, load_if_narrow(values, at))};
  }

  template <class Products = careful_products, int Items>
  MARCHKIT_INLINE sums forward_term(const data<Items>& d, int j) const {
    const attenuation light = d.opacity.light(j);
    sums term{light, Products::times(light.opacity, d.opacity.midpoint(j))};
    if constexpr (carried > 0) {
      MARCHKIT_UNROLL
      for (int c = 0; c < carried; ++c)
        term.color[c] = Products::times(light.opacity, d.values[j * carried + c]);
    }
    return term;
  }

  template <class Group, int Items>
  MARCHKIT_INLINE void store([[maybe_unused]] const Group& group,
                             [[maybe_unused]] shared<Group::size>& memory, const tile<Items>& at,
                             const data<Items>& d, const sums (&before)[Items],
                             const nothing (& /*after*/)[Items]) const {
    const auto weight = [&](int j, int /*channel*/ = 0) {
      return before[j].light.transmittance * d.opacity.light(j).opacity;
    };
    store_rows(out.weights, at, weight);
    store_rows(out.transmittance, at, [&](int j, int /*channel*/) { return before[j].light.transmittance; });
    store_rows(out.alpha, at, [&](int j, int /*channel*/) { return d.opacity.light(j).opacity; });
    if constexpr (wide) {
      if (!out.color.present()) return;
      const int origin = share_tile(group, memory, at, weight, [&](int j) {
        return over(before[j].light, d.opacity.light(j)).transmittance;
      });
      wide_accumulate(group, memory, origin, at, layout, values, out.color, background, activation);
    }
  }

  /// Along one ray only the light needs a scan, and each lane can keep its share of the rest.
  template <class Sweeper>
  MARCHKIT_INLINE void loop_along(const Sweeper& sweeper, const ray_run& run, sums& in_front) const {
    using dimming_type = typename dimming<Source>::value_type;
    dimming_type dimmed = {};
    sums own;
    sweeper.for_each_tile(run, [&](const tile<ray_items>& at, const data<ray_items>& d) {
      dimming_type terms[ray_items], dimmed_before[ray_items];
      MARCHKIT_UNROLL
      for (int j = 0; j < ray_items; ++j)
        terms[j] = either(at.has(j), d.opacity.dimming_term(j), dimming_type{});
      scan_tile<false, /*OneRay=*/true>(sweeper.group, dimming<Source>{}, at, terms, dimmed, dimmed_before);
      float reaching[ray_items], alphas[ray_items];
      MARCHKIT_UNROLL
      for (int j = 0; j < ray_items; ++j) {
        const float through = transmittance_of(dimmed_before[j]);
        reaching[j] = in_front.light.transmittance * through;
        alphas[j] = light_of(terms[j]).opacity;
        add_sample(own, at.has(j) ? through * alphas[j] : 0.0f, d.opacity, d.values, j);
      }
      store_rows(out.weights, at, [&](int j, int /*channel*/) { return reaching[j] * alphas[j]; });
      store_rows(out.transmittance, at, [&](int j, int /*channel*/) { return reaching[j]; });
      store_rows(out.alpha, at, [&](int j, int /*channel*/) { return alphas[j]; });
    });
    gather_lanes(sweeper.group, own, light_of(dimmed));
    in_front = over(in_front, own);
  }

  template <class Opacity, class Colors>
  MARCHKIT_INLINE static void add_sample(sums& own, float weight, const Opacity& intervals,
                                         [[maybe_unused]] const Colors& colors, int j) {
    own.depth = add_weighed(weight, intervals.midpoint(j), own.depth);
    if constexpr (carried > 0) {
      MARCHKIT_UNROLL
      for (int c = 0; c < carried; ++c)
        own.color[c] = add_weighed(weight, colors[j * carried + c], own.color[c]);
    }
  }
  template <class Group>
  MARCHKIT_INLINE static void gather_lanes(const Group& group, sums& own, attenuation light) {
    own.light = light;
    own.depth = group_reduce(group, own.depth);
    MARCHKIT_UNROLL
    for (int c = 0; c != carried; ++c) own.color[c] = group_reduce(group, own.color[c]);
  }

  MARCHKIT_INLINE void finish(int ray, const sums& total) const {
    if (out.opacity.present()) out.opacity(ray) = total.light.opacity;
    if (out.depth.present()) out.depth(ray) = total.depth;
    if (remaining.present()) remaining(ray) = total.light.transmittance;
    if (!out.color.present()) return;
    MARCHKIT_UNROLL
    for (int c = 0; c != carried; ++c)
      out.color(ray, c) = add_weighed(total.light.transmittance, background.color(ray, c), total.color[c]);
  }

  template <class Group>
  MARCHKIT_INLINE void finish_empty(const Group& group, int first_ray, uint32_t empty) const {
    if (wide && out.color.present()) wide_fill(group, first_ray, empty, out.color, background);
  }
};

/// over() with plain products.
struct plain_over {
  template <int Channels>
  MARCHKIT_INLINE composited<Channels> operator()(const composited<Channels>& front,
                                                  const composited<Channels>& back) const {
    const float through = front.light.transmittance;
    composited<Channels> result{over(front.light, back.light), add_product(through, back.depth, front.depth)};
    MARCHKIT_UNROLL
    for (int c = 0; c != Channels; ++c) result.color[c] = add_product(through, back.color[c], front.color[c]);
    return result;
  }
};

template <class Careful>
struct plain_composite : Careful {
  using careful = Careful;
  using sums = typename Careful::sums;

  monoid<sums, plain_over> forward = {};

  MARCHKIT_INLINE sums forward_term(const typename Careful::template data<Careful::items>& d, int j) const {
    return Careful::template forward_term<plain_products>(d, j);
  }
  MARCHKIT_INLINE bool finish(int ray, const sums& total) const {
    Careful::finish(ray, total);
    return any_nan(total.color) || (this->out.depth.present() && is_nan(total.depth));
  }

  /// Tiles only cost a CPU time, and its branches make the guards nearly free.
  MARCHKIT_INLINE void loop_over(int ray, int begin, int end) const {
    const auto& input = this->opacity;
    const auto& output = this->out;
    const bool has_distances = input.t_starts.present();
    const auto edge = [&](const view<const float>& edges, int i) { return has_distances ? edges(i) : 0.0f; };
    sums total;
    double reaching = 1.0;  // A plain product of floats would drift.
    // The exponentials come first, since each call would spill the sums.
    constexpr int batch = 32;
    for (int first = begin; first < end; first += batch) {
      const int count = lesser(end - first, batch);
      attenuation lights[batch];
      for (int j = 0, i = first; j < count; ++j, ++i)
        lights[j] =
            light_of<decltype(input.source)::is_density>(input.source.activation(input.source.values.load(i)),
                                                         edge(input.t_starts, i), edge(input.t_ends, i));
      for (int j = 0, i = first; j < count; ++j, ++i) {
        // Arithmetic on a denormal is many times slower.
        if (fabs(reaching) < 0x1p-126) reaching = 0.0;
        const auto transmittance = static_cast<float>(reaching);
        const float weight = transmittance * lights[j].opacity;
        if (output.weights.present()) output.weights(i) = weight;
        if (output.transmittance.present()) output.transmittance(i) = transmittance;
        if (output.alpha.present()) output.alpha(i) = lights[j].opacity;
        reaching *= precise_transmittance(lights[j]);
        if (weight == 0.0f) continue;
        total.light.opacity += weight;
        total.depth =
            add_product(weight, halfway(edge(input.t_starts, i), edge(input.t_ends, i)), total.depth);
        for (int c = 0; c != Careful::carried; ++c)
          total.color[c] = add_product(weight, this->activation(this->values.load(i, c)), total.color[c]);
      }
    }
    total.light = {static_cast<float>(reaching),
                   reaching > 0.999 ? total.light.opacity : static_cast<float>(1.0 - reaching)};
    Careful::finish(ray, total);
  }
};

/// The wide sweep is long, and its scan only a small part of it, so it is not compiled twice.
template <class Careful>
using composite_operation = conditional<Careful::wide, Careful, plain_composite<Careful>>;

/// The arrays of composite_outputs, or of their gradients.
template <class Executor, class Arrays>
void check_composited(arguments<Executor>& check, const segments& layout, const Arrays& arrays, int channels,
                      const char* const (&names)[6]) {
  check.absent_or_exactly(names[0], arrays.color, layout.rays(), channels);
  check.absent_or_exactly(names[1], arrays.opacity, layout.rays())
      .absent_or_exactly(names[2], arrays.depth, layout.rays());
  check.absent_or_at_least(names[3], arrays.weights, layout.capacity());
  check.absent_or_at_least(names[4], arrays.transmittance, layout.capacity())
      .absent_or_at_least(names[5], arrays.alpha, layout.capacity());
}

template <int Channels, class Source, class T, class Activation, class Outputs>
careful_composite<Source, T, Channels, Outputs, Activation> composite_of(
    const intervals& samples, const Source& source, const any_values<T, Activation>& values,
    const background_color& background, const Outputs& output, bool has_depth, view<float> remaining = {}) {
  return {{},
          {},
          samples.layout,
          {samples, source, has_depth},
          with_channels<Channels>(values.raw),
          values.activation,
          {background, 0},
          output,
          remaining};
}

template <int Channels, class Executor, class Source, class T, class Activation, class Outputs>
status run_composite(const Executor& executor, const intervals& samples, const Source& source,
                     const any_values<T, Activation>& input, const background_color& background,
                     const Outputs& output, const scratch_view& scratch, view<float> remaining = {}) {
  const view<const T, dynamic_channels>& values = input.raw;
  require_activation<Executor>(input.activation);
  arguments check(executor);
  check_opacity(check, samples, source, output.depth.present());
  if constexpr (Channels == 0) {
    check.require(!output.color.present(), "output.color", "needs values to composite");
  } else {
    check.at_least("values", values, samples.layout.capacity());
    background.check_arguments(check, samples.layout.rays(), values.channels());
  }
  check_composited(check, samples.layout, output, values.channels(),
                   {"output.color", "output.opacity", "output.depth", "output.weights",
                    "output.transmittance", "output.alpha"});
  auto op =
      composite_of<Channels>(samples, source, input, background, output, output.depth.present(), remaining);
  if constexpr (Channels == dynamic_channels) {
    // A launch for each window of channels. The last writes the other outputs too.
    MARCHKIT_TRY(check.result());
    for (int& first = op.background.first_channel;; first += window_channels) {
      const bool last = !output.color.present() || first + window_channels >= values.channels();
      op.values = channel_window(values, first);
      op.out = last ? output : Outputs{};
      op.out.color = channel_window(output.color, first);
      if (last) break;
      MARCHKIT_TRY(run_segments(executor, check, samples.layout, op, scratch));
    }
  }
  return run_segments(executor, check, samples.layout, composite_operation<decltype(op)>{op}, scratch);
}

/// Picks the kernel for the values' channels.
template <class Executor, class Source, class Values, class Outputs>
status composite_values(const Executor& executor, const intervals& samples, const Source& source,
                        const Values& values, const background_color& background, const Outputs& output,
                        const scratch_view& scratch, view<float> remaining = {}) {
  const auto input = as_activated(values);
  const any_values<raw_in<Values>, decltype(input.activation)> any{input.raw, input.activation};
  return dispatch_channels(input.raw, [&](auto count) {
    return run_composite<decltype(count)::value>(executor, samples, source, any, background, output, scratch,
                                                 remaining);
  });
}

}  // namespace marchkit::detail
