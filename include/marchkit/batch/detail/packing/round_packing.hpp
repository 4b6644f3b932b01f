#pragma once

// Packs the next few samples of every ray that is not yet opaque.
//
// Invariant: a round's rows are a subset of the input's, so they fit in as many. Even offsets that overlap
// only cut a round short.

#include "../round_verdicts.hpp"
#include "../segments/segment_engine.hpp"
#include "count_packing.hpp"

namespace marchkit::detail {

struct round_counter {
  segments input;
  const float* light;
  int first, width;

  MARCHKIT_INLINE int operator()(int ray) const {
    return light[ray] >= 0.0f ? clamp(input.count(ray) - first, 0, width) : 0;
  }
};

struct round_copier : segment_operation {
  static constexpr bool needs_rays = true;

  intervals input;
  segments round;
  int first;
  view<float> t_starts, t_ends;
  view<int32_t> ray_indices, source_indices;

  template <class Group, class Unused>
  MARCHKIT_INLINE void store(const Group& /*group*/, nothing& /*shared*/, const tile<items>& at,
                             nothing /*data*/, const Unused& /*before*/, const Unused& /*after*/) const {
    int rows[items];
    MARCHKIT_UNROLL
    for (int j = 0; j < items; ++j)
      rows[j] =
          at.has(j) ? input.layout.offset(at.rays[j]) + first + (at.first + j - round.offset(at.rays[j])) : 0;
    if (at.valid == 0) return;
    store_rows(t_starts, at, [&](int j, int /*channel*/) { return input.t_starts(rows[j]); });
    store_rows(t_ends, at, [&](int j, int /*channel*/) { return input.t_ends(rows[j]); });
    store_rows(ray_indices, at, [&](int j, int /*channel*/) { return at.rays[j]; });
    store_rows(source_indices, at, [&](int j, int /*channel*/) { return rows[j]; });
  }
};

struct round_starter {
  span<float> light;
  span<uint64_t> visible;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    if (i < light.size()) light[i] = 1.0f;
    if (i < visible.size()) visible[i] = 0;
  }
};

class round_arrays {
 public:
  static constexpr int64_t scratch_bytes(const segments& layout) {
    const auto rays = clamp<int64_t>(layout.rays(), 0, limits::rays),
               n = clamp<int64_t>(layout.capacity(), 0, limits::samples);
    return 3 * scratch_arena::bytes_for<float>(rays + 1) + 4 * scratch_arena::bytes_for<float>(n) +
           scratch_arena::bytes_for<uint64_t>(n / 8 + 1);
  }

  round_arrays(const intervals& input, scratch_arena& arena)
      : input_(input),
        rays_(input.layout.rays()),
        capacity_(input.layout.capacity()),
        light_{arena.take<float>(rays_), arena.take<float>(rays_)},
        t_starts_(arena.take<float>(capacity_)),
        t_ends_(arena.take<float>(capacity_)),
        offsets_(arena.take<int32_t>(rays_ + 1)),
        ray_indices_(arena.take<int32_t>(capacity_)),
        source_indices_(arena.take<int32_t>(capacity_)),
        visible_(arena.take<uint64_t>(capacity_ / 8 + 1), capacity_ / 8 + 1) {}

  template <class Executor>
  status start(const Executor& executor) const {
    return executor.for_each(greater(rays_, visible_.size()), round_starter{{light_[1], rays_}, visible_});
  }

  /// Moves on to the next `width` samples of each ray.
  template <class Executor>
  status pack_round(const Executor& executor, int64_t width, scratch_arena arena) {
    const auto first = static_cast<int>(lesser(end_, limits::samples));
    end_ = first + width;
    width_ = width;
    present_ = 1 - present_;
    MARCHKIT_TRY(pack_counts(executor, rays_,
                             round_counter{input_.layout, light_[present_], first, static_cast<int>(width)},
                             room(), {offsets_, rays_ + 1}, nullptr, arena));
    arguments check(executor);
    const segments round = samples();
    return run_segments(executor, check, round,
                        round_copier{{},
                                     input_,
                                     round,
                                     first,
                                     rows(t_starts_),
                                     rows(t_ends_),
                                     rows(ray_indices_),
                                     rows(source_indices_)});
  }

  intervals samples() const {
    const int64_t longest = lesser(width_, input_.layout.longest_ray());
    return {segments::packed({offsets_, rays_ + 1}, room()).with_longest_ray(longest), rows(t_starts_),
            rows(t_ends_)};
  }
  view<int32_t> ray_indices() const { return rows(ray_indices_); }
  view<int32_t> source_indices() const { return rows(source_indices_); }
  const int32_t* live_count() const { return offsets_ + rays_; }
  round_verdicts verdicts() const {
    return {source_indices_, light_[present_], light_[1 - present_], visible().data()};
  }
  span<uint8_t> visible() const { return {reinterpret_cast<uint8_t*>(visible_.data()), capacity_}; }

 private:
  int64_t room() const { return lesser(capacity_, rays_ * width_); }
  template <class T>
  view<T> rows(T* array) const {
    return span<T>(array, room());
  }

  intervals input_;
  int64_t rays_, capacity_, end_ = 0, width_ = 0;
  int present_ = 0;
  float *light_[2], *t_starts_, *t_ends_;
  int32_t *offsets_, *ray_indices_, *source_indices_;
  span<uint64_t> visible_;
};

}  // namespace marchkit::detail
