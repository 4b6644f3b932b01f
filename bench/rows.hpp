#pragma once

// How rows are declared. A row sets its inputs up only when it runs, checks its output once, and is then
// timed.

#include <cmath>
#include <memory>
#include <stdexcept>
#include <string>

#include "bench/scene.hpp"

namespace bench {

template <class Executor>
struct context {
  Executor executor;
  std::string prefix;  ///< Of each row's name.
  double scale = 1.0;  ///< Shrinks the inputs that the benchmark makes itself.
  std::vector<workload> workloads = {};
  scan volume = {};
  double copy_rate = 0.0;  ///< Bytes read plus written per second by a large copy.
  int failures = 0;

  int64_t scaled(int64_t size) const {
    return std::max<int64_t>(std::llround(static_cast<double>(size) * scale), 1);
  }

  /// The workload with the most rays.
  const workload& frame() const {
    return *std::max_element(workloads.begin(), workloads.end(), [](const workload& a, const workload& b) {
      return a.origins.size() < b.origins.size();
    });
  }
};

template <class Executor>
struct row {
  using body = std::function<void(row&)>;

  context<Executor>& shared;
  benchmark::State& state;
  const Executor& executor = shared.executor;
  mk::workspace<Executor> scratch{shared.executor};

  /// Runs `work`, then `verify`, then times `work`. `bytes` is the least that it must read and write.
  void measure(int64_t bytes, const call& work, const std::function<void()>& verify,
               const call& prepare = {}) {
    if (prepare) mk::check(prepare());
    mk::check(work());
    verify();
    double seconds = 0.0;
    for ([[maybe_unused]] auto iteration : state)
      state.SetIterationTime(seconds = median_seconds(executor, work, prepare));
    state.SetBytesProcessed(bytes);
    state.counters["floor_us"] = 1e6 * static_cast<double>(bytes) / shared.copy_rate;
    state.counters["of_copy"] = static_cast<double>(bytes) / seconds / shared.copy_rate;
    state.counters["scratch_bytes"] = static_cast<double>(scratch.bytes());
  }
};

template <class Executor>
void add_row(context<Executor>& shared, const std::string& name, const typename row<Executor>::body& body) {
  const auto run = [&shared, body](benchmark::State& state) {
    try {
      row<Executor> current{shared, state};
      body(current);
    } catch (const std::exception& error) {
      ++shared.failures;
      state.SkipWithError(error.what());
    }
  };
  benchmark::RegisterBenchmark((shared.prefix + name).c_str(), run)
      ->UseManualTime()
      ->Iterations(1)
      ->Unit(benchmark::kMicrosecond);
}

inline void expect(bool holds, const std::string& what) {
  if (!holds) throw std::runtime_error("wrong output: " + what);
}

/// `magnitude` is that of the terms that were summed, where it exceeds the result's.
inline void expect_close(double actual, double expected, const char* what, double magnitude = 0.0,
                         double relative = 1e-4) {
  if (std::fabs(actual - expected) <= 1e-5 + relative * std::fmax(std::fabs(expected), magnitude)) return;
  expect(false, std::string(what) + " is " + std::to_string(actual) + ", not " + std::to_string(expected));
}

/// 200 rows out of `count`, which are the same on every run.
inline std::vector<int64_t> rows_to_check(int64_t count) {
  std::vector<int64_t> rows(count > 0 ? 200 : 0);
  for (size_t i = 0; i < rows.size(); ++i) rows[i] = static_cast<int64_t>(mk::random_bits(3, 0, i) % count);
  return rows;
}

/// One ray's samples on the host, composited in double.
struct checked_ray {
  int index = 0, begin = 0, count = 0;
  std::vector<double> widths, midpoints, transmittance, weights;
  double opacity = 0.0, depth = 0.0;
};

/// About 100 rays spread over the set, and its longest.
template <class Executor>
std::vector<checked_ray> rays_to_check(const sample_set<Executor>& set) {
  const std::vector<int32_t> offsets = set.samples.offsets().to_host();
  std::vector<int> chosen{0};
  for (int ray = 0; ray < set.rays(); ++ray) {
    if (offsets[ray + 1] - offsets[ray] > offsets[chosen[0] + 1] - offsets[chosen[0]]) chosen[0] = ray;
  }
  for (uint64_t i = 0; i < 100; ++i)
    chosen.push_back(static_cast<int>(mk::random_bits(3, 0, i) % set.rays()));
  std::vector<checked_ray> rays;
  for (const int index : chosen) {
    checked_ray& ray = rays.emplace_back();
    ray.index = index;
    ray.begin = offsets[index];
    ray.count = offsets[index + 1] - ray.begin;
    const auto starts = fetch(set.samples.t_starts(), ray.begin, ray.count),
               ends = fetch(set.samples.t_ends(), ray.begin, ray.count);
    const auto density = fetch(set.density, ray.begin, ray.count);
    double thickness = 0.0;
    for (int i = 0; i < ray.count; ++i) {
      ray.widths.push_back(double{ends[i]} - starts[i]);
      ray.midpoints.push_back(0.5 * (double{ends[i]} + starts[i]));
      ray.transmittance.push_back(std::exp(-thickness));
      ray.weights.push_back(-std::expm1(-density[i] * ray.widths[i]) * ray.transmittance[i]);
      thickness += density[i] * ray.widths[i];
      ray.opacity += ray.weights[i];
      ray.depth += ray.weights[i] * ray.midpoints[i];
    }
  }
  return rays;
}

/// Adds `operation/workload` for each workload, on its marched samples.
template <class Executor, class Body>
void add_sample_rows(context<Executor>& shared, const std::string& operation, Body body) {
  for (const workload& load : shared.workloads) {
    add_row(shared, operation + "/" + load.name,
            [&load, body](row<Executor>& r) { body(r, sample_set<Executor>(r.executor, load)); });
  }
}

/// Adds `shapes/operation/...` for ray lengths that could unbalance a kernel, at 16 M samples.
template <class Executor, class Body>
void add_shape_rows(context<Executor>& shared, const std::string& operation, Body body) {
  const auto add = [&](const std::string& name, const std::function<int32_t(int64_t)>& length_of) {
    add_row(shared, "shapes/" + operation + "/" + name, [length_of, body](row<Executor>& r) {
      std::vector<int32_t> counts;
      for (int64_t total = 0; total < r.shared.scaled(1 << 24); total += counts.back()) {
        counts.push_back(length_of(static_cast<int64_t>(counts.size())));
      }
      body(r, sample_set<Executor>(r.executor, counts));
    });
  };
  for (const int length : {1, 4, 32, 1024})
    add("length-" + std::to_string(length), [length](int64_t) { return length; });
  const auto short_ray = [](int64_t ray) {
    return static_cast<int32_t>(1 + mk::random_bits(5, 0, ray) % 63);
  };
  add("mostly-empty", [=](int64_t ray) { return mk::random_bits(6, 0, ray) % 10 == 0 ? short_ray(ray) : 0; });
  add("one-long-ray", [=, &shared](int64_t ray) {
    return ray == shared.scaled(200000) ? static_cast<int32_t>(shared.scaled(1000000)) : short_ray(ray);
  });
  // A batch as small as one in training is swept by another method.
  add_row(shared, "shapes/" + operation + "/batch-with-long-ray", [=](row<Executor>& r) {
    std::vector<int32_t> counts(r.shared.scaled(16384));
    for (size_t ray = 0; ray < counts.size(); ++ray) counts[ray] = short_ray(static_cast<int64_t>(ray));
    counts[counts.size() / 2] = static_cast<int32_t>(r.shared.scaled(1000000));
    body(r, sample_set<Executor>(r.executor, counts));
  });
}

/// Adds `rays/operation/N`, from 256 random rays of the frame up to ten whole frames.
template <class Executor, class Body>
void add_scaling_rows(context<Executor>& shared, const std::string& operation, Body body) {
  const workload& frame = shared.frame();
  const size_t whole = frame.origins.size();
  for (const size_t count : {size_t{256}, size_t{4096}, size_t{65536}, whole, 3 * whole, 10 * whole}) {
    add_row(shared, "rays/" + operation + "/" + std::to_string(count),
            [&frame, whole, count, body](row<Executor>& r) {
              workload load = frame;
              load.origins.resize(count);
              load.directions.resize(count);
              for (size_t i = 0; i < count; ++i) {
                const size_t source = (count < whole ? mk::random_bits(4, 0, i) : i) % whole;
                load.origins[i] = frame.origins[source];
                load.directions[i] = frame.directions[source];
              }
              body(r, load);
            });
  }
}

template <class Executor>
void add_march_rows(context<Executor>& shared);
template <class Executor>
void add_cell_rows(context<Executor>& shared);
template <class Executor>
void add_render_rows(context<Executor>& shared);
template <class Executor>
void add_composite_rows(context<Executor>& shared);
template <class Executor>
void add_segment_rows(context<Executor>& shared);
template <class Executor>
void add_channel_rows(context<Executor>& shared);
template <class Executor>
void add_training_rows(context<Executor>& shared);
template <class Executor>
void add_march_variant_rows(context<Executor>& shared);
template <class Executor>
void add_grid_exchange_rows(context<Executor>& shared);
template <class Executor>
void add_cub_rows(context<Executor>& shared);
template <class Executor>
void add_projection_rows(context<Executor>& shared);
template <class Executor>
void add_volume_rows(context<Executor>& shared);
template <class Executor>
void add_render_training_rows(context<Executor>& shared);
template <class Executor>
void add_tracking_rows(context<Executor>& shared);
template <class Executor>
void add_surface_rows(context<Executor>& shared);
template <class Executor>
void add_order_rows(context<Executor>& shared);
template <class Executor>
void add_network_rows(context<Executor>& shared);
template <class Executor>
void add_zip_rows(context<Executor>& shared);

}  // namespace bench

#if defined(__CUDACC__)
#define BENCH_INSTANTIATE(function)          \
  template void function(context<mk::cpu>&); \
  template void function(context<mk::gpu>&)
#else
#define BENCH_INSTANTIATE(function) template void function(context<mk::cpu>&)
#endif
