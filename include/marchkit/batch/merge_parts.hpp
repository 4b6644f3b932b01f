#pragma once

/// @file
/// Joins rays that were composited in parts, as when a scene is split over GPUs.

#include "../ray/composite.hpp"
#include "background.hpp"
#include "detail/composite/part_merging.hpp"

namespace marchkit {

/// What compositing gives for each ray, or the gradients of that. Whole rays have a row each. Parts are
/// stacked, with part `p` of ray `r` in row `p * rays + r`.
template <class T = float>
struct ray_sums {
  view<T, dynamic_channels> color = {};  ///< [rows, channels] The colour.
  view<T> opacity = {};                  ///< [rows] The opacity.
  view<T> depth = {};                    ///< [rows] The depth, not divided by the opacity.
};

/// The options of `merge_parts()` and of its backward pass.
struct merge_options {
  /// What shows through all of a ray's parts. The default is 0.
  background_color background = {};
  /// [rays, part_count] Optional: each ray's parts from front to back, each at most once. An entry that is no
  /// part, such as -1, is skipped. Without it, every ray meets part 0 first, then part 1, and so on.
  view<const int32_t, dynamic_channels> order = {};
};

/// Joins the parts of each ray from front to back: each sum becomes `front + (1 - front's opacity) * back`.
/// The background is added last. So two parts of opacity 0.5, with the colours 0.5 and 0.2, give the opacity
/// 0.75 and the colour 0.6.
///
/// @param part_count How many parts each ray has, which is at least 1.
/// @param parts [part_count * rays] The parts, composited with no background and stacked as an all-gather
///   leaves them: part `p` of ray `r` is row `p * rays + r`. Only `parts.opacity` is required.
/// @param options The background, and the order of each ray's parts.
/// @param output [rays] The arrays to fill. Each is optional, and needs the same member of `parts`.
///
/// It needs no scratch. No output may overlap an input. A ray whose order lists no part gets the background,
/// opacity 0 and depth 0. With no rays, nothing is written.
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

/// Computes the gradients of the parts of `merge_parts()` from those of the merged rays.
///
/// @param part_count As in the forward pass.
/// @param parts [part_count * rays] As in the forward pass.
/// @param options As in the forward pass.
/// @param gradients [rays] The gradients of the merged rays. One that is left out is zero.
/// @param output [part_count * rays] The gradients to write, stacked as the parts are. Each is optional. A
///   member here or in `gradients` needs the same member of `parts`.
///
/// It needs no scratch. No output may overlap an input. A part that a ray's order leaves out gets zeros. With
/// no rays, nothing is written.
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
