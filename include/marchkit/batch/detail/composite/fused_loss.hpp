#pragma once

// The launches of composite_loss(): fused where a group for each ray suits the samples, and else three calls
// in a row.

#include "loss_sweep.hpp"

namespace marchkit::detail {

constexpr int64_t loss_scratch_bytes(const segments& layout, int channels) {
  return scratch_arena::bytes_for<float>(clamp<int64_t>(layout.rays(), 0, limits::rays) *
                                         (clamp(channels, 0, limits::channels) + 2)) +
         2 * piece_scratch_bytes(layout, 0);
}

/// Replaces each ray's result by its gradient.
template <class Loss, class Result, class Outputs>
struct loss_pass {
  Loss loss;
  Outputs rays;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    constexpr int channels = sizeof(Result::color) / sizeof(float);
    Result found;
    found.opacity = rays.opacity(ray);
    found.depth = rays.depth.present() ? rays.depth(ray) : 0.0f;
    for (int c = 0; c < channels; ++c) found.color[c] = rays.color(ray, c);
    const Result gradient = loss(static_cast<int>(ray), found);
    rays.opacity(ray) = gradient.opacity;
    if (rays.depth.present()) rays.depth(ray) = gradient.depth;
    for (int c = 0; c < channels; ++c) rays.color(ray, c) = gradient.color[c];
  }
};

/// A long ray takes three more launches: to finish its forward pass, to summarise its pieces backward, and to
/// sweep them.
template <class Executor, class Forward, class Backward>
status launch_loss_sweep(const Executor& executor, const segments& layout, const Forward& forward,
                         const Backward& backward, scratch_arena& arena) {
  const long_pieces<Forward> ahead = plan_pieces<Executor>(layout, forward, /*by_rays=*/true, arena);
  long_pieces<Backward> back{backward, ahead.cut, ahead.pieces};
  if (ahead.pieces != nullptr)
    back.summaries = arena.take<scan_carries<Backward>>(2 * int64_t{ahead.cut.slices});
  loss_sweep<Forward, Backward> sweep{ray_sweep_of(ahead), ray_sweep_of(back)};
  // A ray takes two passes here, so a bunch is shared among more groups.
  sweep.ahead.turn_bits = clamp(sweep.ahead.turn_bits + 1, 2, 5);
  MARCHKIT_TRY(executor.for_each_group(sweep.groups(), sweep));
  if (ahead.pieces == nullptr) return {};
  MARCHKIT_TRY(sweep_pieces(executor, ahead, /*by_rays=*/true));
  const int groups = lesser(ahead.cut.slices, 1024);
  MARCHKIT_TRY(executor.for_each_group(groups, piece_summaries<Backward>{back, groups}));
  return sweep_pieces(
      executor,
      long_pieces<plain_composite_gradient<Backward>>{{backward}, back.cut, back.pieces, back.summaries},
      true);
}

template <class Result, class RayOutputs, class Upstream, class Executor, class Source, class T, int Channels,
          class Activation, class Loss, class Options, class Outputs>
status run_composite_loss(const Executor& executor, const intervals& samples, const Source& source,
                          const activated_view<T, Channels, Activation>& values, const Loss& loss,
                          const Options& options, const Outputs& output, const scratch_view& scratch) {
  constexpr int carried = Channels <= most_narrow_channels ? Channels : dynamic_channels;
  const segments& layout = samples.layout;
  const int64_t n = layout.rays();
  const bool has_depth = samples.t_starts.present();
  const any_values<T, Activation> any{values.raw, values.activation};
  arguments check(executor);
  scratch_arena arena;
  check_gradient_arguments<carried>(check, samples, source, any, options.background, has_depth, output);
  check.absent_or_at_least("options.grad_weights", options.grad_weights, layout.capacity());
  MARCHKIT_TRY(check.scratch(scratch, loss_scratch_bytes(layout, Channels), arena).result());
  if (n == 0) return {};

  float* const memory = arena.take<float>(n * (Channels + 2));
  RayOutputs rays{
      {memory + 2 * n, n, Channels, Channels, 1}, span<float>(memory, n), span<float>(memory + n, n)};
  Upstream upstream{rays.color, rays.opacity, {}, options.grad_weights};
  if (has_depth) upstream.depth = rays.depth;
  if constexpr (carried != dynamic_channels && Executor::group_size == 32) {
    const auto backward =
        composite_gradient_of<carried>(samples, source, any, options.background, upstream, output);
    if (backward.all_tight() && !has_tiny_rays(layout)) {
      const auto forward = composite_of<carried>(samples, source, any, options.background, rays, has_depth);
      return launch_loss_sweep(executor, layout,
                               loss_composite<plain<decltype(forward)>, Loss, Result>{forward, loss},
                               backward, arena);
    }
  }
  if (!has_depth) rays.depth = {};
  MARCHKIT_TRY(
      run_composite<carried>(executor, samples, source, any, options.background, rays, arena.rest()));
  MARCHKIT_TRY(executor.for_each(n, loss_pass<Loss, Result, RayOutputs>{loss, rays}));
  return run_composite_backward<carried>(executor, samples, source, any, options.background, upstream, output,
                                         arena.rest());
}

}  // namespace marchkit::detail
