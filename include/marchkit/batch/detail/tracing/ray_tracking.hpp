#pragma once

// Tracking and its candidates, with a thread for each ray. A ray's draws follow from each other, so lanes
// cannot share it.

#include "../../../core/atomic.hpp"
#include "../../../ray/tracking.hpp"
#include "../live_rows.hpp"
#include "../march/sample_sink.hpp"
#include "../packing/ray_packer.hpp"
#include "field_arguments.hpp"

namespace marchkit::detail {

struct tracked_rays {
  ray_batch rays;
  majorant_grid majorants;
  tracking_options options;

  template <class Executor>
  void check_arguments(arguments<Executor>& check) const {
    const grid_shape& shape = majorants.geometry.shape();
    if (!check.rays(rays).also(validate(shape)).result().ok()) return;
    check
        .require(majorants.geometry.is_plain(), "majorants.geometry",
                 "must have one level and no contraction")
        .each_ray("majorants.entries", majorants.entries, shape.cells())
        .require(
            majorants.entries.is_array() || (is_finite(majorants.entries[0]) && majorants.entries[0] >= 0.0f),
            "majorants.entries", "must be finite and not negative")
        .require(is_finite(majorants.scale) && majorants.scale >= 0.0f, "majorants.scale",
                 "must be finite and not negative");
    check.also(validate(options)).random(options.random);
  }

  MARCHKIT_INLINE candidate_marcher candidates(int index) const {
    return {rays[index], majorants, options, index};
  }
};

/// Adds to a report's counts. These events are rare, and integers add alike in any order.
template <class Report>
MARCHKIT_INLINE void note_tracking(Report* report, int above_majorant, ray_end ending) {
  if (report == nullptr) return;
  if (above_majorant > 0) atomic_add(&report->above_majorant, static_cast<uint64_t>(above_majorant));
  if (ending == ray_end::complete) return;
  atomic_add(ending == ray_end::sample_cap
                 ? &report->rays_at_sample_cap
                 : (ending == ray_end::invalid ? &report->invalid_rays : &report->rays_at_precision_limit),
             1);
}

template <class Executor, class Outputs>
void check_tracking_outputs(arguments<Executor>& check, const Outputs& out, int64_t rays) {
  check.absent_or_exactly("output.transmittance", out.transmittance, rays)
      .absent_or_exactly("output.t", out.t, rays)
      .absent_or_exactly("output.candidates", out.candidates, rays)
      .pointer("output.report", out.report);
}

template <class Executor, class Report>
status clear_report(const Executor& executor, Report* report) {
  return executor.for_each(report != nullptr ? 1 : 0, filling<Report>{report, {}});
}

template <class Outputs>
MARCHKIT_INLINE void store_tracking(const Outputs& out, int64_t ray, const tracking_result& found) {
  if (out.transmittance.present()) out.transmittance(ray) = found.transmittance;
  if (out.t.present()) out.t(ray) = found.t;
  if (out.candidates.present()) out.candidates(ray) = found.candidates;
  note_tracking(out.report, found.above_majorant, found.ending);
}

template <bool Delta, class Field, class Outputs>
struct ray_tracker {
  tracked_rays in;
  Field field;
  Outputs out;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    store_tracking(out, i,
                   in.rays.enabled(i) ? track_ray<Delta>(in.rays[i], in.majorants, field, in.options, i)
                                      : tracking_result{});
  }
};

template <bool Delta, class Executor, class Field, class Outputs>
status track_rays(const Executor& executor, const tracked_rays& in, const Field& field,
                  const Outputs& output) {
  require_point_field<Executor, Field>();
  arguments check(executor);
  in.check_arguments(check);
  check_tracking_outputs(check, output, in.rays.size());
  MARCHKIT_TRY(check.result());
  MARCHKIT_TRY(clear_report(executor, output.report));
  return executor.for_each(in.rays.size(), ray_tracker<Delta, Field, Outputs>{in, field, output});
}

struct candidate_counter : without_shared_memory {
  tracked_rays in;
  ray_packer packer;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const int ray = packer.ray_of(static_cast<int>(task), group.rank());
    int count = 0;
    ray_end ending = ray_end::complete;
    if (ray >= 0 && in.rays.enabled(ray)) {
      candidate_marcher candidates = in.candidates(ray);
      for (candidate_sample unused; candidates.next(unused);) ++count;
      ending = candidates.ending();
    }
    packer.record(group, static_cast<int>(task), count, ending);
  }
};

template <class Sink>
struct candidate_lister : without_shared_memory {
  static constexpr int resident_warps = 20;

  tracked_rays in;
  ray_packer packer;
  Sink sink;

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t task) const {
    const placement rows = packer.place(group, static_cast<int>(task));
    if (rows.stored == 0) return;
    const int ray = packer.ray_of(static_cast<int>(task), group.rank());
    candidate_marcher candidates = in.candidates(ray);
    candidate_sample found;
    for (int k = 0; k < rows.stored && candidates.next(found); ++k) sink(rows.start + k, ray, found);
  }
};

template <class Executor, class Index, class Writer>
status list_candidates(const Executor& executor, const tracked_rays& in,
                       const basic_packed_samples<Index>& output, const Writer& writer,
                       const scratch_view& scratch) {
  using sink = sample_sink<Index, Writer>;
  sink::template require_writer<Executor, candidate_sample>();
  const int64_t n = in.rays.size();
  arguments check(executor);
  scratch_arena arena;
  in.check_arguments(check);
  MARCHKIT_TRY(check.result());
  writer_checker<Writer>::run(check.output(output, n), writer, output.capacity());
  MARCHKIT_TRY(check.scratch(scratch, ray_packer::scratch_bytes(n), arena).result());
  const ray_packer packer(n, Executor::group_size, output.offsets, output.report, output.capacity(), arena);
  MARCHKIT_TRY(executor.for_each_group(packer.tasks, candidate_counter{{}, in, packer}));
  MARCHKIT_TRY(packer.sums.scan(executor));
  return executor.for_each_group(packer.tasks + 1,
                                 candidate_lister<sink>{{}, in, packer, sink(output, writer)});
}

}  // namespace marchkit::detail
