// Tracking against closed forms. Each bound is five standard errors of a seeded estimate.

#include <marchkit/batch/tracking.hpp>
#include <marchkit/host/range_grid.hpp>
#include <marchkit/host/sample_buffer.hpp>

#include "tests/suite/volume/volume_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

constexpr int trials = 20000;
/// Along it, x and t run from 0 to 1.
const mk::ray unit_ray{{0.0f, 0.25f, 0.25f}, {1.0f, 0.0f, 0.0f}, 0.0f, 1.0f};

struct ramp {
  float slope = 1.0f;
  MARCHKIT_HOST_DEVICE float operator()(vec3 p) const { return slope * p.x; }
};

struct ramp_at_points {
  const vec3* points;
  float* density;
  ramp field;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const { density[i] = field(points[i]); }
};

struct voxel_density {
  mk::volume_view<float> volume;
  float scale;
  MARCHKIT_HOST_DEVICE float operator()(vec3 p) const { return scale * volume.trilinear(p); }
};

struct moments {
  double mean = 0, variance = 0;

  explicit moments(const reals& values) {
    const auto n = static_cast<double>(values.size());
    for (const double value : values) mean += value / n;
    for (const double value : values) variance += (value - mean) * (value - mean) / (n - 1);
  }
  bool has_mean(double expected) const {
    return std::fabs(mean - expected) < 5 * std::sqrt(variance / trials);
  }
};

template <class Executor>
struct tracked {
  mk::buffer<float, Executor> transmittance, t;
  mk::buffer<int32_t, Executor> candidates;
  mk::buffer<mk::tracking_report, Executor> report;

  tracked(const backend<Executor>& on, int64_t rays)
      : transmittance(on.template allocate<float>(rays)),
        t(on.template allocate<float>(rays)),
        candidates(on.template allocate<int32_t>(rays)),
        report(on.template allocate<mk::tracking_report>(1)) {}
  mk::tracking_outputs view() { return {transmittance, t, candidates, report.data()}; }
  std::array<uint64_t, 4> counts() const {
    const mk::tracking_report r = report.read(0);
    return {r.above_majorant, r.rays_at_sample_cap, r.rays_at_precision_limit, r.invalid_rays};
  }
};

constexpr std::array<uint64_t, 4> nothing_to_report{};

}  // namespace

TEST_CASE("a unit exponential is the logarithm of its bits") {
  double worst = 0;
  for (uint64_t i = 0; i < 100000; ++i) {
    const auto bits = static_cast<uint32_t>(mk::random_bits(1, 0, i) >> (32 + i % 32));
    const double expected = -std::log(std::ldexp(bits | 1u, -32));
    worst = std::fmax(worst, std::fabs(mk::detail::to_exponential(bits) - expected) / std::fmax(expected, 1));
  }
  CHECK(worst < 1e-6);
  CHECK(mk::detail::to_exponential(~0u) >= 0.0f);
}

BACKEND_TEST("delta and ratio tracking have the closed forms' means and variance") {
  const uploaded_rays rays(on, std::vector<mk::ray>(trials, unit_ray));
  // What is left of a draw carries over, so cutting the box into cells changes nothing.
  for (const mk::majorant_grid& majorants :
       {mk::majorant_grid::uniform(unit_box, 2.0f),
        mk::majorant_grid{mk::grid_shape{unit_box, {37, 3, 3}}, 0.5f, 4.0f}}) {
    tracked delta(on, trials), ratio(on, trials);
    on.run([&] {
      MARCHKIT_TRY(mk::delta_track(on.executor, rays.batch(), majorants, ramp{}, {{1}}, delta.view()));
      return mk::ratio_track(on.executor, rays.batch(), majorants, ramp{}, {{2}}, ratio.view());
    });
    const moments estimates(download(ratio.transmittance)), counts(download(ratio.candidates));
    CHECK(moments(download(delta.transmittance)).has_mean(std::exp(-0.5)));
    CHECK(estimates.has_mean(std::exp(-0.5)));
    // The second moment is exp(-integral of M (1 - (1 - sigma / M)^2)).
    CHECK(std::fabs(estimates.variance - (std::exp(-5.0 / 6) - std::exp(-1.0))) < 0.0025);
    CHECK(counts.has_mean(2));
    CHECK(std::fabs(counts.variance - 2) < 0.11);
    reals got_halfway = download(delta.t);
    for (double& t : got_halfway) t = t > 0.5 ? 1 : 0;
    CHECK(moments(got_halfway).has_mean(std::exp(-0.125)));
    CHECK((delta.counts() == nothing_to_report && ratio.counts() == nothing_to_report));
  }
}

BACKEND_TEST("tracking with a range grid's majorants is unbiased, with fewer candidates") {
  dice draw(1);
  oracle::volume host = random_volume(draw, {12, 10, 8}, 1, 0, 1);
  host.values[0] = 20;
  uploaded_volume<float, Executor> volume(on, host);
  const voxel_density field{volume.template view<1>(), 0.7f};
  const mk::range_grid ranges(on.executor, field.volume, 3);
  const mk::ray slanted{{-1.0f, 1.2f, 0.5f}, {0.9f, -0.5f, -0.6f}, 0.0f, 1.8f};
  double thickness = 0;
  for (int i = 0; i < 10000; ++i)
    thickness += 0.7 * 1.8e-4 * host.sum(host.trilinear(oracle::point_at(slanted, 1.8e-4 * (i + 0.5))));
  const uploaded_rays rays(on, std::vector<mk::ray>(trials, slanted));
  tracked out(on, trials);
  on.run([&] {
    return mk::ratio_track(on.executor, rays.batch(), ranges.majorants(0.7f), field, {}, out.view());
  });
  CHECK(moments(download(out.transmittance)).has_mean(std::exp(-thickness)));
  CHECK(moments(download(out.candidates)).mean < 1.8 * 0.7 * 1.05);
  CHECK(out.counts() == nothing_to_report);
}

BACKEND_TEST("ratio tracking stays unbiased above its majorant, and reports it") {
  const uploaded_rays rays(on, std::vector<mk::ray>(trials, unit_ray));
  tracked out(on, trials);
  on.run([&] {
    return mk::ratio_track(on.executor, rays.batch(), mk::majorant_grid::uniform(unit_box, 1.0f), ramp{2.0f},
                           {}, out.view());
  });
  CHECK(moments(download(out.transmittance)).has_mean(std::exp(-1.0)));
  CHECK(std::fabs(static_cast<double>(out.counts()[0]) - trials / 2.0) < 5 * std::sqrt(trials / 2.0));
}

BACKEND_TEST("packed candidates give the fused calls' results, whichever call a ray is in") {
  dice draw(2);
  std::vector<mk::ray> host_rays = random_rays(draw, 300);
  host_rays.push_back({vec3(), vec3()});
  const auto n = static_cast<int64_t>(host_rays.size());
  const uploaded_rays rays(on, host_rays);
  const mk::grid_shape shape{{{0.0f, -1.0f, -1.0f}, vec3(1.0f)}, {5, 4, 3}};
  reals rates = random_reals(60, 0, 40, 1);
  rates[7] = std::nan(""), rates[8] = -1, rates[9] = 0;
  const auto entries = upload_as(on, rates);
  const mk::majorant_grid majorants{shape, entries};
  const auto counter = on.upload(std::vector<uint64_t>{3});
  const mk::tracking_options options{{5, 1, counter.data(), 100}, 35};
  mk::sample_buffer samples(on.executor, n, 35 * n);
  auto points = on.upload(std::vector<vec3>(samples.capacity()));
  auto rate = on.template allocate<float>(points.size()), draws = on.template allocate<float>(points.size()),
       density = on.template allocate<float>(points.size());
  auto scratch =
      on.template allocate<uint8_t>(std::max(mk::march_scratch_bytes(n), mk::segment_scratch_bytes(samples)));
  tracked delta(on, n), ratio(on, n), packed_delta(on, n), packed_ratio(on, n);
  const ramp field{3.0f};
  on.run([&] {
    const Executor& ex = on.executor;
    MARCHKIT_TRY(mk::delta_track(ex, rays.batch(), majorants, field, options, delta.view()));
    MARCHKIT_TRY(mk::ratio_track(ex, rays.batch(), majorants, field, options, ratio.view()));
    MARCHKIT_TRY(mk::march_candidates(ex, rays.batch(), majorants, options, samples,
                                      mk::candidate_writer{points, rate, draws}, scratch));
    MARCHKIT_TRY(ex.for_each(points.size(), ramp_at_points{points.data(), density.data(), field}));
    MARCHKIT_TRY(mk::delta_track_samples(ex, samples, density, rate, draws, packed_delta.view(), scratch));
    return mk::ratio_track_samples(ex, samples, density, rate, packed_ratio.view(), scratch);
  });
  CHECK(packed_delta.t.to_host() == delta.t.to_host());
  CHECK(packed_delta.candidates.to_host() == delta.candidates.to_host());
  CHECK(packed_delta.transmittance.to_host() == delta.transmittance.to_host());
  CHECK_CLOSE(packed_ratio.transmittance.to_host(), ratio.transmittance.to_host());
  CHECK(packed_ratio.counts()[0] == ratio.counts()[0]);
  const mk::sample_report report = samples.report();
  CHECK((report.rays_at_sample_cap > 0 && report.longest_ray == 35 && report.invalid_rays == 1));
  CHECK(ratio.counts()[1] == static_cast<uint64_t>(report.rays_at_sample_cap));
  CHECK(ratio.counts()[3] == 1);

  // The host walks each ray alone, under its global index.
  const std::vector<float> host_entries = entries.to_host();
  std::vector<float> places;
  for (int64_t i = 0; i < n; ++i) {
    for (const mk::candidate_sample& c :
         mk::march_ray_candidates(host_rays[i], {shape, host_entries}, {{5, 4}, 35}, 100 + i))
      places.push_back(c.t_start);
  }
  std::vector<float> stored = samples.t_starts().to_host();
  stored.resize(report.samples);
  CHECK(stored == places);
}

BACKEND_TEST("tracking takes NaN, masks and endless majorants, and refuses bad arguments by name") {
  const uploaded_rays uploaded(on, {unit_ray, unit_ray, {vec3(9.0f), vec3(1.0f)}});
  const auto mask = on.upload(std::vector<uint8_t>{1, 0, 1});
  mk::ray_batch rays = uploaded.batch();
  rays.mask = mask;
  const auto entries = on.upload(std::vector<float>{1.0f, mk::infinity});
  tracked out(on, 3);
  const auto attempt = [&](const mk::majorant_grid& majorants, const mk::tracking_options& options = {}) {
    return mk::ratio_track(on.executor, rays, majorants, ramp{not_a_number}, options, out.view());
  };
  const mk::majorant_grid dense = mk::majorant_grid::uniform(unit_box, 50.0f);
  CHECK(refused(attempt(mk::majorant_grid::uniform(unit_box, -1.0f)), "majorants.entries"));
  CHECK(refused(attempt({mk::grid_shape{unit_box, {3, 1, 1}}, entries}), "majorants.entries"));
  CHECK(refused(attempt({mk::grid_shape{unit_box, {1, 1, 1}, 2}, entries}), "majorants.geometry"));
  CHECK(refused(attempt({dense.geometry, 1.0f, not_a_number}), "majorants.scale"));
  CHECK(refused(attempt(dense, {{}, -1}), "options.max_samples_per_ray"));
  CHECK(refused(mk::ratio_track(on.executor, {}, dense, ramp{}, {}, out.view()), "output.transmittance"));
  CHECK(refused(
      mk::ratio_track_samples(on.executor, mk::segments::dense(3, 1), entries, entries, out.view(), {}),
      "density"));
  CHECK((untouched(out.transmittance) && untouched(out.report)));
  on.run([&] { return attempt(dense); });
  CHECK(out.transmittance.to_host() == std::vector<float>(3, 1.0f));
  CHECK((out.candidates.read(0) > 20 && out.candidates.read(1) == 0 && out.candidates.read(2) == 0));
  on.run([&] { return attempt({mk::grid_shape{unit_box, {2, 1, 1}}, entries}); });
  CHECK(out.counts() == std::array<uint64_t, 4>{0, 0, 1, 0});
  on.run(
      [&] { return mk::ratio_track(on.executor, {}, dense, ramp{}, {}, {{}, {}, {}, out.report.data()}); });
  CHECK(out.counts() == nothing_to_report);
}
