#pragma once

// Runs a march on a backend and brings everything back to the host.

#include <array>

#include <marchkit/batch/grid.hpp>
#include <marchkit/batch/march.hpp>

#include "tests/suite/march/march_scenes.hpp"
#include "tests/support/test.hpp"

namespace testing::marching {

template <class T>
bool same_bits(const std::vector<T>& a, const std::vector<T>& b) {
  return a.size() == b.size() && (a.empty() || std::memcmp(a.data(), b.data(), a.size() * sizeof(T)) == 0);
}

using report_fields = std::array<int64_t, 8>;

/// Samples on the host, without the unused capacity.
struct packed {
  std::vector<int32_t> offsets{0};
  std::vector<float> t_starts, t_ends;
  mk::sample_report report;

  int rays() const { return static_cast<int>(offsets.size()) - 1; }
  int count(int ray) const { return offsets[ray + 1] - offsets[ray]; }
  report_fields fields() const {
    return {report.samples_needed,     report.samples,
            report.whole_rays,         report.rays_at_sample_cap,
            report.rays_at_step_limit, report.rays_at_precision_limit,
            report.invalid_rays,       report.longest_ray};
  }
  void add(float t_start, float t_end) {
    t_starts.push_back(t_start);
    t_ends.push_back(t_end);
  }
  void end_ray() { offsets.push_back(static_cast<int32_t>(t_starts.size())); }
  /// Appends rays [first, last) of another.
  void append(const packed& other, int first, int last) {
    for (int ray = first; ray < last; ++ray) {
      for (int i = other.offsets[ray]; i < other.offsets[ray + 1]; ++i)
        add(other.t_starts[i], other.t_ends[i]);
      end_ray();
    }
  }
  bool same_samples(const packed& other) const {
    return offsets == other.offsets && same_bits(t_starts, other.t_starts) && same_bits(t_ends, other.t_ends);
  }
  bool operator==(const packed& other) const { return same_samples(other) && fields() == other.fields(); }

  /// What a march with this capacity must give.
  packed prefix(int64_t capacity) const {
    int whole = 0;
    while (whole < rays() && offsets[whole + 1] <= capacity) ++whole;
    packed result;
    result.append(*this, 0, whole);
    result.offsets.resize(offsets.size(), offsets[whole]);
    result.report = report;
    result.report.samples = offsets[whole];
    result.report.whole_rays = whole;
    return result;
  }
};

/// An array of ray structs, seen through strided views.
template <class Executor>
struct uploaded_rays {
  mk::buffer<mk::ray, Executor> rays;

  uploaded_rays(const backend<Executor>& on, const std::vector<mk::ray>& host) : rays(on.upload(host)) {}
  mk::ray_batch batch() const {
    if (rays.empty()) return {};
    constexpr int64_t stride = sizeof(mk::ray) / sizeof(float);
    const auto* base = reinterpret_cast<const float*>(rays.data());
    const int64_t n = rays.size();
    return {{base, n, 3, stride, 1},
            {base + 3, n, 3, stride, 1},
            mk::strided(base + 6, n, stride),
            mk::strided(base + 7, n, stride)};
  }
};

template <class Executor>
struct uploaded_grid {
  mk::grid_shape shape;
  mk::buffer<uint64_t, Executor> words;

  uploaded_grid(const backend<Executor>& on, const oracle::grid& host, mk::grid_build_options options = {})
      : shape(host.shape), words(on.template allocate<uint64_t>(mk::grid_words(shape))) {
    const auto cells = on.upload(host.cells);
    on.run([&] { return mk::build_grid(on.executor, cells, writable(), options); });
  }
  mk::mutable_grid_view writable() { return {shape, words}; }
  mk::grid_view view() const { return {shape, words}; }
};

/// Poisoned outputs and scratch for a march.
template <class Executor, class Index = int32_t>
struct march_outputs {
  mk::buffer<int32_t, Executor> offsets;
  mk::buffer<float, Executor> t_starts, t_ends;
  mk::buffer<Index, Executor> ray_indices;
  mk::buffer<mk::sample_report, Executor> report;
  mk::buffer<uint8_t, Executor> scratch;

  march_outputs(const backend<Executor>& on, int64_t rays, int64_t capacity)
      : offsets(on.template allocate<int32_t>(rays + 1)),
        t_starts(on.template allocate<float>(capacity)),
        t_ends(on.template allocate<float>(capacity)),
        ray_indices(on.template allocate<Index>(capacity)),
        report(on.template allocate<mk::sample_report>(1)),
        scratch(on.template allocate<uint8_t>(mk::march_scratch_bytes(rays))) {}

  mk::basic_packed_samples<Index> samples() {
    return {offsets, t_starts, t_ends, ray_indices, report.data()};
  }

  bool all_untouched() const {
    return untouched(offsets) && untouched(t_starts) && untouched(t_ends) && untouched(ray_indices) &&
           untouched(report) && untouched(scratch);
  }

  /// Also checks the ray indices, and that the unused capacity was left alone.
  packed to_host() const {
    packed result{offsets.to_host(), t_starts.to_host(), t_ends.to_host(), report.read(0)};
    const auto live = static_cast<size_t>(result.offsets.back());
    REQUIRE(result.offsets[0] == 0);
    REQUIRE(std::is_sorted(result.offsets.begin(), result.offsets.end()));
    REQUIRE(live <= result.t_starts.size());
    CHECK((untouched(result.t_starts, live) && untouched(result.t_ends, live)));
    std::vector<Index> expected;
    for (int ray = 0; ray < result.rays(); ++ray) expected.insert(expected.end(), result.count(ray), ray);
    expected.resize(result.t_starts.size(), -1);
    CHECK(ray_indices.to_host() == expected);
    int longest = 0;
    for (int ray = 0; ray < result.rays(); ++ray) longest = std::max(longest, result.count(ray));
    CHECK((result.report.longest_ray == longest ||
           (result.report.longest_ray > longest && result.report.whole_rays < result.rays())));
    result.t_starts.resize(live);
    result.t_ends.resize(live);
    return result;
  }
};

inline constexpr int64_t ample = 60000;

template <class Executor, class Grid>
packed run_march(const backend<Executor>& on, const mk::ray_batch& rays, const Grid& grid,
                 const mk::march_options& options, int64_t capacity = ample) {
  march_outputs<Executor> out(on, rays.size(), capacity);
  on.run([&] { return mk::march(on.executor, rays, grid, options, out.samples(), out.scratch); });
  return out.to_host();
}

/// From host data. Any other backend must also give the CPU's bits.
template <class Executor>
packed march_scene(const backend<Executor>& on, const std::vector<mk::ray>& rays, const oracle::grid& grid,
                   const mk::march_options& options, int64_t capacity = ample) {
  packed result =
      run_march(on, uploaded_rays(on, rays).batch(), uploaded_grid(on, grid).view(), options, capacity);
  if constexpr (!std::is_same_v<Executor, mk::cpu>)
    CHECK(result == march_scene(backend<mk::cpu>(), rays, grid, options, capacity));
  return result;
}

/// Compares with `oracle::marched expect(int ray)`. Most of the samples must be beyond doubt.
template <class Oracle>
void check_against(const packed& actual, const Oracle& expect) {
  int compared = 0;
  for (int ray = 0; ray < actual.rays(); ++ray) {
    const oracle::marched expected = expect(ray);
    if (expected.doubtful) continue;
    CAPTURE(ray);
    REQUIRE(actual.count(ray) == static_cast<int>(expected.samples.size()));
    int i = actual.offsets[ray], wrong = 0;
    const auto differs = [](double a, double b) { return !(std::fabs(a - b) <= 1e-5 + 2e-6 * std::fabs(b)); };
    for (const oracle::span_of_t& sample : expected.samples) {
      wrong += differs(actual.t_starts[i], sample.start) || differs(actual.t_ends[i], sample.end) ? 1 : 0;
      ++i;
    }
    if (wrong != 0) FAIL_CHECK(wrong, " samples are in the wrong place");
    compared += actual.count(ray);
  }
  CHECK(2 * compared > actual.offsets.back());
}

/// Marches, and compares with the float64 marcher.
template <class Executor>
packed check_march(const backend<Executor>& on, const std::vector<mk::ray>& rays, const oracle::grid& grid,
                   const mk::march_options& options, int64_t capacity = ample) {
  packed result = march_scene(on, rays, grid, options, capacity);
  REQUIRE(result.report.whole_rays == result.rays());
  check_against(result, [&](int ray) {
    const mk::random_stream& random = options.random;
    const float jitter = mk::random_uniform(random.seed, random.counter, random.first_index + ray);
    return oracle::march(rays[ray], grid, options, options.jitter ? jitter : 0.0);
  });
  return result;
}

}  // namespace testing::marching
