#pragma once

// The writing pass of a march: expands the legs that the counting pass kept into samples.
//
// The method is a load-balanced expansion. Lanes are given outputs rather than legs, and each looks up the
// leg and the step of a few neighbouring outputs, so that every store is aligned and full.
//
// Invariant: the kept legs are in the order of the output, so a running sum of their samples gives each leg's
// first row.

#include "../../../group/march.hpp"
#include "march_notes.hpp"
#include "sample_sink.hpp"

namespace marchkit::detail {

template <class Grid, class Selection, class Sink>
struct march_writer {
  static constexpr int resident_warps = is_same<Grid, grid_view> ? (Sink::has_writer ? 28 : 32) : 20;
  // A user's writer's own stores coalesce best with a lane per sample.
  static constexpr int items = Sink::takes_tiles ? 4 : 1;

  marching_task<Grid> task;
  Selection selection;
  march_notes notes;
  Sink sink;
  /// A task with many legs would finish long after the others, so up to 2^share_bits groups share them.
  int share_bits;

  /// Groups go by four neighbouring tasks, and then by share. The last task writes the report.
  int64_t groups() const { return int64_t{divide_up(notes.packer.tasks + 1, 4)} * 4 << share_bits; }

  struct alignas(16) placed_leg {
    uint32_t samples;
    leg_name name;
    float t_first;
    int ray;
  };

  struct alignas(8) line {
    vec3 origin, direction;
  };

  template <int Lanes>
  struct shared {
    placed_leg legs[Lanes];
    /// For each lane's first row in a round: its leg, and above that the leg's samples before it.
    uint16_t openings[(Lanes + 1) * leg_steps / items];
    lattice edges[Lanes];
    int rays[Lanes];
    line lines[Sink::has_writer ? Lanes : 1];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    const int lane = group.rank(),
              index = static_cast<int>((task_index >> (2 + share_bits) << 2) | (task_index & 3));
    if (index > notes.packer.tasks) return;
    // Find this group's share of the legs, in whole rounds, and the rows of the shares before it.
    const int share = static_cast<int>(task_index >> 2) & static_cast<int>(bits_below(share_bits));
    const int legs =
        index < notes.packer.tasks ? clamp(notes.leg_counts[index], 0, notes.legs_per_task + 1) : 0;
    const int each = ((legs >> share_bits) / Group::size + 1) * Group::size, first = share * each;
    int rows_before = 0;
    if (share > 0) {
      if (first >= legs || legs > notes.legs_per_task) return;
      for (int leg = lane; leg < first; leg += Group::size)
        rows_before += count_bits(notes.legs_of(index)[leg].samples);
      rows_before = group_reduce(group, rows_before);
    }
    // Write the offsets, as every share does alike, and learn where each lane's ray goes.
    const found_leg first_leg =
        first + lane < lesser(legs, notes.legs_per_task) ? notes.legs_of(index)[first + lane] : found_leg{};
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
    if constexpr (Sink::has_writer)
      memory.lines[lane] = {task.rays.origins.load3(ray), task.rays.directions.load3(ray)};
    const int start = group.shuffle(own.start, lowest_bit(stored)),
              end = group.shuffle(own.start + own.stored, highest_bit(stored));
    expand(group, memory, notes.legs_of(index) + first, first_leg, lesser(legs - first, each),
           start + lesser(rows_before, end - start), end);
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
                              found_leg next, int legs, int start, int end) const {
    const int lane = group.rank();
    for (int first = 0; first < legs && start < end; first += Group::size) {
      // Place a leg from each lane, while the next ones load.
      const found_leg leg = next;
      next = first + Group::size + lane < legs ? found[first + Group::size + lane] : found_leg{};
      const int own = count_bits(leg.samples), through = start + group_inclusive_scan(group, own);
      const int owner = leg.name.lane() & (Group::size - 1);
      group.sync();
      memory.legs[lane] = {leg.samples, leg.name, memory.edges[owner].t_first, memory.rays[owner]};
      const int base = aligned_row<Group>(start);
      MARCHKIT_NO_UNROLL
      for (int row = (through - own + items - 1) & ~(items - 1); row < through; row += items)
        memory.openings[(row - base) / items] = static_cast<uint16_t>(lane | (row - (through - own)) << 5);
      group.sync();
      // Write their rows.
      const int stop = lesser(group.shuffle(through, Group::size - 1), end);
      MARCHKIT_NO_UNROLL
      for (int row = base + lane * items; row < stop; row += Group::size * items) {
        tile<items> at;
        at.place(row, start, stop);
        if (at.valid != 0)
          write_rows<Group::size>(memory, at, row < start ? 0 : memory.openings[(row - base) / items]);
      }
      start = stop;
    }
  }

  template <int Lanes>
  MARCHKIT_INLINE void write_rows(const shared<Lanes>& memory, const tile<items>& at, int opening) const {
    // Take the first row's leg, and drop its samples before that row.
    int index = opening & (Lanes - 1);
    placed_leg leg = memory.legs[index];
    leg.samples &= ~bits_below(nth_bit(leg.samples, opening >> 5));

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
      t_starts[j] = lattice::uniform_edge(task.steps(), steps[j], leg.t_first);
      t_ends[j] = lattice::uniform_edge(task.steps(), steps[j] + 1.0f, leg.t_first);
      if (at.has(j)) leg.samples &= leg.samples - 1;
    }
    if (!task.steps().uniform()) {
      MARCHKIT_UNROLL
      for (int j = 0; j < items; ++j) {
        const lattice edges = memory.edges[owners[j]];
        t_starts[j] = edges.cone_edge(task.steps(), steps[j]);
        t_ends[j] = edges.cone_edge(task.steps(), steps[j] + 1.0f);
      }
    }
    sample samples[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j) {
      samples[j] = {t_starts[j], t_ends[j], {}, {}};
      if constexpr (Sink::has_writer) {
        const line along = memory.lines[owners[j]];
        samples[j] = path{along.origin, along.direction, {}}.sample_between(t_starts[j], t_ends[j]);
      }
    }
    if constexpr (Sink::takes_tiles) {
      sink.store(at, rays, samples);
    } else {
      sink(at.first, rays[0], samples[0]);
    }
  }

  template <class Group>
  MARCHKIT_INLINE void march_again(const Group& group, uint32_t stored, placement own, int own_ray,
                                   const saved_path& saved) const {
    for (; stored != 0; stored &= stored - 1) {
      const int owner = lowest_bit(stored), ray = group.shuffle(own_ray, owner);
      const placement place = group.shuffle(own, owner);
      const planned_path plan{path_of(ray, group.shuffle(saved, owner))};
      group_walk(group, plan, grid_for(task.grid, ray), task.steps(), place.stored,
                 [&](const lane_sample& found) {
                   if (found.present) sink(place.start + found.index, ray, found.step);
                   return true;
                 });
    }
  }
};

}  // namespace marchkit::detail
