#pragma once

// A ray made ready for marching, and the tests that every marcher shares. A word is 32 steps in a row.

#include "grid_concept.hpp"
#include "lattice.hpp"

namespace marchkit {

/// Why a ray may have fewer samples than its grid and bounds would give it.
enum class ray_end {
  complete,
  sample_cap,       ///< It has more than max_samples_per_ray.
  step_limit,       ///< It reached limits::steps_per_ray.
  precision_limit,  ///< Its step is too small for a float at that distance.
  invalid,          ///< The ray or the options are not valid.
};

struct sample {
  float t_start = 0.0f, t_end = 0.0f;
  vec3 position;  ///< At the midpoint.
  vec3 direction;

  MARCHKIT_INLINE float width() const { return t_end - t_start; }
  MARCHKIT_INLINE float midpoint() const { return detail::lattice::between(t_start, t_end); }
};

namespace detail {

inline constexpr int word_steps = 32;

struct path {
  vec3 origin, direction;
  lattice edges;
  int k_begin = 0, k_end = 0;  ///< Only these steps can be samples.

  MARCHKIT_INLINE int words() const { return (k_end - k_begin + word_steps - 1) / word_steps; }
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

/// A range of t that holds every float position of the ray inside the box. Rounding can put a position
/// inside when the exact line is not.
MARCHKIT_INLINE hit cross_box_generously(const ray& r, const box& bounds) {
  const auto pad = [](float x, float by) { return is_finite(x) ? fmaf(fabsf(x) + 1e-31f, by, x) : x; };
  constexpr float slack = 5e-7f;
  const box padded{{pad(bounds.lo.x, -slack), pad(bounds.lo.y, -slack), pad(bounds.lo.z, -slack)},
                   {pad(bounds.hi.x, slack), pad(bounds.hi.y, slack), pad(bounds.hi.z, slack)}};
  const hit crossing = cross_box(r.origin, r.direction, padded);
  return {pad(crossing.t_enter, -slack), pad(crossing.t_exit, slack)};
}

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
  const float t_first = fmaf(jitter, s.step, t_min);
  const bool resolvable = t_first < s.t_limit && -t_first < s.step * 8388608.0f && -t_first < s.t_limit;
  const lattice edges = resolvable ? lattice(s, t_first) : lattice();
  const float t_last_step = resolvable ? edges.midpoint(s, limits::steps_per_ray) : infinity;
  plan.end = limit_reached(r, grid.bounds(), t_first, resolvable ? s.t_limit : t_first, t_last_step);
  if (!resolvable) return plan;

  const hit inside = cross_box_generously(r, tightest_bounds(grid));
  const float t_stop = fminf(fminf(inside.t_exit, r.t_max), s.t_limit);
  if (!(inside.t_enter < t_stop)) return plan;
  plan.steps.edges = edges;
  MARCHKIT_NO_UNROLL
  for (int side = 0; side < 2; ++side) {
    plan.steps.k_begin = plan.steps.k_end;
    plan.steps.k_end =
        greater(edges.first_step_from(s, side == 0 ? inside.t_enter : t_stop), plan.steps.k_begin);
  }
  return plan;
}

/// False only if none of the word's steps from k on is a sample.
template <class Grid>
MARCHKIT_INLINE bool word_may_have_samples(const path& p, const Grid& grid, const stepping& s, int k) {
  if constexpr (can_skip<Grid>) {
    // The outer edges enclose the midpoints, and cost half as much.
    const auto last = static_cast<float>(lesser(k + word_steps, p.k_end));
    return grid.may_be_occupied(p.at(p.edges.edge(s, static_cast<float>(k))), p.at(p.edges.edge(s, last)));
  } else {
    return true;
  }
}

/// Bit i says whether step k + i is a sample.
template <int Steps, class Grid>
MARCHKIT_INLINE uint32_t test_steps(const path& p, const Grid& grid, const stepping& s, int k) {
  if (k >= p.k_end) return 0;
  const uint32_t in_range = bits_through(lesser(p.k_end - k, Steps) - 1);
  const auto first = static_cast<float>(k);
  uint32_t found = 0;
  if constexpr (is_same<Grid, grid_view>) {
    // The commonest case, with the same arithmetic and no branches.
    if (s.uniform() && grid.geometry().is_plain()) {
      MARCHKIT_UNROLL
      for (int i = 0; i < Steps; ++i) {
        const vec3 x = p.at(lattice::between(p.edges.uniform_edge(s, first + static_cast<float>(i)),
                                             p.edges.uniform_edge(s, first + static_cast<float>(i + 1))));
        const bool in_cell = grid.occupied(grid_cell{0, grid.geometry().cell_in_first_level(x)});
        found |= grid.bounds().contains(x) && in_cell ? 1u << i : 0u;
      }
      return found & in_range;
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

}  // namespace detail
}  // namespace marchkit
