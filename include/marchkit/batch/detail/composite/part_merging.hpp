#pragma once

// Composites the parts of each ray front to back, with a thread for a ray or for one of its channels.
// The sums are in double, so any number of parts is as accurate as two.

#include "../../background.hpp"

namespace marchkit::detail {

/// The arrays of a ray_sums.
template <class T>
struct part_arrays {
  view<T, dynamic_channels> color;
  view<T> opacity, depth;

  template <class Sums>
  part_arrays(const Sums& sums) : color(sums.color), opacity(sums.opacity), depth(sums.depth) {}
};

struct stacked_parts {
  int count;
  part_arrays<const float> sums;
  background_color background;
  view<const int32_t, dynamic_channels> order;
  int64_t rays = count > 0 ? sums.opacity.rows() / count : 0;
  int channels = sums.color.present() ? sums.color.channels() : 0;

  /// The row of the k-th part that a ray meets, or -1.
  MARCHKIT_INLINE int64_t row(int ray, int k) const {
    const int part = order.present() ? order(ray, k) : k;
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
        .absent_or_exactly("options.order", order, rays, count);
    check.values([&](auto&& inspector) { return inspector.distinct_in_rows("options.order", order, count); });
    if (channels > 0) background.check_arguments(check, rays, channels);
  }

  template <class Executor, class Sums>
  void check_like_parts(arguments<Executor>& check, const Sums& arrays, int64_t rows,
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
  part_arrays<float> out;
  int channels;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int ray = static_cast<int>(i / (channels + 1)), c = static_cast<int>(i % (channels + 1));
    const view<const float> column = c < channels ? parts.sums.color.channel(c) : parts.sums.depth;
    double through = 1.0, opacity = 0.0, sum = 0.0;
    for (int k = 0; k < parts.count; ++k) {
      const int64_t row = parts.row(ray, k);
      if (row < 0) continue;
      if (column.present()) sum += weigh(through, double{column(row)});
      opacity += through * parts.sums.opacity(row);
      through *= 1.0 - parts.sums.opacity(row);
    }
    if (c < channels) {
      out.color(ray, c) = static_cast<float>(sum + weigh(through, double{parts.background(ray, c)}));
      return;
    }
    if (out.opacity.present()) out.opacity(ray) = static_cast<float>(opacity);
    if (out.depth.present()) out.depth(ray) = static_cast<float>(sum);
  }
};

struct part_gradients {
  stacked_parts parts;
  part_arrays<const float> upstream;
  part_arrays<float> out;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int ray = static_cast<int>(i);
    if (parts.order.present()) {
      for (int part = 0; part < parts.count; ++part) scatter(ray, part * parts.rays + ray, 0.0f);
    }
    double through = 1.0;
    for (int k = 0; k < parts.count; ++k) {
      const int64_t row = parts.row(ray, k);
      if (row < 0) continue;
      scatter(ray, row, static_cast<float>(through));
      through *= 1.0 - parts.sums.opacity(row);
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
    double behind = upstream.opacity.present() ? -upstream.opacity(ray) : 0.0f;
    const auto add = [&](double slope, double value) { behind += weigh(slope, value); };
    for (int c = 0; c < parts.channels; ++c) add(by_color(ray, c), parts.background(ray, c));
    for (int k = parts.count - 1; k >= 0; --k) {
      const int64_t row = parts.row(ray, k);
      if (row < 0) continue;
      out.opacity(row) = static_cast<float>(weigh(double{out.opacity(row)}, -behind));
      behind = weigh(1.0 - parts.sums.opacity(row), behind);
      if (upstream.depth.present()) add(by_depth(ray), parts.sums.depth(row));
      for (int c = 0; c < parts.channels; ++c) add(by_color(ray, c), parts.sums.color(row, c));
    }
  }
};

}  // namespace marchkit::detail
