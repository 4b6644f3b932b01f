#pragma once

// Cell mode, by count, scan and write over a walk with a lane for each ray.

#include "../../../group/march.hpp"
#include "../../../ray/march_cells.hpp"
#include "../../scratch_sizes.hpp"
#include "../grid/grid_arguments.hpp"
#include "sample_sink.hpp"

namespace marchkit::detail {

/// Counts, then writes. Marcher is cell_marcher or run_marcher.
template <template <class> class Marcher, class Grid, class Sink>
struct cell_pass : without_shared_memory {
  static constexpr int resident_warps = 16;

  ray_batch rays;
  Grid grid;
  int sample_cap;
  ray_packer packer;
  Sink sink;
  bool writing;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task_index) const {
    const int task = static_cast<int>(task_index), ray = packer.ray_of(task, group.rank());
    const placement place = writing ? packer.place(group, task) : placement{0, sample_cap};
    marched result;
    if (ray >= 0 && rays.enabled(ray) && (!writing || place.stored > 0)) result = walk(ray, place);
    if (!writing) packer.record(group, task, result.samples, result.ending);
  }

 private:
  MARCHKIT_INLINE marched walk(int ray, placement place) const {
    if (!has_grid_for(grid, ray)) return {0, ray_end::invalid};
    Marcher<plain<decltype(grid_for(grid, ray))>> cells(rays[ray], grid_for(grid, ray));
    int count = 0;
    for (cell_sample s; cells.next(s); ++count) {
      if (count == place.stored) return {count, ray_end::sample_cap};
      if (writing) sink(place.start + count, ray, s);
    }
    return {count, cells.ending()};
  }
};

template <template <class> class Marcher, class Executor, class Grid, class Index, class Writer>
status walk_cells(const Executor& executor, const ray_batch& rays, const Grid& grid, int sample_cap,
                  const basic_packed_samples<Index>& output, const Writer& writer,
                  const scratch_view& scratch) {
  using sink = sample_sink<Index, Writer>;
  sink::template require_writer<Executor, cell_sample>();
  arguments check(executor);
  scratch_arena arena;
  check_cell_walk(check, rays, grid);
  MARCHKIT_TRY(
      check.require(sample_cap >= 0, "options.max_samples_per_ray", "must not be negative").result());
  writer_checker<Writer>::run(check.output(output, rays.size()), writer, output.capacity());
  MARCHKIT_TRY(check.scratch(scratch, march_scratch_bytes(rays.size()), arena).result());

  const ray_packer packer(rays.size(), Executor::group_size, output.offsets, output.report, output.capacity(),
                          arena);
  cell_pass<Marcher, Grid, sink> pass{{}, rays, grid, sample_cap, packer, sink(output, writer), false};
  MARCHKIT_TRY(executor.for_each_group(packer.tasks, pass));
  MARCHKIT_TRY(packer.sums.scan(executor));
  pass.writing = true;
  return executor.for_each_group(packer.tasks + 1, pass);
}

}  // namespace marchkit::detail
