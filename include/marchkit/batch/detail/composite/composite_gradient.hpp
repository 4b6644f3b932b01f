#pragma once

// The backward pass of compositing, as a segmented scan each way.
//
// Let g[i] be the loss's slope in w[i], and c its slope in the ray's opacity. The slope in alpha[i] is T[i]
// (g[i] - R[i] + c B[i]), where R[i] composites g over the samples behind i, and B[i] is their transmittance.
// The forward scan gives T, and the backward scan R and B.
//
// Invariant: a transmittance comes from a sum of optical depths or from a product, never from 1 - opacity or
// a division. So what lies behind a nearly opaque sample keeps its precision.

#include "composite_operation.hpp"

namespace marchkit::detail {

/// How a stretch dims the light, and its composited slope.
template <class Dimming>
struct slope_behind {
  typename Dimming::value_type dimmed = {};
  float slope = 0.0f;
};

template <class Products>
struct slope_over {
  template <class Dimming>
  MARCHKIT_INLINE slope_behind<Dimming> operator()(const slope_behind<Dimming>& front,
                                                   const slope_behind<Dimming>& back) const {
    return {Dimming{}(front.dimmed, back.dimmed),
            Products::add(transmittance_of(front.dimmed), back.slope, front.slope)};
  }
};

template <class Source, class T, int Channels, class Gradients, class Outputs, class Activation>
struct careful_composite_gradient : segment_operation {
  static constexpr bool wide = Channels == dynamic_channels;
  static constexpr int carried = narrow_channels<Channels>;
  static constexpr bool needs_rays = true, zeros_are_neutral = true;
  static constexpr bool has_activations =
      activates<Activation> || activates<typename Source::activation_type>;
  // As many as fit without spilling.
  static constexpr int resident_warps = has_activations ? 12
                                        : wide || (Channels == 1 && sizeof(T) == 2)
                                            ? 16
                                            : (Channels == 3 ? 20 : 12);
  static constexpr int items = Channels == 0 || Channels == 1 ? 8 : 4;
  static constexpr int most_slices = items == 8 ? segment_operation::most_slices : slicing::most_slices;
  // About a block for each multiprocessor. With a quarter as many, a training batch takes a quarter longer.
  static constexpr int fewest_second_groups = 512;

  static constexpr int ray_items = wide ? 0 : 4, ray_warps = has_activations ? 20 : (Channels == 1 ? 24 : 32);

  using behind = slope_behind<dimming<Source>>;

  dimming<Source> forward;
  monoid<behind, slope_over<careful_products>> backward;
  opacity_reader<Source> opacity;
  view<const T, Channels> values;
  Activation activation;
  background_color background;
  Gradients upstream;
  Outputs out;

  bool all_tight() const {
    return opacity.all_tight() &&
           tight_or_absent(values, upstream.weights, upstream.transmittance, upstream.alpha, out.source,
                           out.values, out.t_starts, out.t_ends);
  }

  struct ray_slopes {
    float color[greater(carried, 1)] = {};
    float opacity = 0.0f;  ///< Less what the background loses.
    float depth = 0.0f;
  };

  template <int Lanes>
  struct shared {
    ray_slopes rays[most_prepared_rays];
    wide_memory<Channels, items * Lanes> tile;
  };

  template <int Items>
  struct data {
    opacity_tile<Source, Items> opacity;
    float slopes[Items] = {};  ///< g.
    packet<float, Items> grad_transmittance = {};
  };

  template <class Memory>
  MARCHKIT_INLINE void prepare(Memory& memory, int place, int ray) const {
    memory.rays[place] = slopes_of(ray);
  }

  /// The same from a gradient that is at hand.
  template <class Memory, class Result>
  MARCHKIT_INLINE void prepare_from(Memory& memory, int place, int ray, const Result& gradient) const {
    ray_slopes slopes{{}, gradient.opacity, upstream.depth.present() ? gradient.depth : 0.0f};
    MARCHKIT_UNROLL
    for (int c = 0; c != carried; ++c) {
      slopes.color[c] = gradient.color[c];
      slopes.opacity = add_weighed(-gradient.color[c], background(ray, c), slopes.opacity);
    }
    memory.rays[place] = slopes;
  }

  template <int Items>
  using colors = activated_packet<T, Channels, Items, Activation>;

  template <int Items>
  MARCHKIT_INLINE data<Items> load_opacity(const tile<Items>& at) const {
    return {opacity.load(at)};
  }
  template <int Items>
  MARCHKIT_INLINE colors<Items> load_colors(const tile<Items>& at) const {
    return apply_activation(activation, load_if_narrow(values, at));
  }

  template <class Products = careful_products, class Memory, int Items>
  MARCHKIT_INLINE void find_slopes(const Memory& memory, const tile<Items>& at,
                                   [[maybe_unused]] const colors<Items>& row, data<Items>& d) const {
    const auto grad_weights = load_rows_if_present(upstream.weights, at);
    d.grad_transmittance = load_rows_if_present(upstream.transmittance, at);
    MARCHKIT_UNROLL
    for (int j = 0; j < Items; ++j) {
      const ray_slopes& ray = memory.rays[at.rays[j] - at.first_ray];
      d.slopes[j] = Products::add(ray.depth, d.opacity.midpoint(j), grad_weights[j]);
      if constexpr (carried > 0) {
        MARCHKIT_UNROLL
        for (int c = 0; c < carried; ++c)
          d.slopes[j] = Products::add(ray.color[c], row[j * carried + c], d.slopes[j]);
      }
    }
  }

  template <class Group, int Items>
  MARCHKIT_INLINE data<Items> load_forward(const Group& /*group*/, shared<Group::size>& /*memory*/,
                                           const tile<Items>& at) const {
    return load_opacity(at);
  }

  template <class Products = careful_products, class Group, int Items>
  MARCHKIT_INLINE data<Items> load([[maybe_unused]] const Group& group, shared<Group::size>& memory,
                                   const tile<Items>& at) const {
    data<Items> d = load_opacity(at);
    find_slopes<Products>(memory, at, load_colors(at), d);
    if constexpr (wide) {
      if (!upstream.color.present()) return d;
      const int origin = share_tile(
          group, memory.tile, at, [](int /*j*/) { return 0.0f; }, [&](int j) { return d.slopes[j]; });
      wide_dots(group, memory.tile, origin, at, values, upstream.color, activation);
      MARCHKIT_UNROLL
      for (int j = 0; j < Items; ++j) d.slopes[j] = memory.tile.extras[at.first - origin + j];
    }
    return d;
  }

  template <int Items>
  MARCHKIT_INLINE auto forward_term(const data<Items>& d, int j) const {
    return d.opacity.dimming_term(j);
  }
  template <class Products = careful_products, int Items>
  MARCHKIT_INLINE behind backward_term(const data<Items>& d, int j) const {
    return {d.opacity.dimming_term(j),
            Products::add(d.opacity.light(j).opacity, d.slopes[j], d.grad_transmittance[j])};
  }

  /// True if a gradient of the source is not finite.
  template <class Products = careful_products, class Group, class Dimming, int Items>
  MARCHKIT_INLINE bool store([[maybe_unused]] const Group& group, shared<Group::size>& memory,
                             const tile<Items>& at, const data<Items>& d, const Dimming (&before)[Items],
                             const behind (&after)[Items]) const {
    const auto grad_alpha = load_rows_if_present(upstream.alpha, at);
    const auto ray = [&](int j) -> const ray_slopes& { return memory.rays[at.rays[j] - at.first_ray]; };
    float weights[Items], passing[Items], by_alpha[Items];
    MARCHKIT_UNROLL
    for (int j = 0; j < Items; ++j) {
      const float reaching = transmittance_of(before[j]);
      const attenuation light = d.opacity.light(j);
      const float slope =
          add_product(ray(j).opacity, transmittance_of(after[j].dimmed), d.slopes[j] - after[j].slope);
      weights[j] = reaching * light.opacity;
      passing[j] = light.transmittance;
      by_alpha[j] = Products::add(reaching, slope, grad_alpha[j]);
    }
    const auto weight = [&](int j) { return weights[j]; };
    // The slope in one factor of the optical depth, given the other. There is none beside an infinite one.
    const auto by_factor = [&](int j, float other) {
      return weigh(is_finite(other) ? passing[j] * other : 0.0f, by_alpha[j]);
    };
    const auto by_width = [&](int j) {
      return Source::is_density ? by_factor(j, d.opacity.values[j]) : 0.0f;
    };
    const auto by_edge = [&](int j) { return 0.5f * ray(j).depth * weight(j); };

    float by_source[Items], probe = 0.0f;
    MARCHKIT_UNROLL
    for (int j = 0; j < Items; ++j) {
      const float width = d.opacity.width(j);
      const float by_density =
          is_same<Products, careful_products> ? by_factor(j, width) : passing[j] * width * by_alpha[j];
      by_source[j] = Source::is_density ? by_density : by_alpha[j];
      probe += by_source[j];
    }
    // Raw values are read again, from the cache, which saves their registers.
    const auto raw_source = load_if_raw(opacity.source.activation, opacity.source.values, at);
    store_rows(out.source, at, [&](int j, int /*channel*/) {
      return chain_rule(opacity.source.activation, raw_source[j], by_source[j]);
    });
    store_rows(out.t_starts, at, [&](int j, int /*channel*/) { return by_edge(j) - by_width(j); });
    store_rows(out.t_ends, at, [&](int j, int /*channel*/) { return by_edge(j) + by_width(j); });
    if constexpr (carried > 0) {
      const auto raw = load_if_raw(activation, values, at);
      store_rows(with_channels<carried>(out.values), at, [&](int j, int c) {
        return chain_rule(activation, raw[j * carried + c], weight(j) * ray(j).color[c]);
      });
    } else if constexpr (wide) {
      if (out.values.present()) {
        const int origin = share_tile(group, memory.tile, at, weight, [](int /*j*/) { return 0.0f; });
        wide_scatter(group, memory.tile, origin, at, upstream.color, out.values,
                     [&](int sample, int c, float gradient) {
                       return chain_rule(
                           activation,
                           activates<Activation> && c < values.channels() ? values.load(sample, c) : 0.0f,
                           gradient);
                     });
      }
    }
    return !is_finite(probe);
  }

 private:
  MARCHKIT_INLINE ray_slopes slopes_of(int ray) const {
    ray_slopes slopes;
    if (upstream.opacity.present()) slopes.opacity = upstream.opacity(ray);
    if (upstream.depth.present()) slopes.depth = upstream.depth(ray);
    if (!upstream.color.present()) return slopes;
    MARCHKIT_UNROLL
    for (int c = 0; c != carried; ++c) slopes.color[c] = upstream.color(ray, c);
    if (background.is_black()) return slopes;
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < upstream.color.channels(); ++c)
      slopes.opacity = add_weighed(-upstream.color(ray, c), background(ray, c), slopes.opacity);
    return slopes;
  }
};

template <class Careful>
struct plain_composite_gradient : Careful {
  using careful = Careful;
  using data = typename Careful::template data<Careful::items>;

  monoid<typename Careful::behind, slope_over<plain_products>> backward = {};

  template <class Group, class Memory, class Tile>
  MARCHKIT_INLINE data load(const Group& group, Memory& memory, const Tile& at) const {
    return Careful::template load<plain_products>(group, memory, at);
  }
  MARCHKIT_INLINE auto backward_term(const data& d, int j) const {
    return Careful::template backward_term<plain_products>(d, j);
  }
  template <class Group, class Memory, class Tile, class Before, class After>
  MARCHKIT_INLINE bool store(const Group& group, Memory& memory, const Tile& at, const data& d,
                             const Before& before, const After& after) const {
    return Careful::template store<plain_products>(group, memory, at, d, before, after);
  }
};

template <int Channels, class Executor, class Source, class T, class Activation, class Outputs>
void check_gradient_arguments(arguments<Executor>& check, const intervals& samples, const Source& source,
                              const any_values<T, Activation>& values, const background_color& background,
                              bool has_depth, const Outputs& output) {
  static_assert(is_real_storage<T>, "marchkit: values must be float, half or bfloat16.");
  static_assert(is_real_storage<typename decltype(output.source)::element_type> &&
                    is_real_storage<typename decltype(output.values)::element_type>,
                "marchkit: gradients must be float, half or bfloat16.");
  require_activation<Executor>(values.activation);
  const int64_t n = samples.layout.capacity();
  check_opacity(check, samples, source, has_depth);
  if constexpr (Channels == 0) {
    check.require(!output.values.present(), "output.values", "needs the values that were composited");
  } else {
    check.at_least("values", values.raw, n)
        .absent_or_at_least("output.values", output.values, n, values.raw.channels());
    background.check_arguments(check, samples.layout.rays(), values.raw.channels());
  }
  check.absent_or_at_least("output.source", output.source, n);
  check.absent_or_at_least("output.t_starts", output.t_starts, n)
      .absent_or_at_least("output.t_ends", output.t_ends, n);
}

template <int Channels, class Source, class T, class Activation, class Gradients, class Outputs>
careful_composite_gradient<Source, T, Channels, Gradients, Outputs, Activation> composite_gradient_of(
    const intervals& samples, const Source& source, const any_values<T, Activation>& values,
    const background_color& background, const Gradients& upstream, const Outputs& output) {
  return {{},
          {},
          {},
          {samples, source, upstream.depth.present()},
          with_channels<Channels>(values.raw),
          values.activation,
          background,
          upstream,
          output};
}

template <int Channels, class Executor, class Source, class T, class Activation, class Gradients,
          class Outputs>
status run_composite_backward(const Executor& executor, const intervals& samples, const Source& source,
                              const any_values<T, Activation>& values, const background_color& background,
                              const Gradients& upstream, const Outputs& output, const scratch_view& scratch) {
  arguments check(executor);
  check_gradient_arguments<Channels>(check, samples, source, values, background, upstream.depth.present(),
                                     output);
  check.require(Channels != 0 || !upstream.color.present(), "gradients.color",
                "needs the values that were composited");
  check_composited(check, samples.layout, upstream, values.raw.channels(),
                   {"gradients.color", "gradients.opacity", "gradients.depth", "gradients.weights",
                    "gradients.transmittance", "gradients.alpha"});
  const auto op = composite_gradient_of<Channels>(samples, source, values, background, upstream, output);
  // As in the forward pass, the wide sweep is compiled once.
  using careful = plain<decltype(op)>;
  using operation = conditional<careful::wide, careful, plain_composite_gradient<careful>>;
  return run_segments(executor, check, samples.layout, operation{op}, scratch);
}

/// A source's gradient is in float if the caller's array is, and otherwise in the source's own type.
template <class Source, class Array>
using source_gradient = conditional<converts_to<Array, view<float>>, float, typename Source::element_type>;

}  // namespace marchkit::detail
