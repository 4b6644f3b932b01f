#pragma once

// Hands a row of each ray to its samples: the transpose of accumulation.

#include "../segments/segment_engine.hpp"
#include "../segments/wide_rows.hpp"
#include "optional_weights.hpp"

namespace marchkit::detail {

/// scaled[i] = weights[i] * rows[ray], and dots[i] = dot(values[i], rows[ray]). Each output is optional.
template <class T, int Channels>
struct ray_spreading : segment_operation {
  static constexpr bool needs_rays = true;
  static constexpr int resident_warps = Channels == dynamic_channels ? 20 : 28;
  template <int Lanes>
  using shared = wide_memory<Channels, items * Lanes>;

  view<const float, Channels> rows;
  view<const float> weights;
  view<const T, Channels> values;
  view<T, Channels> scaled;
  view<float> dots;

  struct data {
    optional_weights<items> weights;
    narrow_packet<T, Channels, items> values;
  };

  template <class Group>
  MARCHKIT_INLINE data load(const Group& /*group*/, shared<Group::size>& /*memory*/,
                            const tile<items>& at) const {
    return {{weights, at}, load_if_narrow(values, at)};
  }

  template <class Group, class Unused>
  MARCHKIT_INLINE void store([[maybe_unused]] const Group& group,
                             [[maybe_unused]] shared<Group::size>& memory, const tile<items>& at,
                             const data& d, const Unused& /*before*/, const Unused& /*after*/) const {
    if constexpr (Channels == dynamic_channels) {
      const int origin =
          share_tile(group, memory, at, [&](int j) { return d.weights[j]; }, [](int /*j*/) { return 0.0f; });
      if (dots.present()) wide_dots(group, memory, origin, at, values, rows);
      if (scaled.present()) wide_scatter(group, memory, origin, at, rows, scaled);
      store_rows(dots, at, [&](int j, int /*channel*/) { return memory.extras[at.first - origin + j]; });
    } else {
      float row[items][Channels];
      MARCHKIT_UNROLL
      for (int i = 0; i < items * Channels; ++i)
        row[i / Channels][i % Channels] = rows(at.rays[i / Channels], i % Channels);
      store_rows(scaled, at, [&](int j, int c) { return d.weights[j] * row[j][c]; });
      store_rows(dots, at, [&](int j, int /*channel*/) {
        float sum = 0.0f;
        MARCHKIT_UNROLL
        for (int c = 0; c < Channels; ++c) sum = add_weighed(row[j][c], d.values[j * Channels + c], sum);
        return sum;
      });
    }
  }
};

/// `shape` has the channel count of `values` and `scaled`, either of which may be absent.
template <class Executor, class Shape, class T>
status spread_rays(const Executor& executor, arguments<Executor>& check, const segments& layout,
                   const Shape& shape, view<const float, dynamic_channels> rows, view<const float> weights,
                   view<const T, dynamic_channels> values, view<T, dynamic_channels> scaled,
                   view<float> dots) {
  return dispatch_channels(shape, [&](auto count) {
    constexpr int channels = decltype(count)::value;
    const ray_spreading<T, channels> op{{},
                                        with_channels<channels>(rows),
                                        weights,
                                        with_channels<channels>(values),
                                        with_channels<channels>(scaled),
                                        dots};
    return run_segments(executor, check, layout, op);
  });
}

}  // namespace marchkit::detail
