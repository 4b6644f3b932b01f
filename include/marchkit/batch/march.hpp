#pragma once

#include "detail/march/march_launches.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// A writer for march() that stores each sample's midpoint, as float, half or bfloat16.
template <class T>
struct position_writer {
  view<T, 3> positions;

  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const sample& s) const {
    positions.store3(index, s.position);
  }
};

/// `positions` has three channels, and a row for each sample of the capacity.
template <class Array>
auto write_positions(Array&& positions) {
  return position_writer<typename detail::view_of<Array>::element_type>{positions};
}

/// Finds each ray's samples (see march_options) and packs them by ray, then by t. If they do not all fit,
/// the leading rays that do are kept whole and the rest are empty; the report gives the capacity needed.
/// The host learns nothing and waits for nothing. No rays give the single offset 0.
///
/// `grid` is an occupancy_grid, a grid_view, no_grid, a grid_per_ray or a grid of your own. `output` is a
/// packed_samples or a sample_buffer. `writer(int index, int ray, const sample&)` is called once for each
/// sample stored, in no order. No output may overlap an input.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march(const Executor& executor, const ray_batch& rays, const Grid& grid, const march_options& options,
             Output&& output, const Writer& writer, const scratch_view& scratch) {
  return detail::march_selected<true>(executor, rays, detail::readable_grid(grid), options,
                                      detail::every_ray{}, rays.size(), detail::writable_samples(output),
                                      writer, scratch);
}

template <class Executor, class Grid, class Output = packed_samples>
status march(const Executor& executor, const ray_batch& rays, const Grid& grid, const march_options& options,
             Output&& output, const scratch_view& scratch) {
  return march(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

/// The first half of march(), for arrays of exact size: writes the offsets and the optional report as if
/// the capacity were limits::samples.
template <class Executor, class Grid>
status march_count(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, span<int32_t> offsets, sample_report* report,
                   const scratch_view& scratch) {
  const auto scene = detail::readable_grid(grid);
  detail::arguments check(executor);
  detail::scratch_arena arena;
  detail::check_marching(check, rays, scene, options);
  MARCHKIT_TRY(check.result());
  check.exactly("offsets", offsets, rays.size() + 1).pointer("report", report);
  MARCHKIT_TRY(check.scratch(scratch, march_scratch_bytes(rays.size()), arena).result());

  const detail::march_notes notes(rays.size(), Executor::group_size, offsets, report, limits::samples, arena);
  MARCHKIT_TRY(detail::count_samples(executor, rays, scene, options, detail::every_ray{}, notes));
  return executor.for_each_group(notes.packer.tasks + 1, detail::offset_writer{{}, notes.packer});
}

/// The second half. It takes the same rays, grid and options as the march_count() before it, and the same
/// scratch, untouched since. The result is that of march(). It may also follow a march() whose output was too
/// small.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_write(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, Output&& output, const Writer& writer,
                   const scratch_view& scratch) {
  return detail::march_selected<false>(executor, rays, detail::readable_grid(grid), options,
                                       detail::every_ray{}, rays.size(), detail::writable_samples(output),
                                       writer, scratch);
}

template <class Executor, class Grid, class Output = packed_samples>
status march_write(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, Output&& output, const scratch_view& scratch) {
  return march_write(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

template <class T>
struct detail::writes_positions<position_writer<T>> {
  static constexpr bool value = true;
};

template <class T>
struct detail::writer_checker<position_writer<T>> {
  template <class Arguments>
  static void run(Arguments& check, const position_writer<T>& writer, int64_t capacity) {
    check.at_least("writer.positions", writer.positions, capacity);
  }
};

}  // namespace marchkit
