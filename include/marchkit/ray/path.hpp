#pragma once

// A ray made ready for marching, and the tests that every marcher shares. A leg is 32 steps in a row.

#include "grid_concept.hpp"
#include "lattice.hpp"
#include "sample.hpp"

namespace marchkit::detail {

inline constexpr int leg_steps = 32;

struct path {
  vec3 origin, direction;
  lattice edges;
  int k_begin = 0, k_end = 0;  ///< Exactly the steps within the ray's bounds and the grid's tightest box.

  MARCHKIT_INLINE int legs() const { return (k_end - k_begin + leg_steps - 1) / leg_steps; }
  MARCHKIT_INLINE vec3 at(float t) const { return multiply_add(direction, vec3(t), origin); }
  MARCHKIT_INLINE sample sample_between(float t_start, float t_end) const {
    return {t_start, t_end, at(lattice::between(t_start, t_end)), direction};
  }
  MARCHKIT_INLINE sample sample_at(const stepping& s, int k) const {
    return sample_between(edges.edge(s, static_cast<float>(k)), edges.edge(s, static_cast<float>(k + 1)));
  }
};

struct planned_path {
  path steps;
  ray_end end = ray_end::complete;
};

/// A box as a ray meets it, mirrored so that the ray ascends on every axis.
struct passage {
  vec3 sign, entry, exit;

  MARCHKIT_INLINE passage(vec3 direction, const box& bounds) {
    const auto pick = [&](vec3 ascending, vec3 descending) {
      return vec3{direction.x < 0.0f ? descending.x : ascending.x,
                  direction.y < 0.0f ? descending.y : ascending.y,
                  direction.z < 0.0f ? descending.z : ascending.z};
    };
    sign = pick(vec3(1.0f), vec3(-1.0f));
    entry = pick(bounds.lo, -bounds.hi);
    exit = pick(bounds.hi, -bounds.lo);
  }

  // Once true of a float position, each stays true further along the ray. Between them is box::contains().
  MARCHKIT_INLINE bool entered(vec3 p) const { return all_at_most(entry, p * sign); }
  MARCHKIT_INLINE bool left(vec3 p) const { return !all_at_most(p * sign, exit); }

  /// Only a guess.
  MARCHKIT_INLINE hit crossing(const ray& r) const {
    const vec3 speed = absolute(r.direction), start = r.origin * sign;
    const vec3 pace{divide_roughly(1.0f, speed.x), divide_roughly(1.0f, speed.y),
                    divide_roughly(1.0f, speed.z)};
    const vec3 in = (entry - start) * pace, out = (exit - start) * pace;
    return {fmaxf(fmaxf(in.x, in.y), in.z), fminf(fminf(out.x, out.y), out.z)};
  }
};

/// Whether a limit ends the ray before its bounds or its grid do. Occupancy has no say, so that the report
/// does not depend on skipping.
MARCHKIT_INLINE ray_end limit_reached(const ray& r, const box& bounds, float t_first, float t_precise,
                                      float t_last_step) {
  const float t_stop = fminf(t_precise, t_last_step);
  if (r.t_max <= t_stop) return ray_end::complete;
  // Most rays leave the grid long before, which takes no division to see.
  const float reach = fmaxf(max_norm(bounds.lo - r.origin), max_norm(bounds.hi - r.origin));
  if (t_stop * max_norm(r.direction) > 2.0f * reach) return ray_end::complete;
  const hit inside = cross_box(r.origin, r.direction, bounds);
  const float from = fmaxf(inside.t_enter, fmaxf(t_first, t_stop));
  if (!(from < fminf(inside.t_exit, r.t_max))) return ray_end::complete;
  return t_last_step < t_precise ? ray_end::step_limit : ray_end::precision_limit;
}

template <class Grid>
MARCHKIT_INLINE bool may_be_occupied_closely(const Grid& grid, vec3 a, vec3 b) {
  if constexpr (is_same<Grid, grid_view>) {
    return grid_access::may_be_occupied_closely(grid, a, b);
  } else {
    return grid.may_be_occupied(a, b);
  }
}

/// Where a path's samples end at the latest. No box ends a ray on a contracted grid, but its far steps crowd
/// into a few cells. So this drops the far half of a long path for as long as that half is empty.
MARCHKIT_INLINE int end_of_occupied_steps(const path& p, const grid_view& grid, const stepping& s) {
  // A shorter path costs less to cull than to trim.
  constexpr int long_path = 8192;
  int end = p.k_end;
  MARCHKIT_NO_UNROLL
  while (end - p.k_begin > long_path) {
    const int middle = (p.k_begin + end) / 2;
    const vec3 from = p.at(p.edges.edge(s, static_cast<float>(middle))),
               to = p.at(p.edges.edge(s, static_cast<float>(end)));
    if (grid_access::may_be_occupied_closely(grid, from, to)) break;
    end = middle;
  }
  return end;
}

/// `Trims` is false for a marcher that passes over a long empty end by itself.
template <bool Trims = true, class Grid>
MARCHKIT_INLINE planned_path plan_path(const ray& r, const Grid& grid, const stepping& s, bool start_at_box,
                                       float jitter) {
  static_assert(is_grid<Grid>,
                "marchkit: a grid needs the members bool occupied(vec3) const and box bounds() const.");
  planned_path plan{{r.origin, r.direction, {}, 0, 0}, r.valid() ? ray_end::complete : ray_end::invalid};
  if (plan.end == ray_end::invalid || !(r.t_min < r.t_max)) return plan;

  float t_min = r.t_min;
  if (start_at_box) {
    const hit entry = intersect(r, grid.bounds());
    if (!entry) return plan;
    t_min = fmaxf(t_min, entry.t_enter);
  }
  const float t_first = fma_exact(jitter, s.step, t_min);
  const bool resolvable = t_first < s.t_limit && -t_first < s.step * 8388608.0f && -t_first < s.t_limit;
  const lattice edges = resolvable ? lattice(s, t_first) : lattice();
  const float t_last_step = resolvable ? edges.midpoint(s, limits::steps_per_ray) : infinity;
  plan.end = limit_reached(r, grid.bounds(), t_first, resolvable ? s.t_limit : t_first, t_last_step);
  if (!resolvable) return plan;

  const passage through(r.direction, tightest_bounds(grid));
  const hit guess = through.crossing(r);
  const float t_stop = fminf(r.t_max, s.t_limit);
  plan.steps.edges = edges;
  // Two searches: for the first step inside the box, and for the first beyond it. They are turns of one loop
  // because the search and the lattice are long once inlined, and every marching kernel would hold two
  // copies.
  MARCHKIT_NO_UNROLL
  for (int side = 0; side < 2; ++side) {
    const bool entering = side == 0;
    const float t_guess = fminf(entering ? guess.t_enter : guess.t_exit, t_stop);
    const auto holds = [&](float t) {
      return t >= t_stop || (entering ? through.entered(r.at(t)) : through.left(r.at(t)));
    };
    // Among even steps the guess is nearly always right, and two probes side by side show that.
    const float guessed_step = edges.step_near(s, t_guess);
    int k = floor_to_index(guessed_step + 0.5f, limits::steps_per_ray - 1);
    bool confirmed = false;
    if (s.uniform()) {
      const bool before = holds(edges.uniform_midpoint(s, k - 1)), at = holds(edges.uniform_midpoint(s, k));
      confirmed = at && (!before || k == 0);
    }
    if (!confirmed)
      k = search_from(guessed_step, limits::steps_per_ray,
                      [&](int probe) { return holds(edges.midpoint(s, probe)); });
    // The second turn moves the first one's result to k_begin.
    plan.steps.k_begin = plan.steps.k_end;
    plan.steps.k_end = greater(k, plan.steps.k_begin);
  }
  if constexpr (Trims && is_same<Grid, grid_view>) {
    if (grid.geometry().contracted()) plan.steps.k_end = end_of_occupied_steps(plan.steps, grid, s);
  }
  return plan;
}

/// False only if none of the leg's steps from k on is a sample.
template <class Grid>
MARCHKIT_INLINE bool leg_may_have_samples(const path& p, const Grid& grid, const stepping& s, int k) {
  if constexpr (can_skip<Grid>) {
    // The outer edges enclose the midpoints, and cost half as much.
    const auto last = static_cast<float>(lesser(k + leg_steps, p.k_end));
    return grid.may_be_occupied(p.at(p.edges.edge(s, static_cast<float>(k))), p.at(p.edges.edge(s, last)));
  } else {
    return true;
  }
}

/// A function, because NVRTC refuses a generic lambda.
template <int Steps, class Edge, class Locate>
MARCHKIT_INLINE uint32_t test_unrolled(const path& p, const grid_view& grid, float first, Edge edge,
                                       Locate locate) {
  uint32_t found = 0;
  MARCHKIT_UNROLL
  for (int i = 0; i < Steps; ++i) {
    const vec3 x =
        p.at(lattice::between(edge(first + static_cast<float>(i)), edge(first + static_cast<float>(i + 1))));
    found = shift_in(found, grid_access::cell_bit(grid, locate(x)));
  }
  return found >> (32 - Steps);
}

/// Bit i says whether step k + i is a sample.
template <int Steps, class Grid>
MARCHKIT_INLINE uint32_t test_steps(const path& p, const Grid& grid, const stepping& s, int k) {
  if (k >= p.k_end) return 0;
  const uint32_t in_range = bits_through(lesser(p.k_end - k, Steps) - 1);
  const auto first = static_cast<float>(k);
  uint32_t found = 0;
  if constexpr (is_same<Grid, grid_view>) {
    // The commonest cases, with the same arithmetic and no branches. Steps in range are inside the grid.
    const grid_geometry& geometry = grid.geometry();
    if (s.uniform() && geometry.is_plain()) {
      return in_range & test_unrolled<Steps>(
                            p, grid, first, [&](float step) { return p.edges.uniform_edge(s, step); },
                            [&](vec3 x) { return grid_cell{0, geometry.cell_in_first_level(x)}; });
    }
    if (Steps > 1 && !s.uniform() && !geometry.contracted()) {
      return in_range & test_unrolled<Steps>(
                            p, grid, first, [&](float step) { return p.edges.cone_edge(s, step); },
                            [&](vec3 x) { return geometry.locate_in_cascade(x); });
    }
  }
  float t_start = p.edges.edge(s, first);
  MARCHKIT_NO_UNROLL
  for (int i = 0; i < Steps; ++i) {
    const float t_end = p.edges.edge(s, first + static_cast<float>(i + 1));
    found |= grid.occupied(p.at(lattice::between(t_start, t_end))) ? 1u << i : 0u;
    t_start = t_end;
  }
  return found & in_range;
}

/// The same for the leg of steps from k, on one lane.
template <class Grid>
MARCHKIT_INLINE uint32_t samples_in_leg(const path& p, const Grid& grid, const stepping& s, int k) {
  if (!leg_may_have_samples(p, grid, s, k)) return 0;
  uint32_t found = 0;
  MARCHKIT_NO_UNROLL
  for (int i = 0; i < leg_steps; i += 4) found |= test_steps<4>(p, grid, s, k + i) << i;
  return found;
}

}  // namespace marchkit::detail
