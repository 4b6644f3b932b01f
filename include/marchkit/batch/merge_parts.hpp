#pragma once

// Joins rays that were composited in parts, as when a scene is split over GPUs. The parts are composited with
// no background and stacked as an all-gather leaves them: part p of ray r is row p * rays + r. No output may
// overlap an input.

#include "../ray/composite.hpp"
#include "background.hpp"
#include "detail/composite/part_merging.hpp"

namespace marchkit {

/// What compositing gives for each ray, or the gradients of that.
template <class T = float>
struct ray_sums {
  view<T, dynamic_channels> color = {};
  view<T> opacity = {}, depth = {};
};

struct merge_options {
  background_color background = {};
  /// Optional: a row for each ray that lists its parts front to back, each at most once. An entry that is no
  /// part, such as -1, is skipped. Without it, every ray meets part 0 first.
  view<const int32_t, dynamic_channels> order = {};
};

/// Each sum becomes front + (1 - front's opacity) * back, and the background is added last. So two parts of
/// opacity 0.5 and colours 0.5 and 0.2 give opacity 0.75 and colour 0.6. Only parts.opacity is required.
template <class Executor>
status merge_parts(const Executor& executor, int part_count, const ray_sums<const float>& parts,
                   const merge_options& options, const ray_sums<float>& output) {
  const detail::stacked_parts stack{part_count, parts, options.background, options.order};
  detail::arguments check(executor);
  stack.check_arguments(check);
  stack.check_like_parts(check, output, stack.rays, {"output.color", "output.opacity", "output.depth"});
  MARCHKIT_TRY(check.result());
  const int channels = output.color.present() ? stack.channels : 0;
  return executor.for_each(stack.rays * (channels + 1), detail::part_merger{stack, output, channels});
}

/// The gradients of the parts, stacked as they are, from those of the merged rays. An absent gradient is
/// zero, and each output is optional. A part that a ray's order leaves out gets zeros.
template <class Executor>
status merge_parts_backward(const Executor& executor, int part_count, const ray_sums<const float>& parts,
                            const merge_options& options, const ray_sums<const float>& gradients,
                            const ray_sums<float>& output) {
  const detail::stacked_parts stack{part_count, parts, options.background, options.order};
  detail::arguments check(executor);
  stack.check_arguments(check);
  stack.check_like_parts(check, gradients, stack.rays,
                         {"gradients.color", "gradients.opacity", "gradients.depth"});
  stack.check_like_parts(check, output, stack.rays * part_count,
                         {"output.color", "output.opacity", "output.depth"});
  MARCHKIT_TRY(check.result());
  return executor.for_each(stack.rays, detail::part_gradients{stack, gradients, output});
}

}  // namespace marchkit
