#pragma once

// The user's functors of a fused render, each of which may take the ray's index after the sample.

#include "../../../ray/composite.hpp"
#include "../../../ray/sample.hpp"
#include "marching_task.hpp"

namespace marchkit::detail {

template <class Field>
inline constexpr bool field_takes_ray = std::is_invocable_v<const Field&, const sample&, int>;

template <class Field>
MARCHKIT_INLINE auto call_field(const Field& field, const sample& s, [[maybe_unused]] int ray) {
  if constexpr (field_takes_ray<Field>) {
    return field(s, ray);
  } else {
    return field(s);
  }
}

template <class Field>
MARCHKIT_INLINE auto evaluate_field(const Field& field, const sample& s, int ray) {
  return as_field_values(detail::call_field(field, s, ray));
}

template <class Field>
using field_result = decltype(evaluate_field(declval<const Field&>(), sample{}, 0));

/// Checks what the fused render and its backward pass share.
template <class Field, class Executor, class Grid, class Options>
void check_render(arguments<Executor>& check, const ray_batch& rays, const Grid& grid,
                  const Options& options) {
  if constexpr (field_takes_ray<Field>) {
    require_functor<Executor, Field, sample, int>();
  } else {
    static_assert(std::is_invocable_v<const Field&, const sample&>,
                  "marchkit: a field must have radiance operator()(const sample&) const.");
    require_functor<Executor, Field, sample>();
  }
  check_marching(check, rays, grid, options.march);
  check.require(!is_nan(options.early_stop_eps), "options.early_stop_eps", "is NaN");
  options.background.check_arguments(check, rays.size(), field_result<Field>::channels);
}

/// The optical depth of the early stop.
inline float thickest_ray(float early_stop_eps) {
  return early_stop_eps > 0.0f ? -logf(early_stop_eps) : infinity;
}

/// A sample's gradients have the type that its field returns.
template <class Field>
using field_gradient = plain<decltype(call_field(declval<const Field&>(), sample{}, 0))>;

template <class Backward, class Gradient>
inline constexpr bool backward_takes_ray =
    std::is_invocable_v<const Backward&, const sample&, int, const Gradient&>;

template <class Executor, class Backward, class Gradient>
void require_backward() {
  if constexpr (backward_takes_ray<Backward, Gradient>) {
    require_functor<Executor, Backward, sample, int, Gradient>();
  } else {
    static_assert(
        std::is_invocable_v<const Backward&, const sample&, const Gradient&>,
        "marchkit: a backward functor must take a sample, and gradients of the field's result type.");
    require_functor<Executor, Backward, sample, Gradient>();
  }
}

template <class Gradient, class Backward, int Channels>
MARCHKIT_INLINE void hand_back(const Backward& backward, const sample& s, [[maybe_unused]] int ray,
                               const field_values<Channels>& slopes) {
  Gradient gradient;
  if constexpr (is_same<Gradient, radiance>) {
    gradient = {slopes.density, {slopes.values[0], slopes.values[1], slopes.values[2]}};
  } else {
    gradient = slopes;
  }
  if constexpr (backward_takes_ray<Backward, Gradient>) {
    backward(s, ray, gradient);
  } else {
    backward(s, gradient);
  }
}

}  // namespace marchkit::detail
