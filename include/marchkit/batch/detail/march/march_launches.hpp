#pragma once

// A march by count, scan and write.

#include "march_count.hpp"
#include "march_write.hpp"

namespace marchkit::detail {

template <class Executor, class Grid, class Selection>
status count_samples(const Executor& executor, const ray_batch& rays, const Grid& grid,
                     const march_options& options, const Selection& selection, const march_notes& notes) {
  MARCHKIT_TRY(with_marching_task(rays, grid, options, [&](const auto& task) {
    return executor.for_each_group(notes.packer.tasks,
                                   march_counter<decltype(task.grid), Selection>{task, selection, notes});
  }));
  return notes.packer.sums.scan(executor);
}

/// `slots` is the number of rays in the output. Without `Count`, the scratch already holds the counts.
template <bool Count, class Executor, class Grid, class Selection, class Index, class Writer>
status march_selected(const Executor& executor, const ray_batch& rays, const Grid& grid,
                      const march_options& options, const Selection& selection, int64_t slots,
                      const basic_packed_samples<Index>& output, const Writer& writer,
                      const scratch_view& scratch) {
  using sink = sample_sink<Index, Writer>;
  sink::template require_writer<Executor>();
  arguments check(executor);
  scratch_arena arena;
  check_marching(check, rays, grid, options);
  writer_checker<Writer>::run(check.output(output, slots), writer, output.capacity());
  MARCHKIT_TRY(check.result());
  MARCHKIT_TRY(check.scratch(scratch, march_scratch_bytes(slots), arena).result());

  const march_notes notes(slots, Executor::group_size, output.offsets, output.report, output.capacity(),
                          arena);
  if constexpr (Count) MARCHKIT_TRY(count_samples(executor, rays, grid, options, selection, notes));
  // Placing the extra groups takes time, so tasks are shared only if they can have many rows.
  const int share_bits = notes.packer.rays_per_task == 32 && output.capacity() >= 8 * slots ? 2 : 0;
  const march_writer<Grid, Selection, sink> write{
      {rays, grid, options}, selection, notes, sink(output, writer), share_bits};
  return executor.for_each_group(write.groups(), write);
}

}  // namespace marchkit::detail
