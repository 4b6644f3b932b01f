#pragma once

// Copies between packed samples and rows of one length.

#include "segment_engine.hpp"

namespace marchkit::detail {

template <class T>
struct padding {
  segments layout;
  view<const T, dynamic_channels> packed;
  int samples_per_ray;
  T fill;
  view<T, dynamic_channels> padded;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int row = static_cast<int>(i / padded.channels()), c = static_cast<int>(i % padded.channels());
    const int ray = row / samples_per_ray, place = row % samples_per_ray;
    padded(row, c) = place < layout.count(ray) ? packed(layout.offset(ray) + place, c) : fill;
  }
};

template <class T>
struct unpadding : segment_operation {
  static constexpr bool needs_rays = true;

  segments layout;
  view<const T, dynamic_channels> padded;
  int samples_per_ray;
  view<T, dynamic_channels> packed;

  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             nothing /*data*/, const Unused& /*before*/, const Unused& /*after*/) const {
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      if (!at.has(j)) continue;
      const int place = at.first + j - layout.offset(at.rays[j]);
      const bool kept = place >= 0 && place < samples_per_ray;
      for (int c = 0; c < packed.channels(); ++c) {
        packed(at.first + j, c) = kept ? padded(at.rays[j] * samples_per_ray + place, c) : T{};
      }
    }
  }
};

template <class Executor, class Packed, class Padded>
void check_padding(arguments<Executor>& check, const segments& layout, const Packed& packed,
                   int64_t samples_per_ray, const Padded& padded) {
  const int64_t rows = segments::dense(layout.rays(), samples_per_ray).capacity();
  check.layout(layout).sample_count("samples_per_ray", samples_per_ray).sample_count("padded", rows);
  check.at_least("packed", packed, layout.capacity()).exactly("padded", padded, rows, packed.channels());
}

}  // namespace marchkit::detail
