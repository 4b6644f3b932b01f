#pragma once

// The functions of ray/surface.hpp over the live samples. Distances and slopes are float, half or bfloat16,
// and their gradients are stored alike. No output may overlap an input.

#include "../ray/surface.hpp"
#include "detail/composite/surface_passes.hpp"
#include "opacity_source.hpp"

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

/// alpha[i] = neus_alpha(distances[i], slopes[i], t_ends[i] - t_starts[i], sharpness), for from_alpha().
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

/// Its gradients. The sharpness's has the same bits on every run, and is 0 with no samples. The scratch is
/// surface_scratch_bytes(samples).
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

/// density[i] = volsdf_density(distances[i], sharpness), for from_density(). For points on no ray, such as a
/// grid's, pass segments::dense(1, count).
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

/// Its gradients, as for compute_neus_alpha_backward().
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
