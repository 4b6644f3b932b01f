#pragma once

// What the counting pass leaves for the writing pass, so that it need not march again.

#include "../../scratch_sizes.hpp"
#include "../packing/ray_packer.hpp"
#include "marching_task.hpp"

namespace marchkit::detail {

/// A leg of steps of one of a task's rays.
struct leg_name {
  uint32_t packed;

  MARCHKIT_INLINE static leg_name of(int lane, int k) { return {static_cast<uint32_t>(k << 5 | lane)}; }
  MARCHKIT_INLINE int lane() const { return static_cast<int>(packed & 31u); }
  MARCHKIT_INLINE int first_step() const { return static_cast<int>(packed >> 5); }
};

struct alignas(8) found_leg {
  leg_name name;
  uint32_t samples;  ///< A bit for each step.
};

struct saved_path {
  lattice edges;
  int k_begin, k_end;
};

/// Marches every ray of a batch from its start. Resumable marching has another selection.
struct every_ray {
  /// The ray in a slot of the output, or -1.
  MARCHKIT_INLINE int ray_in(int slot) const { return slot; }
  MARCHKIT_INLINE int first_step(int /*ray*/) const { return 0; }
  /// Told the first sample that the cap left out, or -1.
  MARCHKIT_INLINE void resume_at(int /*slot*/, int /*step*/) const {}
};

struct march_notes {
  ray_packer packer;
  saved_path* paths;    ///< Of the rays that have samples.
  int32_t* leg_counts;  ///< For each task. One that found more legs than it can keep is marched again.
  int legs_per_task;
  found_leg* legs;

  march_notes(int64_t rays, int group_size, span<int32_t> offsets, sample_report* report, int64_t capacity,
              scratch_arena& arena)
      : packer(rays, rays_per_task(rays, group_size), offsets, report, capacity, arena),
        paths(arena.take<saved_path>(rays)),
        leg_counts(arena.take<int32_t>(packer.tasks)),
        legs_per_task(static_cast<int>((arena.bytes_left() - scratch_arena::alignment) /
                                       static_cast<int64_t>(sizeof(found_leg)) / greater(packer.tasks, 1))),
        legs(arena.take<found_leg>(static_cast<int64_t>(legs_per_task) * packer.tasks)) {}

  MARCHKIT_INLINE found_leg* legs_of(int task) const {
    return legs + static_cast<int64_t>(task) * legs_per_task;
  }
};

static_assert(march_scratch_bytes(0) > ray_packer::scratch_bytes(0) + 4 * scratch_arena::alignment);

}  // namespace marchkit::detail
