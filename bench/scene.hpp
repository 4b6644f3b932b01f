#pragma once

// Benchmark inputs in an executor's memory.

#include <marchkit/batch/convert.hpp>
#include <marchkit/host/occupancy_grid.hpp>
#include <marchkit/host/ray_buffer.hpp>
#include <marchkit/host/sample_buffer.hpp>
#include <marchkit/host/workspace.hpp>

#include "bench/timing.hpp"
#include "bench/workload.hpp"

namespace bench {

template <class T>
struct random_fill {
  T* values;
  uint64_t seed;
  float scale;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    values[i] = mk::from_float<T>(scale * mk::random_uniform(seed, 0, i));
  }
};

template <class T, class Executor>
mk::buffer<T, Executor> random_buffer(const Executor& executor, int64_t size, uint64_t seed,
                                      float scale = 1.0f) {
  mk::buffer<T, Executor> values(executor, size);
  mk::check(executor.for_each(size, random_fill<T>{values.data(), seed, scale}));
  return values;
}

/// Some elements of a buffer, on the host.
template <class T, class Executor>
std::vector<T> fetch(const mk::buffer<T, Executor>& array, int64_t first, int64_t count) {
  std::vector<T> host(static_cast<size_t>(count));
  mk::check(array.executor().copy(host.data(), array.data() + first, host.size() * sizeof(T)));
  return host;
}

template <class Executor>
double dot(const mk::buffer<float, Executor>& a, const mk::buffer<float, Executor>& b) {
  const std::vector<float> x = a.to_host(), y = b.to_host();
  double sum = 0;
  for (size_t i = 0; i < x.size(); ++i) sum += double{x[i]} * y[i];
  return sum;
}

template <class T>
struct zero_fill {
  T* values;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const { values[i] = T{}; }
};

/// What the baselines scatter with. Its sums depend on the order of arrival.
MARCHKIT_INLINE void add_float(float* sum, float term) {
#if defined(__CUDA_ARCH__)
  atomicAdd(sum, term);
#else
#if defined(_OPENMP)
#pragma omp atomic
#endif
  *sum += term;
#endif
}

/// The workload's rays and grid.
template <class Executor>
struct scene {
  mk::ray_buffer<Executor> ray_arrays;
  mk::ray_batch rays;
  mk::buffer<uint8_t, Executor> cells;
  mk::occupancy_grid<Executor> grid;
  mk::buffer<float, Executor> density;

  scene(const Executor& executor, const workload& load)
      : ray_arrays(executor, load.origins, load.directions),
        rays(ray_arrays),
        cells(executor, load.occupancy),
        grid(executor, load.shape, mk::occupancy::empty),
        density(executor, load.density) {
    rays.t_min = load.t_min;
    rays.t_max = load.t_max;
    mk::check(mk::build_grid(executor, cells, grid));
  }
};

struct nearest_density {
  mk::grid_geometry geometry;
  const float* cells;  ///< Null for a density of 1.
  float* density;

  MARCHKIT_HOST_DEVICE void operator()(int index, int /*ray*/, const mk::sample& s) const {
    const mk::grid_cell cell = geometry.locate(s.position);
    density[index] = cells == nullptr || cell.level > 0 ? 1.0f : cells[geometry.linear_index(cell)];
  }
};

struct even_intervals {
  mk::packed_samples samples;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const auto k = static_cast<float>(i - samples.offsets[samples.ray_indices[i]]);
    samples.t_starts[i] = 2.0f + k / 256.0f;
    samples.t_ends[i] = 2.0f + (k + 1.0f) / 256.0f;
  }
};

/// Samples with a density each.
template <class Executor>
struct sample_set {
  mk::sample_buffer<Executor> samples;
  mk::buffer<float, Executor> density;

  /// Marched, with the density of the nearest cell.
  sample_set(const Executor& executor, const workload& load) : samples(executor), density(executor) {
    const scene<Executor> in(executor, load);
    mk::workspace scratch(executor);
    mk::march_to_fit(executor, in.rays, in.grid, load.options, samples, scratch);
    density.resize(size());
    const nearest_density lookup{load.shape, in.density.data(), density.data()};
    mk::check(mk::march(executor, in.rays, in.grid, load.options, samples, lookup, scratch));
    mk::check(executor.synchronize());
  }

  /// Rays of given lengths, with a density that leaves the longest half transparent.
  sample_set(const Executor& executor, const std::vector<int32_t>& counts)
      : samples(executor), density(executor) {
    int64_t total = 0;
    for (const int32_t count : counts) total += count;
    samples.resize(static_cast<int64_t>(counts.size()), total);
    const mk::buffer lengths(executor, counts);
    mk::workspace scratch(executor);
    mk::check(mk::offsets_from_counts(executor, lengths, total, samples.view().offsets, nullptr, scratch));
    mk::check(mk::ray_indices_from_offsets(executor, samples, samples.view().ray_indices));
    mk::check(executor.for_each(total, even_intervals{samples.view()}));
    density = random_buffer<float>(
        executor, total, 7, 350.0f / static_cast<float>(*std::max_element(counts.begin(), counts.end())));
    mk::check(executor.synchronize());
  }

  /// Of marched samples: with the longest ray that the march reported.
  mk::intervals bounded() const {
    mk::intervals result = samples;
    result.layout = result.layout.with_longest_ray(samples.report().longest_ray);
    return result;
  }

  int64_t size() const { return samples.capacity(); }
  int64_t rays() const { return samples.rays(); }
};

}  // namespace bench
