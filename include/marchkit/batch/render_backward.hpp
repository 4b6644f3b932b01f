#pragma once

/// @file
/// The backward pass of the fused render.

#include "detail/march/render_gradient.hpp"
#include "render.hpp"

namespace marchkit {

/// The gradients of the loss with respect to the members of `render_outputs`. One that is left out is zero.
struct render_gradients {
  view<const float, dynamic_channels> color = {};  ///< [rays, channels] The gradient of the colour.
  view<const float> opacity = {};                  ///< [rays] The gradient of the opacity.
  view<const float> depth = {};                    ///< [rays] The gradient of the depth.
};

/// Hands the gradients of each sample of `render()` to a functor of yours. It marches again, with the same
/// jitter and early stop, in one launch that stores no samples.
///
/// @param rays As in the forward pass.
/// @param grid As in the forward pass.
/// @param field As in the forward pass. It is called again, and on a ray of more than 224 samples several
///   times.
/// @param backward A functor `backward(const sample&, gradient)` or
///   `backward(const sample&, int ray, gradient)`. It is called once for each sample that was composited, in
///   no order. `gradient` has the type that the field returns, and holds the loss's derivatives in that
///   sample's density and values. To get the same bits on every run, let the functor add to a `fixed_sums`.
/// @param options As in the forward pass.
/// @param gradients The gradients of the forward pass's outputs. One that is left out is zero.
///
/// It needs no scratch. `backward` must not change an input, or what the field reads. With no rays or no
/// samples, it is never called.
template <class Executor, class Grid, class Field, class Backward>
status render_backward(const Executor& executor, const ray_batch& rays, const Grid& grid, const Field& field,
                       const Backward& backward, const render_options& options,
                       const render_gradients& gradients) {
  auto scene = detail::readable_grid(grid);
  const int64_t n = rays.size();
  detail::arguments check(executor);
  detail::check_render<Field>(check, rays, scene, options);
  detail::require_backward<Executor, Backward, detail::field_gradient<Field>>();
  check.absent_or_exactly("gradients.color", gradients.color, n, detail::field_result<Field>::channels)
      .absent_or_exactly("gradients.opacity", gradients.opacity, n);
  MARCHKIT_TRY(check.absent_or_exactly("gradients.depth", gradients.depth, n).result());
  return detail::launch_render_gradient(executor, rays, scene, field, backward, options, gradients);
}

}  // namespace marchkit
