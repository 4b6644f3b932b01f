#pragma once

// The first occupied cell of each ray. Each lane stops at the first in its stretch, and the earliest lane
// wins.

#include "ray_stretches.hpp"

namespace marchkit::detail {

/// Each output is optional.
struct hit_arrays {
  view<float> t;
  view<int32_t> cells, faces;
  view<uint8_t> is_hit;
};

template <class Grid>
struct hit_finder : without_shared_memory {
  static constexpr int resident_warps = walking_warps<Grid> - (is_same<Grid, plain_grid> ? 0 : 4);

  shared_rays<Grid> batch;
  hit_arrays out;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int ray = batch.ray_of(group, static_cast<int>(task));
    const cell_hit found = batch.has_walk(ray) ? search(group, ray) : cell_hit{};
    // An output may be an input, which every lane has read by now.
    group.sync();
    const int winner = greater(lowest_bit(batch.teams.votes(group, static_cast<bool>(found))), 0);
    if (ray < 0 || batch.teams.rank(group) != winner) return;
    if (out.t.present()) out.t(ray) = found.t;
    if (out.cells.present()) out.cells(ray) = found.cell;
    if (out.faces.present()) out.faces(ray) = found.face;
    if (out.is_hit.present()) out.is_hit(ray) = found ? 1 : 0;
  }

 private:
  template <class Group>
  MARCHKIT_INLINE cell_hit search(const Group& group, int ray) const {
    auto walk = batch.walk_of(ray);
    const stretch own = batch.start_own_stretch(group, walk);
    bool found = false;
    while (!found && own.goes_on(walk)) found = walk.step();
    return found ? cell_hit{walk.t_start(), walk.index(), out.faces.present() ? walk.face() : -1}
                 : cell_hit{};
  }
};

/// The arguments have been checked.
template <class Executor, class Grid>
status find_hits(const Executor& executor, const ray_batch& rays, const Grid& grid, const hit_arrays& out) {
  // Fewer lanes than for a whole walk, since those behind a hit work for nothing.
  const lane_teams<> teams{lanes_per_ray(rays.size(), Executor::group_size, 1 << 16)};
  return with_simplest_grid(grid, true, [&](const auto& scene) {
    return executor.for_each_group(divide_up<int64_t>(rays.size(), teams.count(Executor::group_size)),
                                   hit_finder<plain<decltype(scene)>>{{}, {rays, scene, teams}, out});
  });
}

}  // namespace marchkit::detail
