#include "bench/baseline_marcher.hpp"
#include "bench/rows.hpp"

namespace bench {
namespace {

int64_t march_bytes(int64_t rays, int64_t samples) { return 28 * rays + 12 * samples; }

/// The workload's bools behind the plainest grid there is, so that march_ray() tests every step.
struct plain_grid {
  mk::grid_geometry geometry;
  const uint8_t* cells;

  MARCHKIT_HOST_DEVICE mk::box bounds() const { return geometry.bounds(); }
  MARCHKIT_HOST_DEVICE bool occupied(mk::vec3 p) const {
    return geometry.covers(p) && cells[geometry.linear_index(geometry.locate(p))] != 0;
  }
};

template <class Executor>
void verify_samples(const workload& load, const mk::sample_buffer<Executor>& samples) {
  const plain_grid grid{load.shape, load.occupancy.data()};
  for (uint64_t n = 0; n < 200; ++n) {
    const auto ray = static_cast<int>(mk::random_bits(3, 0, n) % load.origins.size());
    const auto range = fetch(samples.offsets(), ray, 2);
    const int count = range[1] - range[0];
    std::vector<float> starts, ends;
    for (const mk::sample& s : mk::march_ray(
             {load.origins[ray], load.directions[ray], load.t_min, load.t_max}, grid, load.options)) {
      starts.push_back(s.t_start);
      ends.push_back(s.t_end);
    }
    expect(fetch(samples.t_starts(), range[0], count) == starts &&
               fetch(samples.t_ends(), range[0], count) == ends &&
               fetch(samples.ray_indices(), range[0], count) == std::vector<int32_t>(count, ray),
           "the samples of ray " + std::to_string(ray));
  }
}

template <class Executor>
void march(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::sample_buffer samples(r.executor);
  mk::march_to_fit(r.executor, in.rays, in.grid, load.options, samples, r.scratch);
  r.measure(
      march_bytes(samples.rays(), samples.capacity()),
      [&] { return mk::march(r.executor, in.rays, in.grid, load.options, samples, r.scratch); },
      [&] { verify_samples(load, samples); });
  r.state.counters["samples"] = static_cast<double>(samples.capacity());
}

template <class Executor>
void march_baseline(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::sample_buffer samples(r.executor, in.rays.size(), 0);
  mk::workspace other_scratch(r.executor);
  mk::check(mk::march_count(r.executor, in.rays, in.grid, load.options, samples.view().offsets,
                            samples.view().report, other_scratch));
  const auto ours = static_cast<double>(samples.report().samples_needed);
  const auto work = [&] {
    const baseline_marcher marcher{
        in.rays,        load.shape, in.cells.data(), load.options.step, load.options.cone_angle,
        samples.view(), false};
    return baseline_march(r.executor, marcher, r.scratch);
  };
  mk::check(work());
  const int found = samples.offsets().read(samples.rays());
  samples.resize(samples.rays(), found);
  // It rounds differently, which moves a few midpoints across faces.
  r.measure(march_bytes(samples.rays(), found), work,
            [&] { expect_close(found, ours, "the sample count", 5000.0, 1e-3); });
}

workload with_random_grid(workload load, int resolution, float occupied_share) {
  load.shape.resolution = {resolution, resolution, resolution};
  load.density.clear();
  load.occupancy.assign(load.shape.cells(), occupied_share >= 1.0f ? 1 : 0);
  const auto draws = occupied_share < 1.0f
                         ? static_cast<uint64_t>(occupied_share * static_cast<float>(load.shape.cells()))
                         : 0;
  for (uint64_t i = 0; i < draws; ++i) load.occupancy[mk::random_bits(9, 0, i) % load.occupancy.size()] = 1;
  return load;
}

template <class Executor>
void add_grid_rows(context<Executor>& shared, const workload& load) {
  const std::pair<const char*, float> fillings[] = {{"empty", 0.0f}, {"full", 1.0f}, {"random", 0.01f}};
  for (const int resolution : {32, 128, 512}) {
    for (const auto& filling : fillings) {
      const std::string name = load.name + "/" + std::to_string(resolution) + "-" + filling.first;
      const auto make = [&load, resolution, share = filling.second] {
        return with_random_grid(load, resolution, share);
      };
      add_row(shared, "grids/march/" + name, [make](row<Executor>& r) { march(r, make()); });
      add_row(shared, "grids/baseline/" + name, [make](row<Executor>& r) { march_baseline(r, make()); });
    }
  }
}

}  // namespace

template <class Executor>
void add_march_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    add_row(shared, "march/" + load.name, [&load](row<Executor>& r) { march(r, load); });
    add_row(shared, "baseline/march/" + load.name, [&load](row<Executor>& r) { march_baseline(r, load); });
  }
  for (const workload& load : shared.workloads) {
    if (mk::grid_geometry(load.shape).is_plain()) add_grid_rows(shared, load);
  }
  add_scaling_rows(shared, "march", march<Executor>);
}

BENCH_INSTANTIATE(add_march_rows);

}  // namespace bench
