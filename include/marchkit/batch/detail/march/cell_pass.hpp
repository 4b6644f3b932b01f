#pragma once

// Cell mode, by count, scan and write.

#include "../../scratch_sizes.hpp"
#include "cell_write.hpp"

namespace marchkit::detail {

template <bool Runs, class Executor, class Grid, class Index, class Writer>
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

  return with_simplest_grid(grid, true, [&](const auto& scene) {
    using walked = plain<decltype(scene)>;
    // A cascade's walks are longer. march_scratch_bytes() has room for the notes of this many lanes.
    const lane_teams<> teams{
        lanes_per_ray(rays.size(), Executor::group_size, is_same<walked, plain_grid> ? 1 << 17 : 1 << 18)};
    const ray_packer packer(rays.size(), teams.count(Executor::group_size), output.offsets, output.report,
                            output.capacity(), arena);
    auto* const notes = arena.take<stretch_note>(rays.size() * teams.size());
    const shared_rays<walked> batch{rays, scene, teams};
    MARCHKIT_TRY(executor.for_each_group(packer.tasks,
                                         cell_counter<walked, Runs>{{}, batch, sample_cap, packer, notes}));
    MARCHKIT_TRY(packer.sums.scan(executor));
    if constexpr (!Runs && Executor::group_size == 32) {
      using together = cell_lister<walked, cell_listing::cells_together, sink>;
      if (teams.size() <= 2)
        return executor.for_each_group(packer.tasks + 1,
                                       together{batch, packer, notes, sink(output, writer)});
    }
    using alone = cell_lister<walked, Runs ? cell_listing::runs : cell_listing::cells, sink>;
    return executor.for_each_group(packer.tasks + 1, alone{batch, packer, notes, sink(output, writer)});
  });
}

}  // namespace marchkit::detail
