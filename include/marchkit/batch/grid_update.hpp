#pragma once

/// @file
/// Keeps an occupancy grid in step with a field that is being trained.

#include "activated.hpp"
#include "density_grid_view.hpp"
#include "detail/activations.hpp"
#include "detail/grid/grid_values.hpp"

namespace marchkit {

/// Where `draw_grid_points()` writes, in the executor's memory. Every member is required. Rows from `*count`
/// on are left as they were.
struct grid_points {
  view<float, 3> positions;  ///< [points, 3] The points to evaluate.
  view<int32_t> cells;       ///< [points] Each one's cell, as an index in the interchange layout.
  int32_t* count = nullptr;  ///< Receives how many points there are.
};

/// Returns the bytes of scratch for `update_grid()`, its two halves and `threshold_grid()`. It is 0 for a
/// shape that is not valid.
inline int64_t grid_update_scratch_bytes(const grid_shape& shape) {
  if (!validate(shape).ok()) return 0;
  const detail::grid_bundling bundling(shape);
  return detail::occupied_ranks::scratch_bytes(bundling) +
         detail::greater(detail::mean_reducer::scratch_bytes(bundling),
                         detail::prefix_sums<detail::kept_count>::scratch_bytes(bundling.bundles));
}

/// Returns the rows that `draw_grid_points()` needs: one for each cell, or about half as many if
/// `options.warmup_steps` is 0. It is 0 for a shape that is not valid.
inline int64_t grid_point_capacity(const grid_shape& shape, const grid_update_options& options = {}) {
  if (!validate(shape).ok()) return 0;
  if (options.warmup_steps > 0) return shape.cells();
  const ivec3 n = shape.resolution;
  const int64_t uniform = int64_t{n.x} * n.y * detail::divide_up(n.z, 4);
  return detail::lesser(shape.cells(), (uniform + detail::occupied_quota(shape)) * shape.levels);
}

/// Updates a grid once, from a field that runs inside the kernel.
///
/// During warm-up it visits every cell. Afterwards it visits, in each level, one cell of every four along z,
/// and the occupied cells: all of them, or a random subset if they are more than a quarter of the level. A
/// visit draws a point in the cell, calls the field there, and sets
///
///     value = max(decay * value, scale * result)
///
/// A NaN counts as 0, and +infinity as `max(1, 2 * threshold)`. A value below the least normal float becomes
/// 0. A cell is then occupied if `value > threshold`, or if `value > 0` and `value >= mean`. The mean leaves
/// out invisible cells, and those wholly outside a contraction's image.
///
/// @param field A functor `float field(vec3)`. For a batched network, call `draw_grid_points()` and
///   `apply_grid_values()` instead.
/// @param options The decay, the threshold, the scale and the length of the warm-up.
/// @param state The grid, which changes in place. Its count of updates goes up by 1.
///
/// The scratch is `grid_update_scratch_bytes(shape)`. The field must not read this grid.
template <class Executor, class Field>
status update_grid(const Executor& executor, const Field& field, const grid_update_options& options,
                   const density_grid_view& state, const scratch_view& scratch) {
  static_assert(detail::is_callable_as<float, Field, vec3>,
                "marchkit: a grid's field must have float operator()(vec3) const.");
  detail::require_functor<Executor, Field, vec3>();
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  detail::arguments check(executor);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.also(validate(options))
                   .scratch(scratch, grid_update_scratch_bytes(state.grid.shape()), arena)
                   .result());
  const detail::grid_draw draw(state, options, arena);
  const detail::mean_reducer sums(draw.planes.bundling(), arena);
  MARCHKIT_TRY(draw.ranks.count(executor));
  MARCHKIT_TRY(
      detail::visit_with_field(executor, draw, field, detail::value_rule(options), sums.bundle_sums));
  return detail::finish_update(executor, sums, options.threshold, state, state.updates);
}

/// Lists the points that `update_grid()` would evaluate, at most one in a cell. This is the first half of an
/// update: evaluate the points, and pass the results to `apply_grid_values()`.
///
/// @param state The grid, which does not change.
/// @param options As for `update_grid()`.
/// @param points Receives the list. Both arrays have the same number of rows, which is at least
///   `grid_point_capacity(shape, options)`.
///
/// The scratch is `grid_update_scratch_bytes(shape)`. No output may overlap the state. If no cell can be
/// visited, the count is 0.
template <class Executor>
status draw_grid_points(const Executor& executor, const density_grid_view& state,
                        const grid_update_options& options, const grid_points& points,
                        const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  const int64_t capacity = grid_point_capacity(state.grid.shape(), options);
  detail::arguments check(executor);
  check.at_least("points.positions", points.positions, capacity)
      .exactly("points.cells", points.cells, points.positions.rows());
  check.required_pointer("points.count", points.count);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.also(validate(options))
                   .scratch(scratch, grid_update_scratch_bytes(state.grid.shape()), arena)
                   .result());
  const detail::grid_draw draw(state, options, arena);
  const detail::prefix_sums<detail::kept_count> sums(draw.planes.bundling().bundles, arena);
  detail::point_lister lister{{}, draw, sums, points.positions, points.cells, points.count, false};
  MARCHKIT_TRY(draw.ranks.count(executor));
  MARCHKIT_TRY(executor.for_each_group(sums.count, lister));
  MARCHKIT_TRY(sums.scan(executor));
  lister.writes = true;
  return executor.for_each_group(sums.count, lister);
}

/// Visits `cells[i]` with `results[i]`, and then finds the occupied cells as `update_grid()` does. This is
/// the second half of an update.
///
/// @param cells [points] Indices in the interchange layout, from `draw_grid_points()` or any others. A cell
///   that is listed twice decays once and takes the larger result. Invisible cells, and indices outside the
///   grid, are passed over.
/// @param count How many of the rows count, in the executor's memory. If it is null, all do.
/// @param results [points] The field's results, as float, half or bfloat16. They may be `activated()`.
/// @param options As for `update_grid()`.
/// @param state The grid, which changes in place. Its count of updates goes up by 1.
///
/// The scratch is `grid_update_scratch_bytes(shape)`. The state must not overlap an input. An empty list
/// still counts as an update.
template <class Executor, class Results>
status apply_grid_values(const Executor& executor, view_argument<const int32_t> cells, const int32_t* count,
                         const Results& results, const grid_update_options& options,
                         const density_grid_view& state, const scratch_view& scratch) {
  using stored = detail::raw_in<Results>;
  static_assert(detail::is_real_storage<stored>, "marchkit: results must be float, half or bfloat16.");
  const auto input = detail::as_activated(results);
  detail::require_activation<Executor>(input.activation);
  const view<const stored> found = input.raw;
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  detail::arguments check(executor);
  check.exactly("cells", cells, cells.rows())
      .pointer("count", count)
      .at_least("results", found, cells.rows());
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.also(validate(options))
                   .scratch(scratch, grid_update_scratch_bytes(state.grid.shape()), arena)
                   .result());
  const detail::grid_planes planes(state);
  const detail::mean_reducer sums(planes.bundling(), arena);
  const detail::value_rule rule(options);
  MARCHKIT_TRY(executor.for_each(
      cells.rows(), detail::list_visitor<stored, decltype(input.activation)>{
                        cells, count, found, input.activation, rule, state.values, state.invisible.data()}));
  MARCHKIT_TRY(executor.for_each_group(
      sums.bundles, detail::value_cleaner{{}, planes, rule, detail::visited_flag, sums.bundle_sums}));
  return detail::finish_update(executor, sums, options.threshold, state, state.updates);
}

/// Works out the mean and the occupied cells again, after you have edited the values or the marks. Negative,
/// denormal and NaN values become 0, and +infinity becomes `max(1, 2 * threshold)`.
///
/// @param options Gives the threshold.
/// @param state The grid, which changes in place. This does not count as an update.
///
/// The scratch is `grid_update_scratch_bytes(shape)`.
template <class Executor>
status threshold_grid(const Executor& executor, const grid_update_options& options,
                      const density_grid_view& state, const scratch_view& scratch) {
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  detail::arguments check(executor);
  detail::scratch_arena arena;
  MARCHKIT_TRY(check.also(validate(options))
                   .scratch(scratch, grid_update_scratch_bytes(state.grid.shape()), arena)
                   .result());
  const detail::grid_planes planes(state);
  const detail::mean_reducer sums(planes.bundling(), arena);
  MARCHKIT_TRY(executor.for_each_group(
      sums.bundles, detail::value_cleaner{{}, planes, detail::value_rule(options), 0, sums.bundle_sums}));
  return detail::finish_update(executor, sums, options.threshold, state, nullptr);
}

/// Starts a grid afresh: its values, marks, count of updates and mean become 0. It needs no scratch.
///
/// @param start Whether every cell becomes empty or full.
/// @param state The grid to set.
template <class Executor>
status reset_grid(const Executor& executor, occupancy start, const density_grid_view& state) {
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  MARCHKIT_TRY(executor.for_each(state.values.size(), detail::state_clearer<density_grid_view>{state}));
  return fill_grid(executor, start, state.grid);
}

}  // namespace marchkit
