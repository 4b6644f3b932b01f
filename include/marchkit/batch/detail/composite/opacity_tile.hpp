#pragma once

// Reads densities or alphas, with their intervals, a tile at a time.

#include "../../../ray/composite.hpp"
#include "../activations.hpp"
#include "../arguments.hpp"
#include "../segments/tile_scan.hpp"

namespace marchkit::detail {

template <class Source, class = void>
inline constexpr bool is_opacity_source = false;
template <class Source>
inline constexpr bool is_opacity_source<Source, void_t<decltype(Source::is_density)>> = true;

template <template <class, bool, class> class Source, bool IsDensity, class T, int Channels, class Activation>
Source<T, IsDensity, Activation> source_of(const activated_view<T, Channels, Activation>& array) {
  static_assert(Channels == 1, "marchkit: density and alpha have one channel; pick it with channel(c).");
  return {with_channels<1>(array.raw), array.activation};
}

template <class Executor, class Source>
void check_opacity(arguments<Executor>& check, const intervals& samples, const Source& source,
                   bool has_depth) {
  static_assert(is_opacity_source<Source>, "marchkit: wrap the array in from_density() or from_alpha().");
  check.samples(samples, has_depth || Source::is_density);
  check.at_least(Source::is_density ? "density" : "alpha", source.values, samples.layout.capacity());
  require_activation<Executor>(source.activation);
  // Raw values do not tell which samples are padding.
  if (has_depth && !activates<typename Source::activation_type>)
    check.in_order(samples, source.values, /*needs_width=*/Source::is_density);
}

/// The cheapest thing to scan for transmittance alone: optical depth, where there is a density.
template <class Source>
using dimming = conditional<Source::is_density, monoid<float, plus>, monoid<attenuation, front_to_back>>;

MARCHKIT_INLINE float transmittance_of(float optical_depth) { return decay(optical_depth); }
MARCHKIT_INLINE float transmittance_of(attenuation light) { return light.transmittance; }

MARCHKIT_INLINE attenuation light_of(attenuation light) { return light; }

template <bool IsDensity>
MARCHKIT_INLINE attenuation light_of(float source, [[maybe_unused]] float t_start,
                                     [[maybe_unused]] float t_end) {
  if constexpr (IsDensity) {
    return light_of(optical_depth(source, t_start, t_end));
  } else {
    return attenuation::of_alpha(source);
  }
}

template <class Source, int Items>
struct opacity_tile {
  static constexpr bool is_raw = activates<typename Source::activation_type>;

  packet<conditional<is_raw, float, typename Source::element_type>, Items> values;
  packet<float, Items> t_starts, t_ends;

  MARCHKIT_INLINE float width(int j) const { return t_ends[j] - t_starts[j]; }
  MARCHKIT_INLINE float midpoint(int j) const { return halfway(t_starts[j], t_ends[j]); }
  MARCHKIT_INLINE typename dimming<Source>::value_type dimming_term(int j) const {
    if constexpr (Source::is_density) {
      return optical_depth(values[j], t_starts[j], t_ends[j]);
    } else {
      return light(j);
    }
  }
  MARCHKIT_INLINE attenuation light(int j) const {
    return light_of<Source::is_density>(values[j], t_starts[j], t_ends[j]);
  }
};

template <class Source>
struct opacity_reader {
  Source source;
  view<const float> t_starts, t_ends;

  /// Alpha comes without distances, unless they are needed.
  opacity_reader(const intervals& samples, const Source& opacity, bool needs_distances) : source(opacity) {
    if (!needs_distances && !Source::is_density) return;
    t_starts = samples.t_starts;
    t_ends = samples.t_ends;
  }

  bool all_tight() const { return tight_or_absent(source.values, t_starts, t_ends); }

  template <int Items>
  MARCHKIT_INLINE opacity_tile<Source, Items> load(const tile<Items>& at) const {
    if constexpr (Source::is_density) {
      return {load_values(at), load_rows(t_starts, at), load_rows(t_ends, at)};
    } else {
      return {load_values(at), load_rows_if_present(t_starts, at), load_rows_if_present(t_ends, at)};
    }
  }

 private:
  template <int Items>
  MARCHKIT_INLINE auto load_values(const tile<Items>& at) const {
    const auto raw = load_rows(source.values, at);
    if constexpr (opacity_tile<Source, Items>::is_raw) {
      // The rows that are not valid must stay clear.
      packet<float, Items> values;
      MARCHKIT_UNROLL
      for (int j = 0; j < Items; ++j)
        values.set(j, either<float>(at.has(j), source.activation(raw[j]), 0.0f));
      return values;
    } else {
      return raw;
    }
  }
};

}  // namespace marchkit::detail
