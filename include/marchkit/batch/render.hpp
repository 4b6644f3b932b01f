#pragma once

#include "../group/composite.hpp"
#include "../group/march.hpp"
#include "background.hpp"
#include "detail/march/fused_render.hpp"

namespace marchkit {

struct render_options {
  march_options march;
  /// A ray ends before its first sample whose transmittance is below this. 0 never stops.
  float early_stop_eps = 1e-4f;
  background_color background = {};
};

/// For each ray. Each is optional.
struct render_outputs {
  view<float, dynamic_channels> color = {};
  view<float> opacity = {}, depth = {};
  view<int32_t> samples = {};  ///< How many were composited.
  view<ray_end> ending = {};   ///< Whether a limit cut it short.
};

/// Marches, evaluates the field and composites, in one launch that stores no samples and needs no scratch.
/// The field is a functor from `const sample&`, and optionally the ray's index, to `radiance` or
/// `field_values<Channels>`. It may also be called for up to 31 samples past an early stop, which do not
/// count.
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
