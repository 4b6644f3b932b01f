#include <marchkit/batch/contract.hpp>
#include <marchkit/batch/first_hit.hpp>
#include <marchkit/batch/march_cells.hpp>
#include <marchkit/batch/rays.hpp>
#include <marchkit/host/occupancy_grid.hpp>
#include <marchkit/host/sample_buffer.hpp>

#include "tests/reference/operations.hpp"

namespace reference {
namespace {

mk::box box_at(const float* corners) {
  return {{corners[0], corners[1], corners[2]}, {corners[3], corners[4], corners[5]}};
}

mk::contraction_kind contraction_of(const case_folder& files) {
  return static_cast<mk::contraction_kind>(files.scalar<uint8_t>("contraction"));
}

template <class Executor>
mk::occupancy_grid<Executor> grid_of(const case_run<Executor>& run, mk::contraction_kind kind) {
  const auto extent = [&](size_t axis) { return static_cast<int>(run.files.extent("occupancy", axis)); };
  const mk::grid_shape shape{
      box_at(run.files.values("box", 6).data()), {extent(1), extent(2), extent(3)}, extent(0), kind};
  mk::occupancy_grid<Executor> grid(run.on.executor, shape, mk::occupancy::empty);
  const auto cells = run.template input<uint8_t>("occupancy");
  run.on.run([&] { return mk::build_grid(run.on.executor, cells, grid); });
  return grid;
}

template <class Executor>
void ray_box(const case_run<Executor>& run) {
  const auto origins = run.input("origins"), directions = run.input("directions");
  const std::vector<float> corners = run.files.values("boxes");
  std::vector<mk::box> host_boxes;
  for (size_t i = 0; i + 6 <= corners.size(); i += 6) host_boxes.push_back(box_at(&corners[i]));
  const auto boxes = run.on.upload(host_boxes);
  const int64_t pairs = origins.size() / 3 * boxes.size();
  auto t_enter = run.output(pairs), t_exit = run.output(pairs);
  auto hit = run.template output<uint8_t>(pairs);
  run.on.run([&] {
    return mk::intersect_boxes(run.on.executor, {mk::interleaved<3>(origins), mk::interleaved<3>(directions)},
                               boxes, {t_enter, t_exit, hit});
  });
  run.expect("t_min", t_enter);
  run.expect("t_max", t_exit);
  run.expect("hit", hit);
}

template <class Executor>
void contract(const case_run<Executor>& run) {
  const auto grid = grid_of(run, contraction_of(run.files));
  const mk::contraction map(grid.shape().bounds, grid.shape().contraction);
  const auto points = run.input("points");
  auto unit = run.output(points.size()), inverse = run.output(points.size());
  auto occupied = run.template output<uint8_t>(points.size() / 3);
  run.on.run([&] {
    const Executor& executor = run.on.executor;
    MARCHKIT_TRY(mk::contract(executor, map, mk::interleaved<3>(points), mk::interleaved<3>(unit)));
    MARCHKIT_TRY(mk::contract_inverse(executor, map, mk::interleaved<3>(unit), mk::interleaved<3>(inverse)));
    return mk::query_grid(executor, grid, mk::interleaved<3>(points), occupied);
  });
  run.expect("unit", unit);
  run.expect("inverse_of_unit", inverse);
  run.expect("occupied", occupied);
}

/// Calls `status march(rays, samples, scratch)` once to learn the size and once to fill it.
template <class Executor, class March>
void expect_samples(const case_run<Executor>& run, const March& march, const std::string& prefix = "") {
  const auto origins = run.input("origins"), directions = run.input("directions");
  const auto t_min = run.input("t_min"), t_max = run.input("t_max");
  const mk::ray_batch rays{mk::interleaved<3>(origins), mk::interleaved<3>(directions), t_min, t_max};
  mk::sample_buffer<Executor> samples(run.on.executor, rays.size(), 0);
  auto scratch = run.template output<uint8_t>(mk::march_scratch_bytes(rays.size()));
  run.on.run([&] { return march(rays, samples, scratch); });
  samples.resize(rays.size(), samples.report().samples_needed);
  run.on.run([&] { return march(rays, samples, scratch); });
  run.expect(prefix + "ray_indices", samples.ray_indices());
  run.expect(prefix + "t_starts", samples.t_starts());
  run.expect(prefix + "t_ends", samples.t_ends());
}

template <class Executor>
void march(const case_run<Executor>& run) {
  const case_folder& files = run.files;
  const auto grid = grid_of(run, contraction_of(files));
  mk::march_options options{files.scalar("step"), files.scalar("cone_angle")};
  options.start_at_box = files.scalar<uint8_t>("start_at_box") != 0;
  expect_samples(run, [&](const mk::ray_batch& rays, auto& samples, const mk::scratch_view& scratch) {
    return mk::march(run.on.executor, rays, grid, options, samples, scratch);
  });
}

template <class Executor>
void march_cells(const case_run<Executor>& run) {
  const auto grid = grid_of(run, mk::contraction_kind::box);
  expect_samples(run, [&](const mk::ray_batch& rays, auto& samples, const mk::scratch_view& scratch) {
    return mk::march_cells(run.on.executor, rays, grid, {}, samples, scratch);
  });
}

template <class Executor>
void cell_walk(const case_run<Executor>& run) {
  const Executor& executor = run.on.executor;
  const auto grid = grid_of(run, mk::contraction_kind::box);
  expect_samples(
      run,
      [&](const mk::ray_batch& rays, auto& samples, const mk::scratch_view& scratch) {
        return mk::march_runs(executor, rays, grid, {}, samples, scratch);
      },
      "run_");
  auto cells = run.template output<int32_t>(run.files.extent("out_cells", 0));
  const int64_t n = run.files.extent("origins", 0);
  auto t = run.output(n);
  auto first_cells = run.template output<int32_t>(n), faces = run.template output<int32_t>(n);
  expect_samples(run, [&](const mk::ray_batch& rays, auto& samples, const mk::scratch_view& scratch) {
    MARCHKIT_TRY(mk::first_hit(executor, rays, grid, {t, first_cells, faces}));
    return mk::march_cells(executor, rays, grid, {}, samples, mk::cell_writer{cells}, scratch);
  });
  run.expect("cells", cells);
  run.expect("first_t", t);
  run.expect("first_cell", first_cells);
  run.expect("first_face", faces);
}

}  // namespace

operation_table marching_operations() {
  return {{"ray_box", [](const auto& run) { ray_box(run); }},
          {"contract", [](const auto& run) { contract(run); }},
          {"march", [](const auto& run) { march(run); }},
          {"march_cells", [](const auto& run) { march_cells(run); }},
          {"cell_walk", [](const auto& run) { cell_walk(run); }}};
}

}  // namespace reference
