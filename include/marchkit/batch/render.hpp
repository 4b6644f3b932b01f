#pragma once

/// @file
/// Marches, evaluates a field and composites in one launch.

#include "../group/composite.hpp"
#include "../group/march.hpp"
#include "background.hpp"
#include "detail/march/fused_render.hpp"

namespace marchkit {

/// The options of `render()` and of its backward pass.
struct render_options {
  /// Which steps are samples. Its `step` is required.
  march_options march;
  /// A ray ends before its first sample whose transmittance is below this. 0 never stops.
  float early_stop_eps = 1e-4f;
  /// What shows through each ray. The default is 0.
  background_color background = {};
};

/// Where `render()` writes. Each member is optional.
struct render_outputs {
  view<float, dynamic_channels> color = {};  ///< [rays, channels] The colour, with the background.
  view<float> opacity = {};                  ///< [rays] The sum of the weights.
  view<float> depth = {};                    ///< [rays] `sum(weight * midpoint)`, not divided by the opacity.
  view<int32_t> samples = {};                ///< [rays] How many samples were composited.
  view<ray_end> ending = {};                 ///< [rays] Whether a limit cut the ray short.
};

/// Marches rays, evaluates a field at their samples and composites it, in one launch that stores no samples.
///
/// @param rays The batch of rays. One that is masked or not valid has no samples.
/// @param grid Any grid that can be marched, such as an `occupancy_grid` or `no_grid`.
/// @param field A functor from `const sample&`, and optionally the ray's index, to `radiance` or
///   `field_values<Channels>`. It may also be called for up to 31 samples past an early stop, which do not
///   count.
/// @param options The steps, the early stop and the background.
/// @param output The arrays to fill, each of which is optional. The colour has the field's channels.
///
/// It needs no scratch. No output may overlap an input, or what the field reads. A ray with no samples gets
/// the background, opacity 0 and depth 0. With no rays, nothing is written.
template <class Executor, class Grid, class Field>
status render(const Executor& executor, const ray_batch& rays, const Grid& grid, const Field& field,
              const render_options& options, const render_outputs& output) {
  auto scene = detail::readable_grid(grid);
  const int64_t n = rays.size();
  detail::arguments check(executor);
  detail::check_render<Field>(check, rays, scene, options);
  check.absent_or_exactly("output.color", output.color, n, detail::field_result<Field>::channels)
      .absent_or_exactly("output.opacity", output.opacity, n);
  check.absent_or_exactly("output.depth", output.depth, n)
      .absent_or_exactly("output.samples", output.samples, n);
  MARCHKIT_TRY(check.absent_or_exactly("output.ending", output.ending, n).result());
  return detail::launch_fused_render(executor, rays, scene, field, options, output);
}

}  // namespace marchkit
