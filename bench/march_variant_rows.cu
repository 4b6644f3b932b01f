// Marching as a trainer does it: with jitter and positions, and with rays that are not neighbours.

#include <marchkit/ray/foreign_grids.hpp>

#include "bench/rows.hpp"

namespace bench {
namespace {

/// Against the workload's bools, in which march_ray() tests every step. `positions` may be null.
template <class Executor>
void verify_samples(const workload& load, const mk::march_options& options,
                    const mk::sample_buffer<Executor>& samples,
                    const mk::buffer<mk::vec3, Executor>* positions = nullptr) {
  const mk::bool_grid_view grid(load.shape, load.occupancy);
  for (uint64_t n = 0; n < 200; ++n) {
    const auto ray = static_cast<int>(mk::random_bits(3, 0, n) % load.origins.size());
    const auto range = fetch(samples.offsets(), ray, 2);
    const int count = range[1] - range[0];
    std::vector<float> starts, ends;
    std::vector<mk::vec3> points;
    for (const mk::sample& s : mk::march_ray(
             {load.origins[ray], load.directions[ray], load.t_min, load.t_max}, grid, options, ray)) {
      starts.push_back(s.t_start);
      ends.push_back(s.t_end);
      points.push_back(s.position);
    }
    expect(fetch(samples.t_starts(), range[0], count) == starts &&
               fetch(samples.t_ends(), range[0], count) == ends &&
               fetch(samples.ray_indices(), range[0], count) == std::vector<int32_t>(count, ray),
           "the samples of ray " + std::to_string(ray));
    expect(positions == nullptr || fetch(*positions, range[0], count) == points,
           "the positions of ray " + std::to_string(ray));
  }
}

template <class Executor>
void march_positions(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::march_options options = load.options;
  options.jitter = true;
  mk::sample_buffer samples(r.executor);
  mk::march_to_fit(r.executor, in.rays, in.grid, options, samples, r.scratch);
  auto positions = mk::make_buffer<mk::vec3>(r.executor, samples.capacity());
  r.measure(
      28 * samples.rays() + 24 * samples.capacity(),
      [&] {
        return mk::march(r.executor, in.rays, in.grid, options, samples, mk::write_positions(positions),
                         r.scratch);
      },
      [&] { verify_samples(load, options, samples, &positions); });
  r.state.counters["samples"] = static_cast<double>(samples.capacity());
}

template <class Executor>
void march_shuffled(row<Executor>& r, const workload& frame) {
  const workload load = shuffled(frame);
  const scene<Executor> in(r.executor, load);
  mk::sample_buffer samples(r.executor);
  mk::march_to_fit(r.executor, in.rays, in.grid, load.options, samples, r.scratch);
  r.measure(
      28 * samples.rays() + 12 * samples.capacity(),
      [&] { return mk::march(r.executor, in.rays, in.grid, load.options, samples, r.scratch); },
      [&] { verify_samples(load, load.options, samples); });
  r.state.counters["samples"] = static_cast<double>(samples.capacity());
}

}  // namespace

template <class Executor>
void add_march_variant_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    add_row(shared, "march_positions/" + load.name, [&load](row<Executor>& r) { march_positions(r, load); });
    if (load.is_frame)
      add_row(shared, "shuffled/march/" + load.name, [&load](row<Executor>& r) { march_shuffled(r, load); });
  }
}

BENCH_INSTANTIATE(add_march_variant_rows);

}  // namespace bench
