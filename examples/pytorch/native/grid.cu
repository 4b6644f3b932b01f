#include <marchkit/batch/grid_update.hpp>

#include "activated_words.hpp"
#include "scene_words.hpp"

namespace native {

/// Decay, threshold, scale, whether to visit every cell, seed.
inline mk::grid_update_options take(word_reader& in, as<mk::grid_update_options> /*type*/) {
  mk::grid_update_options options;
  options.decay = in.real();
  options.threshold = in.real();
  options.scale = in.real();
  options.interval = 1;
  options.warmup_steps = in.integer() != 0 ? INT32_MAX : 0;
  options.seed = static_cast<uint64_t>(in.integer());
  return options;
}

/// Replies with the grid's words, an update's scratch, and the points of an update after warm-up.
template <class Executor>
mk::status grid_sizes(const Executor& /*executor*/, const mk::grid_shape& shape, reply out) {
  MARCHKIT_TRY(mk::validate(shape));
  mk::grid_update_options warmed_up;
  warmed_up.warmup_steps = 0;
  out.values[0] = mk::grid_words(shape);
  out.values[1] = mk::grid_update_scratch_bytes(shape);
  out.values[2] = mk::grid_point_capacity(shape, warmed_up);
  return {};
}

template <class Executor>
mk::status build_grid(const Executor& executor, const mk::mutable_grid_view& grid, const uint8_t* cells) {
  return mk::build_grid(executor, rows(cells, grid.shape().cells()), grid);
}

template <class Executor>
mk::status export_grid(const Executor& executor, const mk::grid_view& grid, uint8_t* cells) {
  return mk::export_grid(executor, grid, rows(cells, grid.shape().cells()));
}

template <class Executor>
mk::status draw_grid_points(const Executor& executor, const mk::density_grid_view& state,
                            const mk::grid_update_options& options, int64_t capacity, float* positions,
                            int32_t* cells, int32_t* count, const mk::scratch_view& scratch) {
  mk::grid_points points;
  points.positions = rows<3>(positions, capacity);
  points.cells = rows(cells, capacity);
  points.count = count;
  return mk::draw_grid_points(executor, state, options, points, scratch);
}

template <class Executor>
mk::status apply_grid_values(const Executor& executor, const mk::density_grid_view& state,
                             const mk::grid_update_options& options, int64_t n, const int32_t* cells,
                             const int32_t* count, const float* results, chosen_activation activation,
                             const mk::scratch_view& scratch) {
  return mk::apply_grid_values(executor, rows(cells, n), count, mk::activated(rows(results, n), activation),
                               options, state, scratch);
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(grid_sizes)
MARCHKIT_TORCH_EXPORT(build_grid)
MARCHKIT_TORCH_EXPORT(export_grid)
MARCHKIT_TORCH_EXPORT(draw_grid_points)
MARCHKIT_TORCH_EXPORT(apply_grid_values)
