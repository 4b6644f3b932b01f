#pragma once

// Collects the next rays of a slice into a run, with a lane for each ray.
//
// Invariant: the rays of a run are neighbours, all start within its table, and none is longer than `longest`.

#include "run_sweeper.hpp"
#include "slicing.hpp"

namespace marchkit::detail {

/// What follows the rays of a run.
enum class after_run { more_rays, long_ray, end_of_slice };

struct gathered_rays {
  ray_run run;
  int count = 0;  ///< Empty rays included.
  after_run next = after_run::more_rays;
};

/// Marks rays from `first_ray` on in the table, and readies the operation for them.
template <class Operation, class Group>
MARCHKIT_INLINE gathered_rays gather_rays(const run_sweeper<Operation, Group>& sweeper, const slicing& cut,
                                          const slice& own, int first_ray, int longest) {
  const Operation& op = sweeper.op;
  const Group& group = sweeper.group;
  auto& memory = sweeper.memory;
  const int lane = group.rank(), rays = cut.rays(), first_sample = cut.layout.offset(first_ray);
  const auto offset = [&](int ray) { return cut.layout.offset(lesser(ray, rays)); };
  int next_begin = offset(first_ray + lane), next_end = offset(first_ray + lane + 1);
  gathered_rays found{{first_sample, first_sample, first_ray, first_ray, true}};
  ray_run& run = found.run;
  group.sync();
  memory.table.clear(group);
  group.sync();
  for (;;) {
    // Look at a ray in each lane, while the offsets of the next round load.
    const int round_ray = first_ray + found.count, ray = round_ray + lane, begin = next_begin, end = next_end;
    next_begin = offset(ray + Group::size);
    next_end = offset(ray + Group::size + 1);
    const bool in_slice = ray < rays && cut.position(begin, ray) < own.end;
    const bool wanted = in_slice && end - begin <= longest;
    // Offsets that step back end the run, or two lanes could mark the same place.
    const uint32_t backward = group.ballot(end < begin);
    const uint32_t refused =
        group.ballot(!wanted || static_cast<uint32_t>(begin - run.base()) >= run_table_samples) |
        ((backward << 1) & bits_through(Group::size - 1));
    const int taken = refused != 0 ? lowest_bit(refused) : Group::size;

    // Take the rays before the first that was refused.
    const bool has_samples = lane < taken && end > begin;
    if constexpr (finishes<Operation>) memory.totals[found.count + lane] = op.forward.identity();
    if (has_samples) memory.table.mark(found.count + lane, begin - run.base(), end - run.base());
    if constexpr (prepares_rays<Operation>) {
      if (has_samples) op.prepare(memory.own, found.count + lane, ray);
    }
    const uint32_t filled = group.ballot(has_samples);
    if (filled != 0) {
      run.end = group.shuffle(end, highest_bit(filled));
      run.last_ray = round_ray + highest_bit(filled);
    }
    if constexpr (finishes_empty_rays<Operation>)
      op.finish_empty(group, round_ray, group.ballot(lane < taken && !has_samples));
    found.count += taken;

    if (refused != 0) {
      const after_run why =
          wanted ? after_run::more_rays : (in_slice ? after_run::long_ray : after_run::end_of_slice);
      found.next = group.shuffle(why, taken);
      break;
    }
    if (backward != 0 || found.count == sweep_memory<Operation, Group::size>::most_rays) break;
  }
  group.sync();
  return found;
}

}  // namespace marchkit::detail
