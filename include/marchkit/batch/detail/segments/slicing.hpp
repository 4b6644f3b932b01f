#pragma once

// Shares packed rays out evenly, whatever their lengths.
//
// The method is merge-path partitioning. Rays and samples are merged into one sequence, in which each ray
// takes a few places after its samples, and that is cut into equal slices. A group finds its slice by a
// search in the offsets.
//
// Invariant: position() ascends with the samples and the rays, so every ray starts in exactly one slice.

#include "../../../core/segments.hpp"
#include "../../../group/scan.hpp"
#include "../scratch_arena.hpp"

namespace marchkit::detail {

/// Rays up to this long are never split over groups.
inline constexpr int longest_unsplit_ray = limits::short_ray;

struct slice {
  int index;
  uint32_t width, begin, end;

  /// A longer ray is cut at the slices' borders, if it can be.
  MARCHKIT_INLINE int longest_whole_ray() const {
    return static_cast<int>(clamp<uint32_t>(width, longest_unsplit_ray, limits::samples));
  }
};

struct slicing {
  static constexpr int most_slices = 32768, shortest_slice = 128;
  /// A ray costs about as much as this many samples.
  static constexpr uint32_t usual_ray_places = 8;

  segments layout;
  int slices;
  uint32_t ray_places, inverse_slices;

  /// A training batch gets wider slices, so that all of them run at once.
  static constexpr int count(const segments& rays) {
    const int64_t length = clamp<int64_t>(rays.capacity(), 0, limits::samples) +
                           usual_ray_places * clamp<int64_t>(rays.rays(), 0, limits::rays);
    const auto narrow = divide_up<int64_t>(length, shortest_slice);
    return static_cast<int>(lesser<int64_t>(greater(lesser<int64_t>(narrow, 1024), narrow / 3), most_slices));
  }

  /// For at least one ray and one slice.
  slicing(const segments& rays, int slice_count)
      : layout(rays),
        slices(slice_count),
        ray_places(rays.capacity() + usual_ray_places * rays.rays() <= limits::samples + limits::rays
                       ? usual_ray_places
                       : 1),
        inverse_slices(0xffffffffu / static_cast<uint32_t>(slices)) {}

  MARCHKIT_INLINE int rays() const { return static_cast<int>(layout.rays()); }
  MARCHKIT_INLINE uint32_t position(int sample, int ray) const {
    return static_cast<uint32_t>(sample) + ray_places * static_cast<uint32_t>(ray);
  }
  MARCHKIT_INLINE uint32_t start_of(int ray) const { return position(layout.offset(ray), ray); }

  /// Slices share out the live samples, however much larger the capacity is.
  MARCHKIT_INLINE slice at(int index, int live_samples) const {
    const uint32_t length = position(live_samples, rays());
    // At least length / slices, without a division.
    const auto width =
        greater<uint32_t>(static_cast<uint32_t>(uint64_t{length} * inverse_slices >> 32) + 2, shortest_slice);
    const uint32_t begin = lesser(static_cast<uint32_t>(index) * width, length);
    return {index, width, begin, lesser(begin + width, length)};
  }

  /// The first ray that starts in a slice or after it.
  template <class Group>
  MARCHKIT_INLINE int first_ray(const Group& group, const slice& own, uint32_t first_probe) const {
    uint32_t ray = 0, probed = first_probe;
    MARCHKIT_NO_UNROLL
    for (int shift = first_shift<Group>();;) {
      ray += static_cast<uint32_t>(count_bits(group.ballot(probed < own.begin))) << shift;
      if (shift == 0) return static_cast<int>(lesser(ray, static_cast<uint32_t>(rays())));
      shift = greater(shift - digit<Group>, 0);
      probed = probe(group, ray, shift);
    }
  }

  /// Apart from the search, so that it loads together with the live count.
  template <class Group>
  MARCHKIT_INLINE uint32_t first_probe(const Group& group) const {
    return probe(group, 0, first_shift<Group>());
  }

 private:
  // The search finds this many bits of the ray's index a round.
  template <class Group>
  static constexpr int digit = Group::size == 32 ? 5 : 1;

  template <class Group>
  MARCHKIT_INLINE int first_shift() const {
    return greater(highest_bit(static_cast<uint32_t>(rays())) + 1 - digit<Group>, 0);
  }
  template <class Group>
  MARCHKIT_INLINE uint32_t probe(const Group& group, uint32_t ray, int shift) const {
    const uint32_t last = ray + (static_cast<uint32_t>(group.rank() + 1) << shift) - 1;
    return start_of(static_cast<int>(lesser(last, static_cast<uint32_t>(rays()))));
  }
};

/// Room for the two summaries and the two long rays of each slice.
constexpr int64_t piece_scratch_bytes(const segments& layout, int64_t value_bytes) {
  if (layout.longest_ray() <= longest_unsplit_ray) return 0;
  const int64_t summary_bytes = value_bytes <= 16 ? 32 : value_bytes + 16;
  return slicing::count(layout) * (2 * summary_bytes + 8) + 2 * scratch_arena::alignment;
}

}  // namespace marchkit::detail
