#pragma once

// NeuS and VolSDF over the live samples, as visitors of sample_map.

#include "../../../ray/surface.hpp"
#include "../sample_map.hpp"

namespace marchkit::detail {

template <class T, class Sharpness>
struct distance_reader {
  static_assert(is_real_storage<T>, "marchkit: distances must be float, half or bfloat16.");

  view<const T> distances;
  Sharpness sharpness;

  template <class Executor>
  void check_arguments(arguments<Executor>& check, const segments& layout) const {
    sharpness.check_arguments(check.at_least("distances", distances, layout.capacity()));
  }
};

template <class T, class Sharpness>
struct neus_reader {
  distance_reader<T, Sharpness> surface;
  view<const T> slopes;
  intervals samples;

  template <class Executor>
  void check_arguments(arguments<Executor>& check) const {
    surface.check_arguments(check.samples(samples), samples.layout);
    check.at_least("slopes", slopes, samples.layout.capacity());
  }

  MARCHKIT_INLINE void load(const tile<map_items>& at, neus_derivatives (&result)[map_items]) const {
    const auto distance = load_rows(surface.distances, at), slope = load_rows(slopes, at);
    const auto t_start = load_rows(samples.t_starts, at), t_end = load_rows(samples.t_ends, at);
    const float s = surface.sharpness.value();
    MARCHKIT_UNROLL
    for (int j = 0; j < map_items; ++j)
      result[j] = differentiate_neus_alpha(distance[j], slope[j],
                                           t_end[j] == t_start[j] ? 0.0f : t_end[j] - t_start[j], s);
  }
};

template <class Derivatives>
MARCHKIT_INLINE float sharpness_gradient(const tile<map_items>& at, const packet<float, map_items>& upstream,
                                         const Derivatives (&d)[map_items]) {
  float sum = 0.0f;
  MARCHKIT_UNROLL
  for (int j = 0; j < map_items; ++j) sum += at.has(j) ? weigh(upstream[j], d[j].by_sharpness) : 0.0f;
  return sum;
}

template <class T, class Sharpness>
struct neus_forward {
  neus_reader<T, Sharpness> input;
  view<float> alpha;

  MARCHKIT_INLINE float operator()(const tile<map_items>& at) const {
    neus_derivatives d[map_items];
    input.load(at, d);
    store_rows(alpha, at, [&](int j, int /*channel*/) { return d[j].alpha; });
    return 0.0f;
  }
};

template <class T, class Sharpness, class Outputs>
struct neus_backward {
  neus_reader<T, Sharpness> input;
  view<const float> grad_alpha;
  Outputs out;

  MARCHKIT_INLINE float operator()(const tile<map_items>& at) const {
    const auto g = load_rows(grad_alpha, at);
    neus_derivatives d[map_items];
    input.load(at, d);
    store_rows(out.distances, at, [&](int j, int /*channel*/) { return g[j] * d[j].by_distance; });
    store_rows(out.slopes, at, [&](int j, int /*channel*/) { return g[j] * d[j].by_slope; });
    store_rows(out.t_starts, at, [&](int j, int /*channel*/) { return -g[j] * d[j].by_width; });
    store_rows(out.t_ends, at, [&](int j, int /*channel*/) { return g[j] * d[j].by_width; });
    return sharpness_gradient(at, g, d);
  }
};

/// Both directions: the forward pass has only `density`, and the backward pass the rest.
template <class T, class Sharpness>
struct volsdf_pass {
  distance_reader<T, Sharpness> input;
  view<float> density;
  view<const float> grad_density;
  view<T> grad_distances;

  MARCHKIT_INLINE float operator()(const tile<map_items>& at) const {
    const auto distance = load_rows(input.distances, at);
    const auto g = load_rows_if_present(grad_density, at);
    const float s = input.sharpness.value();
    volsdf_derivatives d[map_items];
    MARCHKIT_UNROLL
    for (int j = 0; j < map_items; ++j) d[j] = differentiate_volsdf_density(distance[j], s);
    store_rows(density, at, [&](int j, int /*channel*/) { return d[j].density; });
    store_rows(grad_distances, at, [&](int j, int /*channel*/) { return g[j] * d[j].by_distance; });
    return sharpness_gradient(at, g, d);
  }
};

}  // namespace marchkit::detail
