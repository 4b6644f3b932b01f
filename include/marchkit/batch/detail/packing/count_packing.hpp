#pragma once

// Offsets from a count for each ray.

#include "ray_packer.hpp"

namespace marchkit::detail {

/// Records count(ray) for each ray.
template <class Count>
struct count_packing : without_shared_memory {
  ray_packer packer;
  Count count;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task_index) const {
    const int task = static_cast<int>(task_index), ray = packer.ray_of(task, group.rank());
    const int64_t wanted = ray >= 0 ? count(ray) : 0;
    const bool valid = wanted >= 0 && wanted <= limits::samples;
    packer.record(group, task, valid ? static_cast<int>(wanted) : 0,
                  valid ? ray_end::complete : ray_end::invalid);
  }
};

/// Offsets and a report from count(ray). Takes ray_packer::scratch_bytes(rays) from the arena.
template <class Executor, class Count>
status pack_counts(const Executor& executor, int64_t rays, const Count& count, int64_t capacity,
                   span<int32_t> offsets, sample_report* report, scratch_arena& arena) {
  const ray_packer packer(rays, Executor::group_size, offsets, report, capacity, arena);
  MARCHKIT_TRY(executor.for_each_group(packer.tasks, count_packing<Count>{{}, packer, count}));
  MARCHKIT_TRY(packer.sums.scan(executor));
  return executor.for_each_group(packer.tasks + 1, offset_writer{{}, packer});
}

}  // namespace marchkit::detail
