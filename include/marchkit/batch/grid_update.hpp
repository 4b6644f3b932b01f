#pragma once

// Keeps an occupancy grid in step with a field. An update visits every cell during warm-up. Afterwards it
// visits, in each level, one cell of every four along z, and the occupied cells: all of them, or a random
// subset if they are more than a quarter of the level. A visit draws a point in the cell and sets
//
//   value = max(decay * value, scale * result),
//
// where NaN counts as 0 and +infinity as max(1, 2 * threshold), and a value below the least normal float
// becomes 0. A cell is then occupied if value > threshold, or if value > 0 and value >= mean. The mean leaves
// out invisible cells and those wholly outside a contraction's image.

#include "activated.hpp"
#include "density_grid_view.hpp"
#include "detail/activations.hpp"
#include "detail/grid/grid_values.hpp"

namespace marchkit {

/// Where draw_grid_points() writes, in the executor's memory. Rows from *count on are left as they were.
struct grid_points {
  view<float, 3> positions;
  view<int32_t> cells;  ///< Indices in the interchange layout.
  int32_t* count = nullptr;
};

/// The scratch that any call of this header needs; 0 for a shape that is not valid.
inline int64_t grid_update_scratch_bytes(const grid_shape& shape) {
  if (!validate(shape).ok()) return 0;
  const detail::grid_bundling bundling(shape);
  return detail::occupied_ranks::scratch_bytes(bundling) +
         detail::greater(detail::mean_reducer::scratch_bytes(bundling),
                         detail::prefix_sums<detail::kept_count>::scratch_bytes(bundling.bundles));
}

/// The rows that draw_grid_points() needs: one for each cell, or about half as many if warmup_steps is 0.
inline int64_t grid_point_capacity(const grid_shape& shape, const grid_update_options& options = {}) {
  if (!validate(shape).ok()) return 0;
  if (options.warmup_steps > 0) return shape.cells();
  const ivec3 n = shape.resolution;
  const int64_t uniform = int64_t{n.x} * n.y * detail::divide_up(n.z, 4);
  return detail::lesser(shape.cells(), (uniform + detail::occupied_quota(shape)) * shape.levels);
}

/// One update, with `float field(vec3)` evaluated inside the kernel. The field must not read this grid.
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

/// The first half of an update: lists the points that update_grid() would evaluate, at most one in a cell.
/// The outputs need grid_point_capacity() rows. The state does not change.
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

/// The second half: visits cells[i] with results[i] (float, half or bfloat16, and optionally activated()) for
/// each i below *count, or for every row if count is null. The list may be any: a cell that is in it twice
/// decays once and takes the larger result, and invisible cells and indices outside the grid are passed over.
/// An empty list still counts as an update.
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

/// Works out the mean and the bits again, after the caller has edited values or marks. Negative, denormal and
/// NaN values become 0, and +infinity what it counts as in an update. It does not count as an update.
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

/// Starts afresh: every cell empty or full, and the values, marks, update count and mean 0.
template <class Executor>
status reset_grid(const Executor& executor, occupancy start, const density_grid_view& state) {
  MARCHKIT_TRY(detail::check_density_grid(executor, state));
  MARCHKIT_TRY(executor.for_each(state.values.size(), detail::state_clearer<density_grid_view>{state}));
  return fill_grid(executor, start, state.grid);
}

}  // namespace marchkit
