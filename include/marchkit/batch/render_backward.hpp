#pragma once

#include "detail/march/render_gradient.hpp"
#include "render.hpp"

namespace marchkit {

/// The gradients of the loss with respect to render_outputs, for each ray. An absent one is zero.
struct render_gradients {
  view<const float, dynamic_channels> color = {};
  view<const float> opacity = {}, depth = {};
};

/// The backward pass of render(), from the same rays, grid, field and options. It marches again, with the
/// same jitter and early stop, in one launch that stores no samples and needs no scratch.
///
/// `backward(const sample&, gradient)`, or `backward(const sample&, int ray, gradient)`, is called once for
/// each sample that was composited, in no order. The gradient has the type that the field returns, and holds
/// the loss's slopes in that sample's density and values. The functor must not change what the field reads.
/// To get the same bits on every run, let it add to fixed_sums. The field is called again, and on a ray of
/// more than 224 samples several times.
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
