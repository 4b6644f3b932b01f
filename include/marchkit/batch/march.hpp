#pragma once

/// @file
/// Marches rays through a grid into packed samples.

#include "detail/march/march_launches.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// A writer for `march()` that stores each sample's midpoint, as float, half or bfloat16. `write_positions()`
/// makes one.
template <class T>
struct position_writer {
  view<T, 3> positions;  ///< [samples, 3] A row for each sample of the capacity.

  /// Stores the sample's position in row `index`.
  MARCHKIT_INLINE void operator()(int index, int /*ray*/, const sample& s) const {
    positions.store3(index, s.position);
  }
};

/// Returns a writer for `march()` that stores each sample's midpoint.
///
/// @param positions [samples, 3] Receives the points, as float, half or bfloat16. It needs a row for each
///   sample of the output's capacity.
template <class Array>
auto write_positions(Array&& positions) {
  return position_writer<typename detail::view_of<Array>::element_type>{positions};
}

/// Finds each ray's samples in a grid, and packs them by ray and then by `t`. `march_options` says which
/// steps are samples. The host learns nothing and waits for nothing.
///
/// @param rays The batch of rays. One that is masked or not valid has no samples.
/// @param grid An `occupancy_grid`, a `grid_view`, a `grid_shape`, `no_grid`, a `grid_per_ray` or a grid of
///   your own.
/// @param options The step, how it grows, and the jitter.
/// @param output A `packed_samples` or a `sample_buffer` for this many rays. If the samples do not all fit,
///   the leading rays that do are kept whole, the rest are empty, and the report gives the capacity needed.
/// @param writer A functor `writer(int index, int ray, const sample&)`, such as `write_positions(array)`. It
///   is called once for each sample stored, in no order, and `index` is the sample's row.
///
/// The scratch is `march_scratch_bytes(rays.size())`. No output may overlap an input. A ray with no samples
/// stays in the layout, empty. No rays give the single offset 0.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march(const Executor& executor, const ray_batch& rays, const Grid& grid, const march_options& options,
             Output&& output, const Writer& writer, const scratch_view& scratch) {
  return detail::march_selected<true>(executor, rays, detail::readable_grid(grid), options,
                                      detail::every_ray{}, rays.size(), detail::writable_samples(output),
                                      writer, scratch);
}

/// Marches without a writer.
///
/// @param rays,grid,options,output As in the overload with a writer.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Grid, class Output = packed_samples>
status march(const Executor& executor, const ray_batch& rays, const Grid& grid, const march_options& options,
             Output&& output, const scratch_view& scratch) {
  return march(executor, rays, grid, options, output, detail::nothing{}, scratch);
}

/// Counts each ray's samples: the first half of `march()`, for arrays of exact size. Read the last offset or
/// the report, make arrays of that size, and then call `march_write()`.
///
/// @param rays The batch of rays.
/// @param grid Any grid that `march()` takes.
/// @param options As for `march()`.
/// @param offsets [rays + 1] Receives the offsets, as if the capacity were `limits::samples`.
/// @param report Null, or in the executor's memory. It receives the report for that capacity.
///
/// The scratch is `march_scratch_bytes(rays.size())`. The counts stay in it for `march_write()`. No output
/// may overlap an input. No rays give the single offset 0.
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

/// Writes the samples that `march_count()` counted: the second half of `march()`, with the same result. It
/// may also follow a `march()` whose output was too small.
///
/// @param rays The same rays as were counted.
/// @param grid The same grid, unchanged.
/// @param options The same options.
/// @param output A `packed_samples` or a `sample_buffer`, as for `march()`. Its offsets are written again.
/// @param writer As for `march()`.
///
/// The scratch must be that of the count, untouched since. No output may overlap an input. No rays give the
/// single offset 0.
template <class Executor, class Grid, class Output = packed_samples, class Writer>
status march_write(const Executor& executor, const ray_batch& rays, const Grid& grid,
                   const march_options& options, Output&& output, const Writer& writer,
                   const scratch_view& scratch) {
  return detail::march_selected<false>(executor, rays, detail::readable_grid(grid), options,
                                       detail::every_ray{}, rays.size(), detail::writable_samples(output),
                                       writer, scratch);
}

/// Writes the counted samples without a writer.
///
/// @param rays,grid,options,output As in the overload with a writer.
///
/// The scratch, overlap and empty input are as in that overload.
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
