#pragma once

// Turns a count per ray into offsets and a report, keeping the whole rays that fit.
//
// The method is count, scan and write. A task is a few rays in a row, with a lane for each. One kernel
// records, the tasks' sums are scanned, and the next kernel places.
//
// Invariant: sums have 64 bits until they are clamped to the samples of the leading rays that fit, so no
// offset overflows or cuts a ray.

#include "../../../core/segments.hpp"
#include "../../../ray/sample.hpp"
#include "prefix_sums.hpp"

namespace marchkit::detail {

struct ray_tally {
  int64_t samples = 0;
  int32_t at_sample_cap = 0, at_step_limit = 0, at_precision_limit = 0, invalid = 0, longest = 0;

  friend MARCHKIT_INLINE ray_tally operator+(const ray_tally& a, const ray_tally& b) {
    return {a.samples + b.samples,
            a.at_sample_cap + b.at_sample_cap,
            a.at_step_limit + b.at_step_limit,
            a.at_precision_limit + b.at_precision_limit,
            a.invalid + b.invalid,
            greater(a.longest, b.longest)};
  }
};

/// The tally of one task, small enough for a single load.
struct alignas(16) task_tally {
  int64_t samples = 0;
  uint32_t endings = 0;  ///< A byte for each of ray_tally's four counts.
  int32_t longest = 0;

  MARCHKIT_INLINE operator ray_tally() const {
    const auto count = [&](int byte) { return static_cast<int32_t>((endings >> (8 * byte)) & 0xffu); };
    return {samples, count(0), count(1), count(2), count(3), longest};
  }
};

/// Where samples go. `stored` is less than was counted when the capacity runs out.
struct placement {
  int start = 0, stored = 0;
};

struct ray_packer {
  int rays = 0, rays_per_task = 1, tasks = 0;
  int64_t* ends_in_task = nullptr;
  prefix_sums<task_tally, ray_tally> sums;
  int32_t* offsets = nullptr;
  sample_report* report = nullptr;
  int64_t capacity = 0;

  /// Enough for any number of rays per task.
  static constexpr int64_t scratch_bytes(int64_t n) {
    return scratch_arena::bytes_for<int64_t>(n) + decltype(sums)::scratch_bytes(n);
  }

  ray_packer(int64_t n, int task_size, span<int32_t> output_offsets, sample_report* output_report,
             int64_t output_capacity, scratch_arena& arena)
      : rays(static_cast<int>(n)),
        rays_per_task(task_size),
        tasks(divide_up(rays, task_size)),
        ends_in_task(arena.take<int64_t>(n)),
        sums(tasks, arena),
        offsets(output_offsets.data()),
        report(output_report),
        capacity(output_capacity) {}

  /// The ray of a lane, or -1.
  MARCHKIT_INLINE int ray_of(int task, int lane) const {
    const int ray = task * rays_per_task + lane;
    return lane < rays_per_task && ray < rays ? ray : -1;
  }

  /// Lanes without a ray pass 0 and ray_end::complete.
  template <class Group>
  MARCHKIT_INLINE void record(const Group& group, int task, int count, ray_end ending) const {
    const auto end = group_inclusive_scan<Group, int64_t>(group, count);
    const int ray = ray_of(task, group.rank());
    if (ray >= 0) ends_in_task[ray] = end;
    const auto how_many = [&](ray_end kind) {
      return static_cast<uint32_t>(count_bits(group.ballot(ending == kind)));
    };
    const uint32_t endings = how_many(ray_end::sample_cap) | how_many(ray_end::step_limit) << 8 |
                             how_many(ray_end::precision_limit) << 16 | how_many(ray_end::invalid) << 24;
    const task_tally tally{end, endings, group_inclusive_scan(group, count, maximum{})};
    if (group.rank() == Group::size - 1) sums.items[task] = tally;
  }

  /// Writes the task's offsets and says where this lane's ray goes. Call it for tasks 0 through `tasks`:
  /// the extra one has no rays, and writes the last offset and the report.
  template <class Group>
  MARCHKIT_INLINE placement place(const Group& group, int task) const {
    const int lane = group.rank(), ray = ray_of(task, lane);
    // Where the ray would go in endless room.
    ray_tally total;
    int64_t start = 0, end = 0;
    if (task == tasks) {
      total = sums.total(group);
      start = end = total.samples;
    } else {
      const int64_t own_end = ray >= 0 ? ends_in_task[ray] : 0;
      const int64_t own_start = ray >= 0 && lane > 0 ? ends_in_task[ray - 1] : 0;
      const int64_t task_start = sums.start(group, task);
      start = task_start + own_start;
      end = task_start + own_end;
    }
    // Only a task that overflows needs to know where the whole rays end.
    whole_prefix fitting{rays, capacity};
    if (group.ballot(end > capacity) != 0) fitting = find_whole_prefix(group);
    // The lower bound matters only if the caller spoiled the scratch between counting and writing.
    const auto first = static_cast<int>(clamp<int64_t>(start, 0, fitting.samples));
    const auto last = static_cast<int>(clamp<int64_t>(end, first, fitting.samples));
    if (ray >= 0) offsets[ray] = first;
    if (task == tasks && lane == 0) {
      offsets[rays] = last;
      if (report != nullptr) {
        *report = {total.samples,       last,
                   fitting.rays,        total.at_sample_cap,
                   total.at_step_limit, total.at_precision_limit,
                   total.invalid,       total.longest};
      }
    }
    return {first, ray >= 0 ? last - first : 0};
  }

 private:
  struct whole_prefix {
    int rays;
    int64_t samples;
  };

  /// The leading rays that fit, when not all do.
  template <class Group>
  MARCHKIT_INLINE whole_prefix find_whole_prefix(const Group& group) const {
    const auto task = sums.locate(group, capacity);
    const int ray = ray_of(task.item, group.rank());
    const int64_t end = ray >= 0 ? task.start + ends_in_task[ray] : 0;
    const int fitting = count_bits(group.ballot(ray >= 0 && end <= capacity));
    const int64_t last_end = group.shuffle(end, greater(fitting - 1, 0));
    return {task.item * rays_per_task + fitting,
            clamp<int64_t>(fitting > 0 ? last_end : task.start, 0, capacity)};
  }
};

/// Writes offsets and the report alone.
struct offset_writer : without_shared_memory {
  ray_packer packer;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    static_cast<void>(packer.place(group, static_cast<int>(task)));
  }
};

}  // namespace marchkit::detail
