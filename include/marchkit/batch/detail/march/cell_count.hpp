#pragma once

// The counting pass of cell mode. Each lane walks its stretch, and notes what the writing pass needs to walk
// only from its first interval to its last.
//
// Invariant: a run belongs to the stretch that it starts in, however far it goes on.

#include "../packing/ray_packer.hpp"
#include "ray_stretches.hpp"

namespace marchkit::detail {

struct alignas(16) stretch_note {
  int before = 0, count = 0;  ///< Intervals: the ray's in earlier stretches, and this stretch's own.
  float t_first = 0.0f;       ///< Where its first starts.
  float t_last = 0.0f;        ///< Where its last run ends.
};

template <class Grid, bool Runs>
struct cell_counter : without_shared_memory {
  static constexpr int resident_warps = walking_warps<Grid>;

  shared_rays<Grid> batch;
  int sample_cap;
  ray_packer packer;
  stretch_note* notes;  ///< One for each lane that has a ray.

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task_index) const {
    const int task = static_cast<int>(task_index), ray = batch.ray_of(group, task), lane = group.rank();
    findings own;
    if (batch.has_walk(ray)) {
      own = walk(group, ray);
    } else if (ray >= 0 && batch.rays.enabled(ray)) {
      own.ending = ray_end::invalid;
    }
    stretch_note note = own.note;
    int total = note.count;
    if (batch.teams.size() > 1) {
      if constexpr (Runs) note.t_last = end_of_last_run(group, own);
      // Add up each ray's stretches, and hand the ray to the lane that the packer gives it.
      const int through = group_inclusive_scan(group, note.count);
      const int earlier_rays = group.shuffle(through - note.count, lane - batch.teams.rank(group));
      note.before = through - note.count - earlier_rays;
      const int last_lane = ((lane + 1) * batch.teams.size() - 1) & (Group::size - 1);
      total = group.shuffle(through - earlier_rays, last_lane);
      own.ending = group.shuffle(own.ending, last_lane);
    }
    if (ray >= 0) notes[task_index * Group::size + lane] = note;
    const bool records = packer.ray_of(task, lane) >= 0;
    const ray_end ending = total > sample_cap ? ray_end::sample_cap : own.ending;
    packer.record(group, task, records ? lesser(total, sample_cap) : 0, records ? ending : ray_end::complete);
  }

 private:
  struct findings {
    stretch_note note;
    float t_lead_end = 0.0f;  ///< Of the run that an earlier stretch began.
    bool runs_on = false;     ///< Whether the last run goes on into the next stretch.
    ray_end ending = ray_end::complete;
  };

  template <class Group>
  MARCHKIT_INLINE findings walk(const Group& group, int ray) const {
    auto cells = batch.walk_of(ray);
    const stretch own = batch.start_own_stretch(group, cells);
    findings found;
    stretch_note& note = found.note;
    note.t_last = -infinity;
    while (own.goes_on(cells) && note.count <= sample_cap) {
      if (!cells.step()) continue;
      const bool begins = own.owns(cells.t_start()) && (!Runs || cells.t_start() != note.t_last);
      if (note.count == 0) note.t_first = cells.t_start();
      note.count += begins ? 1 : 0;
      if constexpr (Runs) {
        note.t_last = cells.t_end();
        if (note.count == 0) found.t_lead_end = cells.t_end();
      }
    }
    found.runs_on = note.t_last > own.to;
    found.ending = cells.ending();
    return found;
  }

  /// A run that goes on ends in the first later stretch that it does not fill.
  template <class Group>
  MARCHKIT_INLINE float end_of_last_run(const Group& group, const findings& own) const {
    const uint32_t later = group.ballot(own.note.count > 0 || !own.runs_on) & ~bits_through(group.rank());
    const float t_end = group.shuffle(own.t_lead_end, greater(lowest_bit(later), 0));
    return own.runs_on ? t_end : own.note.t_last;
  }
};

}  // namespace marchkit::detail
