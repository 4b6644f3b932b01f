#include <marchkit/batch/carve.hpp>
#include <marchkit/batch/first_hit.hpp>
#include <marchkit/batch/march_cells.hpp>
#include <marchkit/ray/foreign_grids.hpp>

#include "bench/rows.hpp"
#include "bench/textbook_walk.hpp"

namespace bench {
namespace {

/// Calls check(index, ray, grid) for some rays, with a grid over the workload's bools that skips nothing.
template <class Check>
void for_some_rays(const workload& load, const Check& check) {
  const mk::bool_grid_view grid(load.shape, load.occupancy);
  for (uint64_t n = 0; n < 200; ++n) {
    const auto index = static_cast<int>(mk::random_bits(3, 0, n) % load.origins.size());
    mk::ray ray;
    ray.origin = load.origins[index];
    ray.direction = load.directions[index];
    ray.t_min = load.t_min;
    ray.t_max = load.t_max;
    check(index, ray, grid);
  }
}

template <bool Runs, class Executor>
void walk_cells(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::sample_buffer samples(r.executor, in.rays.size(), 0);
  const auto work = [&] {
    return Runs ? mk::march_runs(r.executor, in.rays, in.grid, {}, samples, r.scratch)
                : mk::march_cells(r.executor, in.rays, in.grid, {}, samples, r.scratch);
  };
  mk::check(work());
  samples.resize(samples.rays(), samples.report().samples_needed);
  r.measure(28 * samples.rays() + 12 * samples.capacity(), work, [&] {
    for_some_rays(load, [&](int index, const mk::ray& ray, const mk::bool_grid_view& grid) {
      std::vector<float> starts, ends;
      for (const mk::sample& s : mk::march_ray_cells(ray, grid)) {
        if (!Runs || ends.empty() || ends.back() != s.t_start) {
          starts.push_back(s.t_start);
          ends.emplace_back();
        }
        ends.back() = s.t_end;
      }
      const auto range = fetch(samples.offsets(), index, 2);
      const int count = range[1] - range[0];
      expect(fetch(samples.t_starts(), range[0], count) == starts &&
                 fetch(samples.t_ends(), range[0], count) == ends &&
                 fetch(samples.ray_indices(), range[0], count) == std::vector<int32_t>(count, index),
             "the intervals of ray " + std::to_string(index));
    });
  });
  r.state.counters["samples"] = static_cast<double>(samples.capacity());
}

template <class Executor>
void walk_by_textbook(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::sample_buffer samples(r.executor, in.rays.size(), 0);
  mk::check(mk::march_cells(r.executor, in.rays, in.grid, {}, samples, r.scratch));
  const auto ours = static_cast<double>(samples.report().samples_needed);
  const auto work = [&] {
    return baseline_march(
        r.executor, textbook_walk{in.rays, load.shape, in.cells.data(), samples.view(), false}, r.scratch);
  };
  mk::check(work());
  const int found = samples.offsets().read(samples.rays());
  samples.resize(samples.rays(), found);
  // It rounds differently, which adds or drops a few slivers at the cells' edges.
  r.measure(28 * samples.rays() + 12 * int64_t{found}, work,
            [&] { expect_close(found, ours, "the interval count", 5000.0, 1e-3); });
}

template <class Executor>
void first_hit(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  auto t = mk::make_buffer<float>(r.executor, in.rays.size());
  auto cells = mk::make_buffer<int32_t>(r.executor, in.rays.size());
  mk::first_hit_outputs output;
  output.t = t;
  output.cells = cells;
  r.measure(
      32 * in.rays.size(), [&] { return mk::first_hit(r.executor, in.rays, in.grid, output); },
      [&] {
        for_some_rays(load, [&](int index, const mk::ray& ray, const mk::bool_grid_view& grid) {
          const mk::cell_hit expected = mk::first_hit(ray, grid);
          expect(t.read(index) == expected.t && cells.read(index) == expected.cell, "the first hit");
        });
      });
}

template <class Executor>
void any_hit(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  auto is_hit = mk::make_buffer<uint8_t>(r.executor, in.rays.size());
  r.measure(
      25 * in.rays.size(), [&] { return mk::any_hit(r.executor, in.rays, in.grid, is_hit); },
      [&] {
        for_some_rays(load, [&](int index, const mk::ray& ray, const mk::bool_grid_view& grid) {
          expect((is_hit.read(index) != 0) == mk::any_hit(ray, grid), "whether there is a hit");
        });
      });
}

/// A lidar scan of the workload into a full grid: each ray clears its way to its first hit, which is marked.
template <class Executor>
void map_scan(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  auto t = mk::make_buffer<float>(r.executor, in.rays.size());
  mk::first_hit_outputs hits;
  hits.t = t;
  mk::check(mk::first_hit(r.executor, in.rays, in.grid, hits));
  mk::ray_batch scan = in.rays;
  scan.t_max = t;
  // Just past the face, inside the cell that was hit. A miss gives a point in no cell.
  std::vector<mk::vec3> ends(load.origins.size());
  const std::vector<float> distances = t.to_host();
  for (size_t i = 0; i < ends.size(); ++i)
    ends[i] = load.origins[i] + load.directions[i] * (distances[i] * 1.00001f);
  const mk::buffer points(r.executor, ends);
  mk::occupancy_grid map(r.executor, load.shape, mk::occupancy::full);
  const auto work = [&] {
    MARCHKIT_TRY(mk::carve_grid(r.executor, scan, mk::occupancy::empty, map));
    return mk::mark_grid(r.executor, points, mk::occupancy::full, map);
  };
  const auto verify = [&] {
    auto cells = mk::make_buffer<uint8_t>(r.executor, load.shape.cells());
    mk::check(mk::export_grid(r.executor, map, cells));
    const std::vector<uint8_t> mapped = cells.to_host();
    expect(std::equal(mapped.begin(), mapped.end(), load.occupancy.begin(), std::greater_equal<>()),
           "the occupied cells");
    expect(std::count(mapped.begin(), mapped.end(), 0) > 0, "the cells that were cleared");
  };
  r.measure(40 * in.rays.size(), work, verify,
            [&] { return mk::fill_grid(r.executor, mk::occupancy::full, map); });
}

}  // namespace

template <class Executor>
void add_cell_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    const mk::grid_geometry geometry(load.shape);
    if (geometry.contracted()) continue;
    const auto add = [&](const std::string& name, void (*body)(row<Executor>&, const workload&)) {
      add_row(shared, name + "/" + load.name, [&load, body](row<Executor>& r) { body(r, load); });
    };
    add("march_cells", walk_cells<false, Executor>);
    add("march_runs", walk_cells<true, Executor>);
    add("first_hit", first_hit<Executor>);
    add("any_hit", any_hit<Executor>);
    add("map_scan", map_scan<Executor>);
    if (geometry.is_plain()) add("baseline/march_cells", walk_by_textbook<Executor>);
  }
}

BENCH_INSTANTIATE(add_cell_rows);

}  // namespace bench
