#pragma once

// The writing pass. It expands each word that the counting pass kept into neighbouring stores, a lane
// per step.

#include "../../group/march.hpp"
#include "grid_arguments.hpp"
#include "march_notes.hpp"
#include "sample_sink.hpp"

namespace marchkit::detail {

/// Writes offsets and the report alone.
struct offset_writer : without_shared_memory {
  ray_packer packer;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    static_cast<void>(packer.place(group, static_cast<int>(task)));
  }
};

template <class Grid, class Selection, class Sink>
struct march_writer {
  static constexpr int resident_warps = 40;

  marching_task<Grid> task;
  Selection selection;
  march_notes notes;
  Sink sink;

  struct alignas(16) placed_word {
    uint32_t samples;
    int start;
    float first_step;
    int lane;
  };

  template <int Lanes>
  struct shared {
    placed_word words[Lanes];
    lattice edges[Lanes];
    int rays[Lanes];
  };

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, shared<Group::size>& memory, int64_t task_index) const {
    const int index = static_cast<int>(task_index), lane = group.rank();
    const int words = index < notes.packer.tasks ? notes.word_counts[index] : 0;
    const placement own = notes.packer.place(group, index);
    const uint32_t stored = group.ballot(own.stored > 0);
    if (stored == 0) return;

    const int slot = notes.packer.ray_of(index, lane);
    const int ray = own.stored > 0 ? selection.ray_in(slot) : 0;
    const saved_path saved = own.stored > 0 ? notes.paths[slot] : saved_path{};
    if (words > notes.words_per_task) {
      march_again(group, stored, own, ray, saved);
      return;
    }
    memory.edges[lane] = saved.edges;
    memory.rays[lane] = ray;
    expand(group, memory, notes.words_of(index), words, group.shuffle(own.start, lowest_bit(stored)),
           group.shuffle(own.start + own.stored, highest_bit(stored)));
  }

 private:
  MARCHKIT_INLINE path path_of(int ray, const saved_path& saved) const {
    return {task.rays.origins.load3(ray), task.rays.directions.load3(ray), saved.edges, saved.k_begin,
            saved.k_end};
  }

  template <class Group>
  MARCHKIT_INLINE void expand(const Group& group, shared<Group::size>& memory, const found_word* found,
                              int words, int start, int end) const {
    const int lane = group.rank();
    for (int first = 0; first < words && start < end; first += Group::size) {
      const found_word word = first + lane < words ? found[first + lane] : found_word{};
      const int own = count_bits(word.samples), through = start + group_inclusive_scan(group, own);
      group.sync();
      // Rays are kept whole, so a word fits entirely or not at all.
      memory.words[lane] = {through <= end ? word.samples : 0u, through - own,
                            static_cast<float>(word.name.first_step()), word.name.lane() & (Group::size - 1)};
      group.sync();
      const int round = lesser(words - first, Group::size);
      if (task.steps.uniform()) {
        for (int i = 0; i < round; ++i) write_word<true>(group, memory, memory.words[i]);
      } else {
        MARCHKIT_NO_UNROLL
        for (int i = 0; i < round; ++i) write_word<false>(group, memory, memory.words[i]);
      }
      start = group.shuffle(through, Group::size - 1);
    }
  }

  template <bool Uniform, class Group>
  MARCHKIT_INLINE void write_word(const Group& group, const shared<Group::size>& memory,
                                  placed_word word) const {
    const lattice& edges = memory.edges[word.lane];
    const int ray = memory.rays[word.lane];
    const auto edge = [&](float k) {
      return Uniform ? edges.uniform_edge(task.steps, k) : edges.cone_edge(task.steps, k);
    };
    MARCHKIT_UNROLL
    for (int round = 0; round < word_steps; round += Group::size) {
      const int step = round + group.rank();
      if (((word.samples >> step) & 1u) == 0) continue;
      const float k = word.first_step + static_cast<float>(step);
      sample s;
      s.t_start = edge(k);
      s.t_end = edge(k + 1.0f);
      if constexpr (Sink::has_writer) s = path_of(ray, {}).sample_between(s.t_start, s.t_end);
      sink(word.start + count_bits(word.samples & bits_below(step)), ray, s);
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
