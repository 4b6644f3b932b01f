#pragma once

// The counting pass of a march: finds which steps of each ray are samples, and notes them for the writing
// pass.
//
// The method is hierarchical culling, with a work queue for each group. A group takes a few rays and keeps
// its lanes busy at three grains: a lane per ray to clip it, a lane per leg against the coarse grid, and four
// lanes per surviving leg against the cells.
//
// Invariant: legs pass through the queue in the order of their rays and then of their steps. So the legs that
// are kept are in the order of the output, and a ray's count so far is that of the samples before the next
// leg.

#include "march_notes.hpp"

namespace marchkit::detail {

template <class Grid, class Selection>
struct march_counter {
  static constexpr int resident_warps = is_same<Grid, plain_grid> || is_same<Grid, grid_view> ? 32 : 20;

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
    // Clip each ray.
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

    // Leave the counts for the scan, and the paths for the writing pass.
    const int count = memory.counts[lane];
    const path& own = memory.paths[lane];
    if (count > 0) notes.paths[slot] = {own.edges, own.k_begin, own.k_end};
    if (ray >= 0) selection.resume_at(slot, memory.resume_steps[lane]);
    if (lane == 0) notes.leg_counts[index] = kept_legs;
    notes.packer.record(group, index, lesser(count, task.sample_cap),
                        count > task.sample_cap ? ray_end::sample_cap : plan.end);
  }

 private:
  /// A place in the queue, which is a ring.
  template <class Group>
  MARCHKIT_INLINE static int in_ring(int place) {
    return place & (2 * Group::size - 1);
  }

  /// Goes through the legs of all the task's rays as one list. Returns how many have samples.
  template <class Group>
  MARCHKIT_INLINE int search(const Group& group, shared<Group::size>& memory, int own_legs,
                             found_leg* kept) const {
    // This lane's ray has the places [own_end - own_legs, own_end) of the list.
    const int own_end = group_inclusive_scan(group, own_legs);
    const int total = group.shuffle(own_end, Group::size - 1);
    int cursor = 0, head = 0, queued = 0, kept_legs = 0;
    while (cursor < total || queued > 0) {
      // Cull until the queue has a leg for each lane, since the test of the cells costs most.
      if (cursor < total && queued < Group::size) {
        const int place = cursor + group.rank();
        const leg_name leg = leg_at(group, memory, place, own_legs, own_end);
        queued += enqueue_if_open(group, memory, leg, place < total, head + queued);
        cursor += Group::size;
        continue;
      }
      // Test the oldest legs against the cells, and keep those that have samples.
      const int legs = lesser(queued, Group::size);
      group.sync();
      test_legs(group, memory, head, legs);
      group.sync();
      kept_legs = keep_legs(group, memory, head, legs, kept, kept_legs);
      group.sync();
      head = in_ring<Group>(head + legs);
      queued -= legs;
      // Skip the rest of a ray that has passed its cap.
      const uint32_t capped = group.ballot(memory.counts[group.rank()] > task.sample_cap && own_end > cursor);
      if (capped != 0) cursor = group.shuffle(own_end, highest_bit(capped));
    }
    return kept_legs;
  }

  /// The leg at a place in the list. Its ray is found by a binary search over the lanes' ends.
  template <class Group>
  MARCHKIT_INLINE leg_name leg_at(const Group& group, const shared<Group::size>& memory, int place,
                                  int own_legs, int own_end) const {
    int owner = 0;
    MARCHKIT_UNROLL
    for (int stride = Group::size / 2; stride > 0; stride /= 2) {
      if (stride < notes.packer.rays_per_task && group.shuffle(own_end, owner + stride - 1) <= place)
        owner += stride;
    }
    const int place_on_ray = place - group.shuffle(own_end - own_legs, owner);
    return leg_name::of(owner, memory.paths[owner].k_begin + place_on_ray * leg_steps);
  }

  /// Appends the lanes' legs that the coarse grid cannot rule out, and returns how many they are.
  template <class Group>
  MARCHKIT_INLINE int enqueue_if_open(const Group& group, shared<Group::size>& memory, leg_name leg,
                                      bool exists, int tail) const {
    const bool open =
        exists && leg_may_have_samples(memory.paths[leg.lane()], grid_for(task.grid, memory.rays[leg.lane()]),
                                       task.steps(), leg.first_step());
    const uint32_t opened = group.ballot(open);
    if (open) memory.queue[in_ring<Group>(tail + count_bits(opened & bits_below(group.rank())))] = leg;
    return count_bits(opened);
  }

  /// With four lanes for each leg, of eight steps each.
  template <class Group>
  MARCHKIT_INLINE void test_legs(const Group& group, shared<Group::size>& memory, int head, int legs) const {
    MARCHKIT_NO_UNROLL
    for (int quarter = group.rank(); quarter < 4 * legs; quarter += Group::size) {
      const leg_name leg = memory.queue[in_ring<Group>(head + quarter / 4)];
      const path p = memory.paths[leg.lane()];
      const uint32_t found = test_steps<8>(p, grid_for(task.grid, memory.rays[leg.lane()]), task.steps(),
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
    const leg_name leg = memory.queue[in_ring<Group>(head + lesser(lane, legs - 1))];
    uint32_t samples = 0;
    if (active) memcpy(&samples, memory.found[lane], sizeof(samples));

    // A segmented sum over the lanes gives the samples before each leg on its ray.
    const int owner = leg.lane(), own = count_bits(samples);
    const uint32_t firsts = group.ballot(group.shuffle_up(owner, 1) != owner) | 1u;
    const int before_in_round = group_inclusive_scan(group, own) - own;
    const int before = memory.counts[owner] + before_in_round -
                       group.shuffle(before_in_round, highest_bit(firsts & bits_through(lane)));
    group.sync();
    if (lane == Group::size - 1 || ((firsts >> lane) & 2u) != 0) memory.counts[owner] = before + own;

    // Cut the leg at the cap, and note where a later chunk goes on.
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
