#pragma once

// The counting pass. A group takes a few rays and keeps its lanes busy at three grains: a lane per ray to
// clip it, a lane per leg against the coarse grid, and four lanes per surviving leg against the cells.

#include "march_notes.hpp"

namespace marchkit::detail {

template <class Grid, class Selection>
struct march_counter {
  static constexpr int resident_warps = is_same<Grid, grid_view> ? 32 : 20;

  marching_task<Grid> task;
  Selection selection;
  march_notes notes;

  template <int Lanes>
  struct shared {
    path paths[Lanes];
    int rays[Lanes];
    int counts[Lanes];  // Before the cap.
    int resume_steps[Lanes];
    leg_name queue[2 * Lanes];  // A ring of the legs that passed the coarse test.
    alignas(4) uint8_t found[Lanes][4];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    const int index = static_cast<int>(task_index), lane = group.rank(),
              slot = notes.packer.ray_of(index, lane);
    const int ray = slot < 0 ? -1 : selection.ray_in(slot);
    planned_path plan;
    if (ray >= 0) {
      plan = task.plan(ray);
      plan.steps.k_begin = clamp(selection.first_step(ray), plan.steps.k_begin, plan.steps.k_end);
    }
    memory.paths[lane] = plan.steps;
    memory.rays[lane] = ray;
    memory.counts[lane] = 0;
    memory.resume_steps[lane] = -1;
    group.sync();

    const int kept_legs = search(group, memory, plan.steps.legs(), notes.legs_of(index));

    const int count = memory.counts[lane];
    const path& own = memory.paths[lane];
    if (count > 0) notes.paths[slot] = {own.edges, own.k_begin, own.k_end};
    if (ray >= 0) selection.resume_at(slot, memory.resume_steps[lane]);
    if (lane == 0) notes.leg_counts[index] = kept_legs;
    notes.packer.record(group, index, lesser(count, task.sample_cap),
                        count > task.sample_cap ? ray_end::sample_cap : plan.end);
  }

 private:
  /// Goes through the legs of all the task's rays as one list. Returns how many have samples.
  template <class Group>
  MARCHKIT_INLINE int search(const Group& group, shared<Group::size>& memory, int own_legs,
                             found_leg* kept) const {
    constexpr int ring = 2 * Group::size - 1;
    const int lane = group.rank();
    const int own_end = group_inclusive_scan(group, own_legs);
    const int total = group.shuffle(own_end, Group::size - 1);
    int cursor = 0, head = 0, queued = 0, kept_legs = 0;
    while (cursor < total || queued > 0) {
      if (cursor < total && queued < Group::size) {
        const int item = cursor + lane;
        int owner = 0;
        for (int stride = notes.packer.rays_per_task / 2; stride > 0; stride /= 2) {
          if (group.shuffle(own_end, owner + stride - 1) <= item) owner += stride;
        }
        const path& p = memory.paths[owner];
        const int k = p.k_begin + (item - group.shuffle(own_end - own_legs, owner)) * leg_steps;
        const bool open =
            item < total && leg_may_have_samples(p, grid_for(task.grid, memory.rays[owner]), task.steps, k);
        const uint32_t opened = group.ballot(open);
        if (open)
          memory.queue[(head + queued + count_bits(opened & bits_below(lane))) & ring] =
              leg_name::of(owner, k);
        queued += count_bits(opened);
        cursor += Group::size;
        continue;
      }
      const int legs = lesser(queued, Group::size);
      group.sync();
      test_legs(group, memory, head, legs);
      group.sync();
      kept_legs = keep_legs(group, memory, head, legs, kept, kept_legs);
      group.sync();
      head = (head + legs) & ring;
      queued -= legs;
      const uint32_t capped = group.ballot(memory.counts[lane] > task.sample_cap && own_end > cursor);
      if (capped != 0) cursor = group.shuffle(own_end, highest_bit(capped));
    }
    return kept_legs;
  }

  template <class Group>
  MARCHKIT_INLINE void test_legs(const Group& group, shared<Group::size>& memory, int head, int legs) const {
    MARCHKIT_NO_UNROLL
    for (int quarter = group.rank(); quarter < 4 * legs; quarter += Group::size) {
      const leg_name leg = memory.queue[(head + quarter / 4) & (2 * Group::size - 1)];
      const path p = memory.paths[leg.lane()];
      const uint32_t found = test_steps<8>(p, grid_for(task.grid, memory.rays[leg.lane()]), task.steps,
                                           leg.first_step() + 8 * (quarter % 4));
      memory.found[quarter / 4][quarter % 4] = static_cast<uint8_t>(found);
    }
  }

  /// With a lane per tested leg: adds to its ray's count, applies the cap, and keeps it if it has samples.
  template <class Group>
  MARCHKIT_INLINE int keep_legs(const Group& group, shared<Group::size>& memory, int head, int legs,
                                found_leg* kept, int kept_legs) const {
    const int lane = group.rank();
    const bool active = lane < legs;
    const leg_name leg = memory.queue[(head + lesser(lane, legs - 1)) & (2 * Group::size - 1)];
    uint32_t samples = 0;
    if (active) memcpy(&samples, memory.found[lane], sizeof(samples));

    const int owner = leg.lane(), own = count_bits(samples);
    const uint32_t firsts = group.ballot(group.shuffle_up(owner, 1) != owner) | 1u;
    const int before_in_round = group_inclusive_scan(group, own) - own;
    const int before = memory.counts[owner] + before_in_round -
                       group.shuffle(before_in_round, highest_bit(firsts & bits_through(lane)));
    group.sync();
    if (lane == Group::size - 1 || ((firsts >> lane) & 2u) != 0) memory.counts[owner] = before + own;

    if (before + own > task.sample_cap) {
      const uint32_t allowed = keep_lowest_bits(samples, task.sample_cap - before);
      if (before <= task.sample_cap)
        memory.resume_steps[owner] = leg.first_step() + lowest_bit(samples ^ allowed);
      samples = allowed;
    }
    const uint32_t keeping = group.ballot(samples != 0);
    const int position = kept_legs + count_bits(keeping & bits_below(lane));
    if (samples != 0 && position < notes.legs_per_task) kept[position] = {leg, samples};
    return kept_legs + count_bits(keeping);
  }
};

}  // namespace marchkit::detail
