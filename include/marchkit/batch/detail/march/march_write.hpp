#pragma once

// The writing pass of a march: expands the legs that the counting pass kept into samples.
//
// The method is a load-balanced search. Lanes are given outputs rather than legs, and each finds the leg and
// the step of a few neighbouring outputs, so that every store is aligned and full.
//
// Invariant: the kept legs are in the order of the output, so a running sum of their samples gives each leg's
// first row.

#include "../../../group/march.hpp"
#include "march_notes.hpp"
#include "sample_sink.hpp"

namespace marchkit::detail {

template <class Grid, class Selection, class Sink>
struct march_writer {
  static constexpr int resident_warps = is_same<Grid, grid_view> ? 32 : 20;
  // A writer's own stores coalesce best with a lane per sample.
  static constexpr int items = Sink::has_writer ? 1 : 4;

  marching_task<Grid> task;
  Selection selection;
  march_notes notes;
  Sink sink;

  struct alignas(16) placed_leg {
    uint32_t samples;
    leg_name name;
    float t_first;
    int ray;
  };

  template <int Lanes>
  struct shared {
    placed_leg legs[Lanes];
    int starts[Lanes];
    lattice edges[Lanes];
    int rays[Lanes];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    const int index = static_cast<int>(task_index), lane = group.rank();
    // Write the offsets, and learn where each lane's ray goes.
    const int legs = index < notes.packer.tasks ? notes.leg_counts[index] : 0;
    const placement own = notes.packer.place(group, index);
    const uint32_t stored = group.ballot(own.stored > 0);
    if (stored == 0) return;

    const int slot = notes.packer.ray_of(index, lane);
    const int ray = own.stored > 0 ? selection.ray_in(slot) : 0;
    const saved_path saved = own.stored > 0 ? notes.paths[slot] : saved_path{};
    // Legs that overflowed the scratch were not kept.
    if (legs > notes.legs_per_task) {
      march_again(group, stored, own, ray, saved);
      return;
    }
    memory.edges[lane] = saved.edges;
    memory.rays[lane] = ray;
    expand(group, memory, notes.legs_of(index), legs, group.shuffle(own.start, lowest_bit(stored)),
           group.shuffle(own.start + own.stored, highest_bit(stored)));
  }

 private:
  MARCHKIT_INLINE path path_of(int ray, const saved_path& saved) const {
    return {task.rays.origins.load3(ray), task.rays.directions.load3(ray), saved.edges, saved.k_begin,
            saved.k_end};
  }

  /// Rounds a row down, so that a lane's rows share a vector and a warp's begin on a cache line of 32 floats.
  /// The rows that this adds are masked.
  template <class Group>
  MARCHKIT_INLINE static int aligned_row(int row) {
    constexpr int multiple = lesser(Group::size * items, 32);
    return row & ~(multiple - 1);
  }

  template <class Group>
  MARCHKIT_INLINE void expand(const Group& group, shared<Group::size>& memory, const found_leg* found,
                              int legs, int start, int end) const {
    const int lane = group.rank();
    found_leg next = lane < legs ? found[lane] : found_leg{};
    for (int first = 0; first < legs && start < end; first += Group::size) {
      // Place a leg from each lane, while the next ones load.
      const found_leg leg = next;
      next = first + Group::size + lane < legs ? found[first + Group::size + lane] : found_leg{};
      const int own = count_bits(leg.samples), through = start + group_inclusive_scan(group, own);
      const int owner = leg.name.lane() & (Group::size - 1);
      group.sync();
      memory.legs[lane] = {leg.samples, leg.name, memory.edges[owner].t_first, memory.rays[owner]};
      memory.starts[lane] = through - own;
      group.sync();
      // Write their rows.
      const int stop = lesser(group.shuffle(through, Group::size - 1), end);
      MARCHKIT_NO_UNROLL
      for (int row = aligned_row<Group>(start) + lane * items; row < stop; row += Group::size * items) {
        tile<items> at;
        at.place(row, start, stop);
        if (at.valid != 0) write_rows<Group::size>(memory, at, greater(row, start));
      }
      start = stop;
    }
  }

  template <int Lanes>
  MARCHKIT_INLINE void write_rows(const shared<Lanes>& memory, const tile<items>& at, int first_valid) const {
    // Search for the first row's leg, and drop its samples before that row.
    int index = 0;
    MARCHKIT_UNROLL
    for (int stride = Lanes / 2; stride > 0; stride /= 2)
      index += memory.starts[index + stride] <= first_valid ? stride : 0;
    placed_leg leg = memory.legs[index];
    leg.samples &= ~bits_below(nth_bit(leg.samples, first_valid - memory.starts[index]));

    // Each later row is the next set bit, of this leg or the next.
    float steps[items], t_starts[items], t_ends[items];
    int rays[items], owners[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      if (j > 0 && at.has(j) && leg.samples == 0) {
        index = lesser(index + 1, Lanes - 1);
        leg = memory.legs[index];
      }
      steps[j] = static_cast<float>(leg.name.first_step() + lowest_bit(leg.samples));
      rays[j] = leg.ray;
      owners[j] = leg.name.lane() & (Lanes - 1);
      t_starts[j] = lattice::uniform_edge(task.steps, steps[j], leg.t_first);
      t_ends[j] = lattice::uniform_edge(task.steps, steps[j] + 1.0f, leg.t_first);
      if (at.has(j)) leg.samples &= leg.samples - 1;
    }
    if (!task.steps.uniform()) {
      MARCHKIT_UNROLL
      for (int j = 0; j < items; ++j) {
        const lattice edges = memory.edges[owners[j]];
        t_starts[j] = edges.cone_edge(task.steps, steps[j]);
        t_ends[j] = edges.cone_edge(task.steps, steps[j] + 1.0f);
      }
    }
    if constexpr (Sink::has_writer) {
      sink(at.first, rays[0], path_of(rays[0], {}).sample_between(t_starts[0], t_ends[0]));
    } else {
      sink.store(at, rays, t_starts, t_ends);
    }
  }

  template <class Group>
  MARCHKIT_INLINE void march_again(const Group& group, uint32_t stored, placement own, int own_ray,
                                   const saved_path& saved) const {
    for (; stored != 0; stored &= stored - 1) {
      const int owner = lowest_bit(stored), ray = group.shuffle(own_ray, owner);
      const placement place = group.shuffle(own, owner);
      const planned_path plan{path_of(ray, group.shuffle(saved, owner))};
      group_walk(group, plan, grid_for(task.grid, ray), task.steps, place.stored,
                 [&](const lane_sample& found) {
                   if (found.present) sink(place.start + found.index, ray, found.step);
                   return true;
                 });
    }
  }
};

}  // namespace marchkit::detail
