#pragma once

/// @file
/// Marching one ray with all lanes of a group, inside your own kernel. Each lane first tests a whole leg of
/// 32 steps against the coarse grid, and then the lanes share out the steps of each leg that is left.

#include "../ray/march.hpp"
#include "scan.hpp"

namespace marchkit {

/// What `group_march()` hands each lane in one round. A round covers as many steps in a row as the group has
/// lanes.
struct lane_sample {
  sample step;           ///< This lane's step. Use it only if `present` is true.
  bool present = false;  ///< Whether this lane's step is a sample.
  int index = 0;         ///< If it is, its place among the ray's samples, from 0.
};

/// What `group_march()` returns, which is the same in every lane.
struct marched {
  int samples = 0;                     ///< How many samples were handed to the visitor.
  ray_end ending = ray_end::complete;  ///< Why the ray ended. A visitor's own stop counts as complete.
};

namespace detail {

template <class Group, class Grid, class Visitor>
MARCHKIT_INLINE marched group_walk(const Group& group, const planned_path& plan, const Grid& grid,
                                   const stepping& s, int allowance, Visitor&& visit) {
  const path& p = plan.steps;
  const int lane = group.rank();
  int count = 0;
  for (int first = p.k_begin; first < p.k_end; first += Group::size * leg_steps) {
    const int own_leg = first + lane * leg_steps;
    uint32_t open = group.ballot(own_leg < p.k_end && leg_may_have_samples(p, grid, s, own_leg));
    for (; open != 0; open &= open - 1) {
      const int leg = first + lowest_bit(open) * leg_steps;
      MARCHKIT_NO_UNROLL
      for (int k = leg + lane; k - lane < leg + leg_steps; k += Group::size) {
        const uint32_t found = group.ballot(test_steps<1>(p, grid, s, k) != 0);
        if (found == 0) continue;
        if (count == allowance) return {count, ray_end::sample_cap};
        const int index = count + count_bits(found & bits_below(lane));
        const bool more =
            visit(lane_sample{p.sample_at(s, k), ((found >> lane) & 1u) != 0 && index < allowance, index});
        count += count_bits(found);
        if (count > allowance) return {allowance, ray_end::sample_cap};
        if (!more) return {count, ray_end::complete};
      }
    }
  }
  return {count, plan.end};
}

}  // namespace detail

/// Marches one ray with all lanes of a group, giving exactly the samples of `march_ray()`.
///
/// Every lane passes the same ray. For each round that has a sample, every lane calls
/// `bool visit(lane_sample)`. They all return true to go on, or all false to stop. `grid` is a view, not an
/// owner. `index` is the ray's place in its batch, which picks its jitter.
template <class Group, class Grid, class Visitor>
MARCHKIT_INLINE marched group_march(const Group& group, const ray& r, const Grid& grid,
                                    const march_options& options, Visitor&& visit, int64_t index = 0) {
  const detail::stepping s(options);
  const detail::read_only<Grid>& scene = detail::unowned<Grid>::of(grid);
  return detail::group_walk(detail::lanes_of(group), detail::plan_unchecked(r, scene, options, s, index),
                            scene, s, options.max_samples_per_ray, visit);
}

}  // namespace marchkit
