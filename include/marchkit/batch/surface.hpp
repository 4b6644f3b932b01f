#pragma once

// The functions of ray/surface.hpp over the live samples. Distances and slopes are float, half or bfloat16,
// and their gradients are stored alike. No output may overlap an input.

#include "../ray/surface.hpp"
#include "detail/sample_map.hpp"

namespace marchkit {

/// A positive number, or a pointer to one in the executor's memory, so that a learned one never visits the
/// host.
class surface_sharpness {
 public:
  surface_sharpness(float value) : value_(value) {}
  surface_sharpness(const float* value) : pointer_(value) {}

  MARCHKIT_INLINE float value() const { return pointer_ != nullptr ? *pointer_ : value_; }

  template <class Executor>
  void check_arguments(detail::arguments<Executor>& check) const {
    check.require(pointer_ != nullptr || (detail::is_finite(value_) && value_ > 0.0f), "sharpness",
                  "must be positive and finite, or a pointer that is not null");
    check.pointer("sharpness", pointer_);
  }

 private:
  const float* pointer_ = nullptr;
  float value_ = 0.0f;
};

/// Each is optional. `sharpness` is one float in the executor's memory: the sum over all samples.
template <class T = float>
struct neus_gradients {
  view<T> distances = {}, slopes = {};
  float* sharpness = nullptr;
  view<float> t_starts = {}, t_ends = {};
};

template <class T = float>
struct volsdf_gradients {
  view<T> distances = {};
  float* sharpness = nullptr;
};

/// The scratch of a backward pass that gives the sharpness's gradient: at most 33 KB. Others need none.
constexpr int64_t surface_scratch_bytes(const segments& layout) {
  return detail::map_sum_scratch_bytes(layout);
}

namespace detail {

template <class T>
struct distance_reader {
  static_assert(is_real_storage<T>, "marchkit: distances must be float, half or bfloat16.");

  view<const T> distances;
  surface_sharpness sharpness;

  template <class Executor>
  void check_arguments(arguments<Executor>& check, const segments& layout) const {
    sharpness.check_arguments(check.at_least("distances", distances, layout.capacity()));
  }
};

template <class T>
struct neus_reader {
  distance_reader<T> surface;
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
      result[j] = differentiate_neus_alpha(distance[j], slope[j], t_end[j] - t_start[j], s);
  }
};

template <class Derivatives>
MARCHKIT_INLINE float sharpness_gradient(const tile<map_items>& at, const packet<float, map_items>& upstream,
                                         const Derivatives (&d)[map_items]) {
  float sum = 0.0f;
  MARCHKIT_UNROLL
  for (int j = 0; j < map_items; ++j) sum += at.has(j) ? upstream[j] * d[j].by_sharpness : 0.0f;
  return sum;
}

template <class T>
struct neus_forward {
  neus_reader<T> input;
  view<float> alpha;

  MARCHKIT_INLINE float operator()(const tile<map_items>& at) const {
    neus_derivatives d[map_items];
    input.load(at, d);
    store_rows(alpha, at, [&](int j, int /*channel*/) { return d[j].alpha; });
    return 0.0f;
  }
};

template <class T>
struct neus_backward {
  neus_reader<T> input;
  view<const float> grad_alpha;
  neus_gradients<T> out;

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
template <class T>
struct volsdf_pass {
  distance_reader<T> input;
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

}  // namespace detail

/// alpha[i] = neus_alpha(distances[i], slopes[i], t_ends[i] - t_starts[i], sharpness), for from_alpha().
template <class Executor, class Distances>
status compute_neus_alpha(const Executor& executor, const intervals& samples, const Distances& distances,
                          view<const detail::stored_in<const Distances>> slopes, surface_sharpness sharpness,
                          view<float> alpha) {
  const detail::neus_forward<detail::stored_in<const Distances>> pass{
      {{distances, sharpness}, slopes, samples}, alpha};
  detail::arguments check(executor);
  pass.input.check_arguments(check);
  check.at_least("alpha", alpha, samples.layout.capacity());
  return detail::map_samples(executor, check, samples.layout, pass);
}

/// Its gradients. The sharpness's has the same bits on every run, and is 0 with no samples. The scratch is
/// surface_scratch_bytes(samples).
template <class Executor, class Distances>
status compute_neus_alpha_backward(const Executor& executor, const intervals& samples,
                                   const Distances& distances,
                                   view<const detail::stored_in<const Distances>> slopes,
                                   surface_sharpness sharpness, view<const float> grad_alpha,
                                   const neus_gradients<detail::stored_in<const Distances>>& output,
                                   const scratch_view& scratch) {
  const detail::neus_backward<detail::stored_in<const Distances>> pass{
      {{distances, sharpness}, slopes, samples}, grad_alpha, output};
  const int64_t n = samples.layout.capacity();
  detail::arguments check(executor);
  pass.input.check_arguments(check);
  check.at_least("grad_alpha", grad_alpha, n)
      .absent_or_at_least("output.distances", output.distances, n)
      .absent_or_at_least("output.slopes", output.slopes, n)
      .pointer("output.sharpness", output.sharpness)
      .absent_or_at_least("output.t_starts", output.t_starts, n)
      .absent_or_at_least("output.t_ends", output.t_ends, n);
  return detail::map_samples(executor, check, samples.layout, pass, output.sharpness, scratch);
}

/// density[i] = volsdf_density(distances[i], sharpness), for from_density(). For points on no ray, such as a
/// grid's, pass segments::dense(1, count).
template <class Executor, class Distances>
status compute_volsdf_density(const Executor& executor, const segments& layout, const Distances& distances,
                              surface_sharpness sharpness, view<float> density) {
  const detail::volsdf_pass<detail::stored_in<const Distances>> pass{{distances, sharpness}, density, {}, {}};
  detail::arguments check(executor);
  pass.input.check_arguments(check.layout(layout), layout);
  check.at_least("density", density, layout.capacity());
  return detail::map_samples(executor, check, layout, pass);
}

/// Its gradients, as for compute_neus_alpha_backward().
template <class Executor, class Distances>
status compute_volsdf_density_backward(const Executor& executor, const segments& layout,
                                       const Distances& distances, surface_sharpness sharpness,
                                       view<const float> grad_density,
                                       const volsdf_gradients<detail::stored_in<const Distances>>& output,
                                       const scratch_view& scratch) {
  const detail::volsdf_pass<detail::stored_in<const Distances>> pass{
      {distances, sharpness}, {}, grad_density, output.distances};
  detail::arguments check(executor);
  pass.input.check_arguments(check.layout(layout), layout);
  check.at_least("grad_density", grad_density, layout.capacity())
      .absent_or_at_least("output.distances", output.distances, layout.capacity())
      .pointer("output.sharpness", output.sharpness);
  return detail::map_samples(executor, check, layout, pass, output.sharpness, scratch);
}

}  // namespace marchkit
