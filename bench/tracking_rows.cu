// Tracking through a volume whose densest voxel has an optical depth of 1.

#include <marchkit/batch/tracking.hpp>

#include "bench/viewed_scan.hpp"

namespace bench {
namespace {

struct density_at_points {
  scaled_volume field;
  const mk::vec3* points;
  float* density;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const { density[i] = field(points[i]); }
};

template <class Executor>
struct tracked_scan : viewed_scan<Executor> {
  scaled_volume field;
  mk::buffer<float, Executor> transmittance;

  explicit tracked_scan(const context<Executor>& shared)
      : viewed_scan<Executor>(shared),
        field{this->volume, shared.volume.layout.voxels_per_unit().x},
        transmittance(shared.executor, this->rays.size()) {}

  mk::majorant_grid local() const { return this->ranges.majorants(field.scale); }

  /// The sum over many rays is that by quadrature, within five standard errors of delta tracking's.
  void verify(const scan& host) const {
    const scaled_volume density{{host.layout, host.values}, field.scale};
    const mk::march_options fine{0.25f / field.scale};
    const std::vector<float> found = transmittance.to_host();
    const std::vector<mk::vec3> directions = this->rays.directions.to_host();
    const mk::vec3 origin = this->ray(0).origin;
    double error = 0, variance = 0;
    for (size_t i = 0; i < found.size(); i += found.size() / 4000 + 1) {
      double thickness = 0;
      for (const mk::sample& s :
           mk::march_ray({origin, directions[i]}, mk::no_grid{host.layout.bounds()}, fine))
        thickness += density(s.position) * s.width();
      error += found[i] - std::exp(-thickness);
      variance -= std::exp(-thickness) * std::expm1(-thickness);
    }
    expect(std::fabs(error) <= 5 * std::sqrt(variance), "the mean transmittance");
  }
};

template <class Executor>
void fused(row<Executor>& r, bool delta, bool global) {
  tracked_scan<Executor> s(r.shared);
  const mk::majorant_grid majorants =
      global ? mk::majorant_grid::uniform(s.volume.bounds(), s.field.scale) : s.local();
  const auto work = [&] {
    return delta ? mk::delta_track(r.executor, s.rays, majorants, s.field, {}, {s.transmittance})
                 : mk::ratio_track(r.executor, s.rays, majorants, s.field, {}, {s.transmittance});
  };
  r.measure(s.bytes(), work, [&] { s.verify(r.shared.volume); });
}

enum class stage { candidates, delta, ratio };

template <class Executor>
void packed(row<Executor>& r, stage timed) {
  tracked_scan<Executor> s(r.shared);
  const Executor& on = r.executor;
  mk::sample_buffer samples(on, s.rays.size(), 0);
  mk::check(mk::march_candidates(on, s.rays, s.local(), {}, samples, mk::candidate_writer{}, r.scratch));
  const int64_t n = samples.report().samples_needed;
  samples.resize(s.rays.size(), n);
  auto points = mk::make_buffer<mk::vec3>(on, n);
  auto rates = mk::make_buffer<float>(on, n), draws = mk::make_buffer<float>(on, n),
       density = mk::make_buffer<float>(on, n);
  const call list = [&] {
    return mk::march_candidates(on, s.rays, s.local(), {}, samples,
                                mk::candidate_writer{points, rates, draws}, r.scratch);
  };
  const call track = [&] {
    return timed == stage::delta
               ? mk::delta_track_samples(on, samples, density, rates, draws, {s.transmittance}, r.scratch)
               : mk::ratio_track_samples(on, samples, density, rates, {s.transmittance}, r.scratch);
  };
  mk::check(list());
  mk::check(on.for_each(n, density_at_points{s.field, points.data(), density.data()}));
  mk::check(track());
  const int64_t bytes = timed == stage::candidates ? 28 * s.rays.size() + 32 * n
                                                   : 8 * s.rays.size() + (timed == stage::delta ? 12 : 8) * n;
  r.measure(bytes, timed == stage::candidates ? list : track, [&] { s.verify(r.shared.volume); });
}

}  // namespace

template <class Executor>
void add_tracking_rows(context<Executor>& shared) {
  const std::string name = "/" + shared.volume.name;
  for (const bool global : {false, true}) {
    const std::string majorants = (global ? "global" : "range_grid") + name;
    add_row(shared, "ratio_track/" + majorants, [=](row<Executor>& r) { fused(r, false, global); });
    add_row(shared, "delta_track/" + majorants, [=](row<Executor>& r) { fused(r, true, global); });
  }
  add_row(shared, "march_candidates" + name, [](row<Executor>& r) { packed(r, stage::candidates); });
  add_row(shared, "delta_track_samples" + name, [](row<Executor>& r) { packed(r, stage::delta); });
  add_row(shared, "ratio_track_samples" + name, [](row<Executor>& r) { packed(r, stage::ratio); });
}

BENCH_INSTANTIATE(add_tracking_rows);

}  // namespace bench
