#pragma once

/// @file
/// Turns signed distances into opacity, as NeuS and VolSDF do: the functions of ray/surface.hpp for whole
/// arrays.

#include "../ray/surface.hpp"
#include "detail/composite/surface_passes.hpp"
#include "opacity_source.hpp"

namespace marchkit {

/// How sharp a surface is: a positive number, or a pointer to one in the executor's memory. With a pointer, a
/// learned sharpness never visits the host.
class surface_sharpness {
 public:
  /// Holds a number, which must be positive and finite.
  surface_sharpness(float value) : value_(value) {}
  /// Points at a number in the executor's memory. It is read when the work runs, and is not checked.
  surface_sharpness(const float* value) : pointer_(value) {}

  /// Returns the sharpness. If that is behind a pointer, call this where its memory can be read.
  MARCHKIT_INLINE float value() const { return pointer_ != nullptr ? *pointer_ : value_; }

  /// Checks the number or the pointer. The library's calls do this for you.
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

/// Where `compute_neus_alpha_backward()` writes. Each member is optional.
template <class T = float>
struct neus_gradients {
  view<T> distances = {};      ///< [samples] The gradient of the signed distances.
  view<T> slopes = {};         ///< [samples] The gradient of the slopes.
  float* sharpness = nullptr;  ///< One float in the executor's memory: the sum over all samples.
  view<float> t_starts = {};   ///< [samples] The gradient of each interval's start.
  view<float> t_ends = {};     ///< [samples] The gradient of each interval's end.
};

/// Where `compute_volsdf_density_backward()` writes. Each member is optional.
template <class T = float>
struct volsdf_gradients {
  view<T> distances = {};      ///< [samples] The gradient of the signed distances.
  float* sharpness = nullptr;  ///< One float in the executor's memory: the sum over all samples.
};

/// Returns the bytes of scratch for a backward pass that gives the sharpness's gradient: at most 33 KB.
/// Without that gradient, a backward pass needs none.
constexpr int64_t surface_scratch_bytes(const segments& layout) {
  return detail::map_sum_scratch_bytes(layout);
}

/// Computes NeuS's alphas:
/// `alpha[i] = neus_alpha(distances[i], slopes[i], t_ends[i] - t_starts[i], sharpness)`.
///
/// @param samples The layout, and each sample's interval.
/// @param distances [samples] The signed distances, positive outside, as float, half or bfloat16.
/// @param slopes [samples] Their derivatives along the ray, in the same type. Limit them to 0 or below first.
/// @param sharpness A positive number, or a pointer to one in the executor's memory.
/// @param alpha [samples] Receives the alphas, for `from_alpha()`.
///
/// It needs no scratch. The output must not overlap an input. Only live samples are written, so a call with
/// no rays or no samples writes nothing.
template <class Executor, class Distances>
status compute_neus_alpha(const Executor& executor, const intervals& samples, const Distances& distances,
                          view_argument<const detail::stored_in<const Distances>> slopes,
                          surface_sharpness sharpness, view_argument<float> alpha) {
  const detail::neus_forward<detail::stored_in<const Distances>, surface_sharpness> pass{
      {{distances, sharpness}, slopes, samples}, alpha};
  detail::arguments check(executor);
  pass.input.check_arguments(check);
  check.at_least("alpha", alpha, samples.layout.capacity());
  return detail::map_samples(executor, check, samples.layout, pass);
}

/// Computes the gradients of `compute_neus_alpha()`. That of the sharpness has the same bits on every run.
///
/// @param samples As in the forward pass.
/// @param distances [samples] As in the forward pass.
/// @param slopes [samples] As in the forward pass.
/// @param sharpness As in the forward pass.
/// @param grad_alpha [samples] The gradient of the alphas.
/// @param output The gradients to write, each of which is optional. Those of the distances and slopes have
///   their type.
///
/// Only `output.sharpness` needs scratch, of `surface_scratch_bytes(samples)`. No output may overlap an
/// input. With no rays or no samples, the sharpness's gradient is 0 and nothing else is written.
template <class Executor, class Distances>
status compute_neus_alpha_backward(const Executor& executor, const intervals& samples,
                                   const Distances& distances,
                                   view_argument<const detail::stored_in<const Distances>> slopes,
                                   surface_sharpness sharpness, view_argument<const float> grad_alpha,
                                   const neus_gradients<detail::stored_in<const Distances>>& output,
                                   const scratch_view& scratch) {
  using stored = detail::stored_in<const Distances>;
  const detail::neus_backward<stored, surface_sharpness, neus_gradients<stored>> pass{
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

/// Computes VolSDF's densities: `density[i] = volsdf_density(distances[i], sharpness)`.
///
/// @param layout Which samples are live. For points on no ray, such as a grid's, pass
///   `segments::dense(1, count)`.
/// @param distances [samples] The signed distances, positive outside, as float, half or bfloat16.
/// @param sharpness A positive number, or a pointer to one in the executor's memory.
/// @param density [samples] Receives the densities, for `from_density()`.
///
/// It needs no scratch. The output must not overlap an input. Only live samples are written, so a call with
/// no rays or no samples writes nothing.
template <class Executor, class Distances>
status compute_volsdf_density(const Executor& executor, const segments& layout, const Distances& distances,
                              surface_sharpness sharpness, view_argument<float> density) {
  const detail::volsdf_pass<detail::stored_in<const Distances>, surface_sharpness> pass{
      {distances, sharpness}, density, {}, {}};
  detail::arguments check(executor);
  pass.input.check_arguments(check.layout(layout), layout);
  check.at_least("density", density, layout.capacity());
  return detail::map_samples(executor, check, layout, pass);
}

/// Computes the gradients of `compute_volsdf_density()`. That of the sharpness has the same bits on every
/// run.
///
/// @param layout As in the forward pass.
/// @param distances [samples] As in the forward pass.
/// @param sharpness As in the forward pass.
/// @param grad_density [samples] The gradient of the densities.
/// @param output The gradients to write, each of which is optional. That of the distances has their type.
///
/// Only `output.sharpness` needs scratch, of `surface_scratch_bytes(layout)`. No output may overlap an input.
/// With no rays or no samples, the sharpness's gradient is 0 and nothing else is written.
template <class Executor, class Distances>
status compute_volsdf_density_backward(const Executor& executor, const segments& layout,
                                       const Distances& distances, surface_sharpness sharpness,
                                       view_argument<const float> grad_density,
                                       const volsdf_gradients<detail::stored_in<const Distances>>& output,
                                       const scratch_view& scratch) {
  const detail::volsdf_pass<detail::stored_in<const Distances>, surface_sharpness> pass{
      {distances, sharpness}, {}, grad_density, output.distances};
  detail::arguments check(executor);
  pass.input.check_arguments(check.layout(layout), layout);
  check.at_least("grad_density", grad_density, layout.capacity())
      .absent_or_at_least("output.distances", output.distances, layout.capacity())
      .pointer("output.sharpness", output.sharpness);
  return detail::map_samples(executor, check, layout, pass, output.sharpness, scratch);
}

}  // namespace marchkit
