#pragma once

#include "config.hpp"

namespace marchkit::limits {

/// Rays in one call.
inline constexpr int64_t rays = 0x7fff0000;
/// Samples that one call stores or reads. A march counts past it, in 64 bits.
inline constexpr int64_t samples = 0x7fff0000;
/// Samples on a short ray: see segments::with_longest_ray(), in segments.hpp.
inline constexpr int short_ray = 2048;
/// Channels of one sample.
inline constexpr int channels = 1 << 16;
/// Lattice steps along one ray, skipped or not.
inline constexpr int steps_per_ray = 1 << 22;
/// The growth of the step per unit of distance.
inline constexpr float cone_angle = 16.0f;
/// Grid cells along one axis.
inline constexpr int resolution = 4096;
/// Levels of a cascade.
inline constexpr int levels = 16;
/// Cells of a grid, over all its levels.
inline constexpr int64_t cells = 0x7fff0000;

}  // namespace marchkit::limits
