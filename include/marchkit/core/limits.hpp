#pragma once

/// @file
/// The largest sizes that the library takes, in the namespace `marchkit::limits`. A call refuses more, unless
/// the constant says otherwise.

#include "config.hpp"

namespace marchkit::limits {

/// The most rays in one call.
inline constexpr int64_t rays = 0x7fff0000;
/// The most samples that one call stores or reads. A march counts past it, in 64 bits.
inline constexpr int64_t samples = 0x7fff0000;
/// The most samples on a ray that counts as short. Longer rays are not refused, but short ones save a launch:
/// see `segments::with_longest_ray()`, in segments.hpp.
inline constexpr int short_ray = 2048;
/// The most channels of one sample.
inline constexpr int channels = 1 << 16;
/// The most steps along one ray, whether they are skipped or not. A longer ray is cut short, and counted in
/// the report.
inline constexpr int steps_per_ray = 1 << 22;
/// The most that a step may grow per unit of distance.
inline constexpr float cone_angle = 16.0f;
/// The most cells of a grid along one axis.
inline constexpr int resolution = 4096;
/// The most levels of a cascade.
inline constexpr int levels = 16;
/// The most cells of a grid, over all its levels, and the most voxels of a volume.
inline constexpr int64_t cells = 0x7fff0000;

}  // namespace marchkit::limits
