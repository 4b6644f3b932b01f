#pragma once

// Joins rays that were composited in parts, as when a scene is split over GPUs. The parts are composited with
// no background and stacked as an all-gather leaves them: part p of ray r is row p * rays + r. No output may
// overlap an input.

#include "../ray/composite.hpp"
#include "background.hpp"

namespace marchkit {

/// What composite() gives for each ray, or the gradients of that.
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

namespace detail {

struct stacked_parts {
  int count;
  ray_sums<const float> sums;
  merge_options options;
  int64_t rays = count > 0 ? sums.opacity.rows() / count : 0;
  int channels = sums.color.present() ? sums.color.channels() : 0;

  /// The row of the k-th part that a ray meets, or -1.
  MARCHKIT_INLINE int64_t row(int ray, int k) const {
    const int part = options.order.present() ? options.order(ray, k) : k;
    return part >= 0 && part < count ? part * rays + ray : -1;
  }

  template <class Executor>
  void check_arguments(arguments<Executor>& check) const {
    check.require(count > 0, "part_count", "must be positive")
        .require(sums.opacity.rows() > 0 || sums.color.rows() + sums.depth.rows() == 0, "parts.opacity",
                 "is missing or empty")
        .require(sums.opacity.rows() == rays * count, "parts.opacity",
                 "must have part_count rows for each ray")
        .ray_count("parts.opacity", rays)
        .exactly("parts.opacity", sums.opacity, rays * count)
        .absent_or_exactly("parts.color", sums.color, rays * count)
        .absent_or_exactly("parts.depth", sums.depth, rays * count)
        .absent_or_exactly("options.order", options.order, rays, count);
    if (channels > 0) options.background.check_arguments(check, rays, channels);
  }

  template <class Executor, class T>
  void check_like_parts(arguments<Executor>& check, const ray_sums<T>& arrays, int64_t rows,
                        const char* const (&names)[3]) const {
    check.require(arrays.color.rows() == 0 || sums.color.present(), names[0], "needs parts.color")
        .require(arrays.depth.rows() == 0 || sums.depth.present(), names[2], "needs parts.depth")
        .absent_or_exactly(names[0], arrays.color, rows, rows > 0 ? channels : dynamic_channels)
        .absent_or_exactly(names[1], arrays.opacity, rows)
        .absent_or_exactly(names[2], arrays.depth, rows);
  }
};

/// An item for each channel of each ray, and one more for its opacity and depth.
struct part_merger {
  stacked_parts parts;
  ray_sums<float> out;
  int channels;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int ray = static_cast<int>(i / (channels + 1)), c = static_cast<int>(i % (channels + 1));
    const view<const float> column = c < channels ? parts.sums.color.channel(c) : parts.sums.depth;
    attenuation light;
    float sum = 0.0f;
    for (int k = 0; k < parts.count; ++k) {
      const int64_t row = parts.row(ray, k);
      if (row < 0) continue;
      if (column.present()) sum = fma_exact(light.transmittance, column(row), sum);
      light = over(light, attenuation::of_alpha(parts.sums.opacity(row)));
    }
    if (c < channels) {
      out.color(ray, c) = fma_exact(light.transmittance, parts.options.background(ray, c), sum);
      return;
    }
    if (out.opacity.present()) out.opacity(ray) = light.opacity;
    if (out.depth.present()) out.depth(ray) = sum;
  }
};

struct part_gradients {
  stacked_parts parts;
  ray_sums<const float> upstream;
  ray_sums<float> out;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int ray = static_cast<int>(i);
    if (parts.options.order.present()) {
      for (int part = 0; part < parts.count; ++part) scatter(ray, part * parts.rays + ray, 0.0f);
    }
    attenuation light;
    for (int k = 0; k < parts.count; ++k) {
      const int64_t row = parts.row(ray, k);
      if (row < 0) continue;
      scatter(ray, row, light.transmittance);
      light = over(light, attenuation::of_alpha(parts.sums.opacity(row)));
    }
    if (out.opacity.present()) finish_opacity(ray);
  }

 private:
  MARCHKIT_INLINE float by_color(int ray, int c) const {
    return upstream.color.present() ? upstream.color(ray, c) : 0.0f;
  }
  MARCHKIT_INLINE float by_depth(int ray) const {
    return upstream.depth.present() ? upstream.depth(ray) : 0.0f;
  }

  /// The opacity's gradient holds the transmittance until finish_opacity().
  MARCHKIT_INLINE void scatter(int ray, int64_t row, float transmittance) const {
    if (out.opacity.present()) out.opacity(row) = transmittance;
    if (out.depth.present()) out.depth(row) = transmittance * by_depth(ray);
    for (int c = 0; out.color.present() && c < parts.channels; ++c)
      out.color(row, c) = transmittance * by_color(ray, c);
  }

  /// A part's opacity hides what is behind it, which is summed back to front so that nothing is divided.
  MARCHKIT_INLINE void finish_opacity(int ray) const {
    float behind = upstream.opacity.present() ? -upstream.opacity(ray) : 0.0f;
    for (int c = 0; c < parts.channels; ++c)
      behind = fma_exact(by_color(ray, c), parts.options.background(ray, c), behind);
    for (int k = parts.count - 1; k >= 0; --k) {
      const int64_t row = parts.row(ray, k);
      if (row < 0) continue;
      out.opacity(row) *= -behind;
      behind *= 1.0f - parts.sums.opacity(row);
      if (upstream.depth.present()) behind = fma_exact(by_depth(ray), parts.sums.depth(row), behind);
      for (int c = 0; c < parts.channels; ++c)
        behind = fma_exact(by_color(ray, c), parts.sums.color(row, c), behind);
    }
  }
};

}  // namespace detail

/// Each sum becomes front + (1 - front's opacity) * back, and the background is added last. So two parts of
/// opacity 0.5 and colours 0.5 and 0.2 give opacity 0.75 and colour 0.6. Only parts.opacity is required.
template <class Executor>
status merge_parts(const Executor& executor, int part_count, const ray_sums<const float>& parts,
                   const merge_options& options, const ray_sums<float>& output) {
  const detail::stacked_parts stack{part_count, parts, options};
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
  const detail::stacked_parts stack{part_count, parts, options};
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
