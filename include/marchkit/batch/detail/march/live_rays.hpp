#pragma once

// The kernels that keep a resumable_state. Slot i of a chunk belongs to the i-th live ray.

#include "../../../ray/composite.hpp"
#include "../../resumable_state.hpp"
#include "../packing/prefix_sums.hpp"

namespace marchkit::detail {

/// The next step of a ray that has no samples left.
inline constexpr int32_t no_step_left = 0x7fffffff;

/// The ray in a slot, or -1.
MARCHKIT_INLINE int live_ray(const resumable_state& state, int64_t slot) {
  const int ray = slot < state.rays() && slot < *state.live_count ? state.live_rays[slot] : -1;
  return ray >= 0 && ray < state.rays() ? ray : -1;
}

MARCHKIT_INLINE int color_channels(const resumable_state& state) {
  return state.color.present() ? state.color.channels() : 0;
}

struct ray_starter {
  resumable_state state;

  MARCHKIT_INLINE void operator()(int64_t ray) const {
    if (ray == 0) *state.live_count = static_cast<int32_t>(state.rays());
    if (ray >= state.rays()) return;
    state.live_rays[ray] = static_cast<int32_t>(ray);
    state.next_steps[ray] = 0;
    state.transmittance(ray) = 1.0f;
    state.opacity(ray) = 0.0f;
    if (state.depth.present()) state.depth(ray) = 0.0f;
    for (int c = 0; c < color_channels(state); ++c) state.color(ray, c) = 0.0f;
    for (int c = 0; state.remainders.present() && c < state.remainders.channels(); ++c)
      state.remainders(ray, c) = 0.0f;
  }
};

/// The marcher's selection. Where a chunk ends is only noted, since it may not fit.
struct live_selection {
  resumable_state state;
  int32_t* chunk_ends;

  MARCHKIT_INLINE int ray_in(int slot) const { return live_ray(state, slot); }
  MARCHKIT_INLINE int first_step(int ray) const { return state.next_steps[ray]; }
  MARCHKIT_INLINE void resume_at(int slot, int step) const {
    chunk_ends[slot] = step < 0 ? no_step_left : step;
  }
};

/// Moves on the rays whose chunk was stored.
struct ray_advancer {
  live_selection selection;
  const sample_report* report;

  MARCHKIT_INLINE void operator()(int64_t slot) const {
    const int ray = live_ray(selection.state, slot);
    if (ray >= 0 && slot < report->whole_rays) selection.state.next_steps[ray] = selection.chunk_ends[slot];
  }
};

/// Puts each slot's composited chunk behind its ray's picture.
struct chunk_merger {
  resumable_state state;
  view<const float, dynamic_channels> color;
  view<const float> transmittance, opacity, depth;

  MARCHKIT_INLINE void operator()(int64_t slot) const {
    const int ray = live_ray(state, slot);
    if (ray < 0) return;
    const double through = read(state.transmittance(ray), ray, 0);
    const auto add = [&](float& sum, int which, float chunk_sum) {
      write(sum, ray, which, read(sum, ray, which) + weigh(through, double{chunk_sum}));
    };
    write(state.transmittance(ray), ray, 0,
          through * precise_transmittance({transmittance(slot), opacity(slot)}));
    add(state.opacity(ray), 1, opacity(slot));
    if (state.depth.present()) add(state.depth(ray), 2, depth(slot));
    for (int c = 0; c < color_channels(state); ++c) add(state.color(ray, c), 3 + c, color(slot, c));
  }

 private:
  // A sum is a float of the picture plus one of the ray's remainders.
  MARCHKIT_INLINE double read(float sum, int ray, int which) const {
    return state.remainders.present() ? double{sum} + state.remainders(ray, which) : sum;
  }
  MARCHKIT_INLINE void write(float& sum, int ray, int which, double value) const {
    sum = static_cast<float>(value);
    if (state.remainders.present())
      state.remainders(ray, which) = is_finite(sum) ? static_cast<float>(value - sum) : 0.0f;
  }
};

/// A stable compaction of the live rays: each block gathers its survivors in scratch, the counts are
/// scanned, and each block copies them back.
struct ray_retirer : without_shared_memory {
  static constexpr int block_rays = 64;

  resumable_state state;
  resumable_options options;
  prefix_sums<kept_count> sums;
  int32_t* survivors;
  bool copying = false;

  static constexpr int64_t scratch_bytes(int64_t rays) {
    return prefix_sums<kept_count>::scratch_bytes(rays / block_rays + 1) +
           scratch_arena::bytes_for<int32_t>(rays);
  }

  ray_retirer(const resumable_state& batch, const resumable_options& chosen, scratch_arena& arena)
      : state(batch),
        options(chosen),
        sums(static_cast<int>(divide_up<int64_t>(batch.rays(), block_rays)), arena),
        survivors(arena.take<int32_t>(batch.rays())) {}

  template <class Executor>
  status run(const Executor& executor) {
    MARCHKIT_TRY(executor.for_each_group(sums.count, *this));
    MARCHKIT_TRY(sums.scan(executor));
    copying = true;
    return executor.for_each_group(sums.count, *this);
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t block) const {
    if (copying) {
      copy_back(group, static_cast<int>(block));
    } else {
      gather(group, static_cast<int>(block));
    }
  }

 private:
  template <class Group>
  MARCHKIT_INLINE void gather(const Group& group, int block) const {
    const int first = block * block_rays;
    int kept = 0;
    for (int i = group.rank(); i < block_rays; i += Group::size) {
      const int ray = live_ray(state, first + i);
      const bool stays = ray >= 0 && !retire_if_done(ray);
      const uint32_t staying = group.ballot(stays);
      if (stays) survivors[first + kept + count_bits(staying & bits_below(group.rank()))] = ray;
      kept += count_bits(staying);
    }
    if (group.rank() == 0) sums.items[block] = {kept};
  }

  MARCHKIT_INLINE bool retire_if_done(int ray) const {
    const float through = state.transmittance(ray);
    const bool opaque = options.early_stop_eps > 0.0f && through < options.early_stop_eps;
    if (!opaque && state.next_steps[ray] != no_step_left) return false;
    for (int c = 0; c < color_channels(state); ++c)
      state.color(ray, c) = add_weighed(through, options.background(ray, c), state.color(ray, c));
    return true;
  }

  template <class Group>
  MARCHKIT_INLINE void copy_back(const Group& group, int block) const {
    const auto kept = static_cast<int>(sums.items[block].samples);
    const bool last = block + 1 == sums.count;
    if (kept == 0 && !last) return;
    const auto start = static_cast<int>(sums.start(group, block));
    for (int i = group.rank(); i < kept; i += Group::size)
      state.live_rays[start + i] = survivors[block * block_rays + i];
    if (last && group.rank() == 0) *state.live_count = start + kept;
  }
};

}  // namespace marchkit::detail
