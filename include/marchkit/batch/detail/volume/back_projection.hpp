#pragma once

// The adjoint of line integrals, by integer atomics in fixed point.
//
// A unit for each voxel, as in scatter_sums.hpp, would take a second walk. So each channel has one, from a
// bound on its rays' largest term, which needs no walk.
//
// Invariant: the unit leaves room for every part of every ray to add that much to one voxel.

#include "projection.hpp"
#include "scatter_sums.hpp"

namespace marchkit::detail {

struct channel_units {
  own_units of_channel;
  int channels;

  MARCHKIT_INLINE int operator()(int64_t sum) const { return of_channel(channels > 1 ? sum % channels : 0); }
};

struct weighed_rays {
  projected_rays batch;
  view<const float, dynamic_channels> weights;
  own_units units;  ///< For each channel.

  MARCHKIT_INLINE float weight(const voxel_walk& walk, int64_t ray, int channel) const {
    return walk.goes_on() ? weights(ray, channel) : 0.0f;
  }
};

struct term_bounder : without_shared_memory {
  static constexpr int resident_warps = 32;

  weighed_rays in;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int64_t ray = in.batch.ray_of(group, task);
    const voxel_walk walk = in.batch.walk(ray, in.batch.teams.rank(group));
    // The floor keeps a weight finite once it is in units.
    const int length = greater(exponent_above(walk.longest_cell()), -60) + 1;
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < in.weights.channels(); ++c) {
      const float weight = in.weight(walk, ray, c);
      const int own =
          weight != 0.0f && is_finite(weight) ? exponent_above(weight) + length + exponent_bias : 0;
      const int largest = group_reduce(group, own, maximum{});
      if (group.rank() == 0) atomic_raise(in.units.exponents + c, static_cast<uint32_t>(largest));
    }
  }
};

struct back_projector : without_shared_memory {
  static constexpr int resident_warps = 28;

  weighed_rays in;
  uint64_t* words;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int64_t ray = in.batch.ray_of(group, task);
    const int channels = in.weights.channels();
    MARCHKIT_NO_UNROLL
    for (int c = 0; c < channels; ++c) {
      voxel_walk walk = in.batch.walk(ray, in.batch.teams.rank(group));
      const float weight = in.weight(walk, ray, c);
      const auto word = [&](int row) { return words + (int64_t{row} * channels + c); };
      for (; !is_finite(weight) && walk.goes_on(); walk.step()) {
        if (walk.t_end() > walk.t_start()) add_unbounded(word(walk.row()), weight);
      }
      const float units = is_finite(weight) ? times_power_of_two(weight, -in.units(c)) : 0.0f;
      for (; group.ballot(walk.goes_on() && units != 0.0f) != 0; walk.step()) {
        uint64_t term = to_fixed(multiply_exact(units, walk.t_end() - walk.t_start()));
        pool_with_neighbours(group, walk.row(), term);
        add_fixed(word(walk.row()), term);
      }
    }
  }

 private:
  /// Neighbouring rays are often in one voxel, and an atomic costs far more than an exchange between lanes.
  template <class Group>
  MARCHKIT_INLINE static void pool_with_neighbours(const Group& group, int row, uint64_t& term) {
    MARCHKIT_UNROLL
    for (int distance = 1; distance < lesser(int{Group::size}, 4); distance *= 2) {
      const int other = group.rank() ^ distance;
      const uint64_t other_term = group.shuffle(term, other);
      if (group.shuffle(row, other) == row) term = group.rank() < other ? term + other_term : 0;
    }
  }
};

/// The arguments have been checked, and the arena has scatter_bytes().
template <class Executor, class T>
status run_back_projection(const Executor& executor, const ray_batch& rays,
                           view<const float, dynamic_channels> weights, const volume_layout& layout,
                           view<T, dynamic_channels> output, scratch_arena& arena) {
  const int channels = output.channels();
  const int64_t sums = layout.voxels() * channels;
  uint64_t* words = nullptr;
  MARCHKIT_TRY(take_zeroed_words(executor, sums + (channels + 1) / 2, arena, words));
  const projected_rays batch(rays, {layout.bounds(), layout.size()}, Executor::group_size);
  const own_units units{reinterpret_cast<uint32_t*>(words + sums),
                        bits_of_term(rays.size() * batch.teams.size())};
  const weighed_rays in{batch, weights, units};
  const int64_t tasks = batch.tasks(Executor::group_size);
  MARCHKIT_TRY(executor.for_each_group(tasks, term_bounder{{}, in}));
  MARCHKIT_TRY(executor.for_each_group(tasks, back_projector{{}, in, words}));
  return executor.for_each(layout.voxels(), sum_rounding<channel_units, voxel_rows, T>{
                                                words, {units, channels}, {layout}, output});
}

}  // namespace marchkit::detail
