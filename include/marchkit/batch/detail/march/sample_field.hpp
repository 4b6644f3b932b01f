#pragma once

// The user's functors of a fused render, each of which may take the ray's index after the sample.

#include "../../../ray/composite.hpp"
#include "../../../ray/sample.hpp"
#include "marching_task.hpp"

namespace marchkit::detail {

template <class Field>
inline constexpr bool field_takes_ray = is_callable<Field, const sample&, int>;
template <class Field>
inline constexpr bool is_sample_field = field_takes_ray<Field> || is_callable<Field, const sample&>;

template <class Field>
MARCHKIT_INLINE auto call_field(const Field& field, const sample& s, [[maybe_unused]] int ray) {
  if constexpr (field_takes_ray<Field>) {
    return field(s, ray);
  } else {
    return field(s);
  }
}

/// What a field returns, which is also the type of a sample's gradients. The host must know its channels.
template <class Field, bool = hides_its_result<Field> || !is_sample_field<Field>,
          bool = field_takes_ray<Field>>
struct field_output {
  using type = radiance;
};
template <class Field>
struct field_output<Field, false, true> {
  using type = call_result<callee<Field>, const sample&, int>;
};
template <class Field>
struct field_output<Field, false, false> {
  using type = call_result<callee<Field>, const sample&>;
};

template <class Field>
using field_gradient = plain<typename field_output<Field>::type>;
template <class Field>
using field_result = decltype(as_field_values(declval<field_gradient<Field>>()));

template <class Field>
MARCHKIT_INLINE field_result<Field> evaluate_field(const Field& field, const sample& s, int ray) {
  static_assert(
      is_same<decltype(detail::call_field(field, s, ray)), field_gradient<Field>>,
      "marchkit: a __device__ lambda that returns field_values must name that type after an arrow.");
  return as_field_values(detail::call_field(field, s, ray));
}

/// Checks what the fused render and its backward pass share.
template <class Field, class Executor, class Grid, class Options>
void check_render(arguments<Executor>& check, const ray_batch& rays, const Grid& grid,
                  const Options& options) {
  if constexpr (field_takes_ray<Field>) {
    require_functor<Executor, Field, sample, int>();
  } else {
    static_assert(is_callable<Field, const sample&>,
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

template <class Backward, class Gradient>
inline constexpr bool backward_takes_ray = is_callable<Backward, const sample&, int, const Gradient&>;

template <class Executor, class Backward, class Gradient>
void require_backward() {
  if constexpr (backward_takes_ray<Backward, Gradient>) {
    require_functor<Executor, Backward, sample, int, Gradient>();
  } else {
    static_assert(
        is_callable<Backward, const sample&, const Gradient&>,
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
