#pragma once

/// @file
/// Finds the surface of a field along one ray, in one thread.
///
/// The field is a functor that takes a `vec3`, and optionally the ray's index, and gives a float. The `index`
/// that these calls take is the ray's place in its batch.

#include "crossing.hpp"
#include "detail/cell_walk.hpp"
#include "detail/point_field.hpp"
#include "march.hpp"

namespace marchkit {

/// Where a ray meets a surface. A default one is a miss.
struct surface_hit {
  float t = infinity;   ///< The distance along the ray; infinite for a miss.
  int evaluations = 0;  ///< How often the field was called.
  /// Why the search ended. A miss is sure only if this is `ray_end::complete`, and so is a hit's tolerance.
  ray_end ending = ray_end::complete;

  /// Whether the ray hit.
  MARCHKIT_INLINE explicit operator bool() const { return t < infinity; }
};

/// How `find_surface()` brackets a crossing and narrows it down.
struct surface_options {
  /// Where the field is first looked at. The step must be set, and a feature thinner than it may be missed.
  march_options march;
  crossing_options crossing = {};  ///< The level, and the way in which the field must cross it.
  /// The bracket is halved until it is no longer than this, in t, or until floats cannot halve it.
  float tolerance = 1e-4f;
  /// The most halvings of the bracket. If they run out first, the hit has `ray_end::step_limit`.
  int max_rounds = 32;
};

/// Checks the options of the march and the crossing, and that the tolerance and the rounds are not negative.
MARCHKIT_INLINE status validate(const surface_options& options) {
  MARCHKIT_TRY(validate(options.march));
  MARCHKIT_TRY(validate(options.crossing));
  if (detail::is_nan(options.tolerance) || options.tolerance < 0.0f)
    return detail::invalid("options.tolerance", "must not be negative or NaN");
  if (options.max_rounds < 0) return detail::invalid("options.max_rounds", "must not be negative");
  return {};
}

/// How `sphere_trace()` steps, and when it stops.
struct sphere_trace_options {
  /// The ray hits where the field is no further from 0 than this, in the world's units.
  float tolerance = 1e-4f;
  /// Multiplies each step, and must be positive. Lower it for a field that may overstate the distance.
  float scale = 1.0f;
  /// The most calls of the field for one ray. A ray that uses them up misses, with `ray_end::step_limit`.
  int max_steps = 256;
};

/// Checks that the tolerance and the scale are finite, that the scale is positive, and that nothing is
/// negative.
MARCHKIT_INLINE status validate(const sphere_trace_options& options) {
  using detail::invalid, detail::is_finite;
  if (!is_finite(options.tolerance) || options.tolerance < 0.0f)
    return invalid("options.tolerance", "must be finite and not negative");
  if (!is_finite(options.scale) || !(options.scale > 0.0f))
    return invalid("options.scale", "must be positive and finite");
  if (options.max_steps < 0) return invalid("options.max_steps", "must not be negative");
  return {};
}

namespace detail {

/// Where a surface is looked for: at each sample, and a step before and after each run of them. So a surface
/// between a run's outer sample and the face of its cell is bracketed too.
template <class Grid>
class surface_probes {
 public:
  MARCHKIT_INLINE surface_probes(const ray& r, const Grid& grid, const march_options& options, int64_t index)
      : samples_(r, grid, options, index), t_min_(r.t_min), t_max_(r.t_max) {}

  /// False once there are no more. They never descend.
  MARCHKIT_INLINE bool next(float& t) {
    if (waiting_ == 0) fetch();
    if (waiting_ == 0) return false;
    const float midpoint = present_.midpoint();
    t = (waiting_ & after_run) != 0 ? t_after_
                                    : ((waiting_ & before_run) != 0 ? midpoint - present_.width() : midpoint);
    t = t_min_ = fminf(fmaxf(t, t_min_), t_max_);
    waiting_ &= waiting_ - 1;
    return true;
  }
  MARCHKIT_INLINE ray_end ending() const { return samples_.ending(); }

 private:
  static constexpr int after_run = 1, before_run = 2, in_run = 4;

  MARCHKIT_INLINE void fetch() {
    const float t_end = present_.t_end;
    t_after_ = present_.midpoint() + present_.width();
    const int closing = is_open_ ? after_run : 0;
    is_open_ = samples_.next(present_);
    waiting_ = !is_open_
                   ? closing
                   : (closing != 0 && present_.t_start == t_end ? in_run : closing | before_run | in_run);
  }

  ray_marcher<Grid> samples_;
  sample present_;
  float t_min_, t_max_, t_after_ = 0.0f;
  int waiting_ = 0;
  bool is_open_ = false;
};

/// The members of a cell_walk that sphere tracing uses, for a region with no cells.
class region_walk {
 public:
  MARCHKIT_INLINE region_walk(const ray& r, const no_grid& grid)
      : left_(intersect(r, grid.region)), ending_(r.valid() ? ray_end::complete : ray_end::invalid) {
    left_ = {fmaxf(left_.t_enter, r.t_min), fminf(left_.t_exit, r.t_max)};
  }
  MARCHKIT_INLINE void start_from(float t) { left_.t_enter = fmaxf(left_.t_enter, t); }
  MARCHKIT_INLINE bool advance() const { return left_.t_enter < left_.t_exit; }
  MARCHKIT_INLINE float t_start() const { return left_.t_enter; }
  MARCHKIT_INLINE float t_end() const { return fminf(left_.t_exit, 3e38f); }
  MARCHKIT_INLINE ray_end ending() const { return ending_; }

 private:
  hit left_;
  ray_end ending_;
};

}  // namespace detail

/// Finds the first point at which a field crosses a level along one ray.
///
/// It marches through `grid` until two neighbouring values bracket a crossing, bisects that bracket, and
/// interpolates what is left. The field is also called one step beyond each end of a run of samples, within
/// the ray's bounds. NaN brackets nothing, and inside a bracket it ends the bisection with
/// `ray_end::invalid`. Options that are not valid give a miss with that ending.
template <class Grid, class Field>
MARCHKIT_INLINE surface_hit find_surface(const ray& r, const Grid& grid, const Field& field,
                                         const surface_options& options, int64_t index = 0) {
  if (!validate(options).ok()) return {infinity, 0, ray_end::invalid};
  surface_hit result;
  const auto value_at = [&](float t) {
    ++result.evaluations;
    return detail::value_at_point(field, r.at(t), index);
  };
  detail::surface_probes<detail::walked_grid<Grid>> probes(r, detail::as_walked(grid), options.march, index);
  float t0 = 0.0f, t1 = 0.0f, before = 0.0f, after = 0.0f;
  do {
    t0 = t1;
    before = after;
    if (!probes.next(t1)) return {infinity, result.evaluations, probes.ending()};
    after = value_at(t1);
  } while (result.evaluations == 1 || !detail::crosses_level(before, after, options.crossing));

  for (int round = 0; t1 - t0 > options.tolerance; ++round) {
    const float middle = detail::halfway(t0, t1);
    if (middle <= t0 || middle >= t1) break;
    const float value = round < options.max_rounds ? value_at(middle) : 0.0f;
    if (round == options.max_rounds || detail::is_nan(value)) {
      result.ending = round == options.max_rounds ? ray_end::step_limit : ray_end::invalid;
      break;
    }
    const bool is_behind = detail::crosses_level(before, value, options.crossing);
    t0 = is_behind ? t0 : middle;
    t1 = is_behind ? middle : t1;
    before = is_behind ? before : value;
    after = is_behind ? value : after;
  }
  result.t = detail::level_chord(before, after, options.crossing.level).root_between(t0, t1);
  return result;
}

/// Finds the surface of a signed distance along one ray, by sphere tracing.
///
/// The distance is positive outside, and in the world's units. Each step is
/// `scale * distance / length(direction)`, backwards if that is negative, and one that lands in an empty cell
/// goes on to the next occupied one. A ray that is already inside where it starts, or where it leaves empty
/// cells, hits there. `grid` is any that `march_ray_cells()`, in ray/march_cells.hpp, takes, or `no_grid`. A
/// distance of NaN gives a miss with `ray_end::invalid`, as do options that are not valid.
template <class Grid, class Field>
MARCHKIT_INLINE surface_hit sphere_trace(const ray& r, const Grid& grid, const Field& distance,
                                         const sphere_trace_options& options, int64_t index = 0) {
  if (!validate(options).ok()) return {infinity, 0, ray_end::invalid};
  using walked = detail::walked_grid<Grid>;
  detail::conditional<detail::is_same<Grid, no_grid>, detail::region_walk, detail::cell_walk<walked>> cells(
      r, detail::as_walked(grid));
  // Scaled first, so that no square leaves float's range.
  const float longest = detail::max_norm(r.direction);
  const float pace = detail::divide_exact(
      detail::divide_exact(options.scale, length(detail::divide_exact(r.direction, vec3(longest)))), longest);
  float t = -infinity, t_run = -infinity,
        t_known = -infinity;  // Cells are occupied at t_run and before t_known.
  for (int steps = 0;; ++steps) {
    if (t >= t_known) {
      cells.start_from(t);
      if (!cells.advance()) return {infinity, steps, cells.ending()};
      if (cells.t_start() > t) t = t_run = cells.t_start();
      t_known = cells.t_end();
    }
    if (steps == options.max_steps) return {infinity, steps, ray_end::step_limit};
    const float f = detail::value_at_point(distance, r.at(t), index);
    if (fabsf(f) <= options.tolerance || (f < 0.0f && t == t_run)) return {t, steps + 1};
    if (detail::is_nan(f)) return {infinity, steps + 1, ray_end::invalid};
    const float next = fmaxf(detail::fma_exact(f, pace, t), t_run);
    if (next == t) return {infinity, steps + 1, ray_end::precision_limit};
    t = next;
  }
}

}  // namespace marchkit
