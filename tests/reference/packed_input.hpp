#pragma once

#include <marchkit/batch/convert.hpp>

#include "tests/reference/operations.hpp"

namespace reference {

/// A case's ray_indices and n_rays as offsets, with the scratch for calls along them.
template <class Executor>
struct packed_input {
  int64_t rays, samples;
  mk::buffer<int32_t, Executor> offsets;
  mk::buffer<uint8_t, Executor> scratch;

  explicit packed_input(const case_run<Executor>& run)
      : rays(run.files.template scalar<int32_t>("n_rays")),
        samples(run.files.extent("ray_indices", 0)),
        offsets(run.template output<int32_t>(rays + 1)),
        scratch(run.template output<uint8_t>(mk::segment_scratch_bytes(layout()))) {
    const auto indices = run.template input<int32_t>("ray_indices");
    auto report = run.template output<mk::conversion_report>(1);
    run.on.run(
        [&] { return mk::offsets_from_ray_indices(run.on.executor, indices, offsets, report.data()); });
    if (!report.read(0).ok()) case_folder::fail("ray_indices", "is not sorted, or not below n_rays");
  }

  mk::segments layout() const { return mk::segments::packed(offsets, samples); }
};

/// Compares a layout with out_packed_info.
template <class Executor>
void expect_packed_info(const case_run<Executor>& run, const mk::segments& layout) {
  auto info = run.template output<int32_t>(2 * layout.rays());
  run.on.run([&] { return mk::packed_info_from_offsets(run.on.executor, layout, mk::interleaved<2>(info)); });
  run.expect("packed_info", info);
}

}  // namespace reference
