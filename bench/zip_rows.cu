// The parts of Mip-NeRF's and Zip-NeRF's samplers.

#include <marchkit/batch/cones.hpp>
#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/proposal.hpp>
#include <marchkit/batch/scan.hpp>

#include "bench/rows.hpp"

namespace bench {
namespace {

/// Both describe a frustum, so the mean of their `Points` positions must be its centre of mass.
template <int Points, class Executor>
void cones(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  const sample_set<Executor> set(r.executor, load);
  const int64_t rows = Points * set.size();
  auto positions = mk::make_buffer<mk::vec3>(r.executor, rows);
  auto spreads = mk::make_buffer<float>(r.executor, Points == 1 ? 3 * rows : rows);
  const auto work = [&] {
    if constexpr (Points == 1) {
      return mk::cone_gaussians(r.executor, in.rays, 5e-4f, set.samples, {},
                                {positions, mk::interleaved<3>(spreads)});
    } else {
      return mk::cone_points(r.executor, in.rays, 5e-4f, set.samples, {}, {positions, spreads});
    }
  };
  r.measure(8 * set.size() + 12 * rows + 4 * spreads.size() + 28 * set.rays(), work, [&] {
    for (const checked_ray& ray : rays_to_check(set)) {
      const auto found = fetch(positions, int64_t{Points} * ray.begin, int64_t{Points} * ray.count);
      for (int i = 0; i < ray.count; ++i) {
        const double a = ray.midpoints[i] - ray.widths[i] / 2, b = a + ray.widths[i];
        const double t = 0.75 * (a + b) * (a * a + b * b) / (a * a + a * b + b * b);
        double mean = 0.0;
        for (int j = 0; j < Points; ++j) mean += found[Points * i + j].x / double{Points};
        expect_close(mean, load.origins[ray.index].x + t * load.directions[ray.index].x, "a frustum's centre",
                     t);
      }
    }
  });
}

/// Random bins, whose edges end near 1 and whose weights sum to about 1.
template <class Executor>
struct histogram {
  int64_t bins;
  mk::bin_layout layout;
  mk::buffer<float, Executor> edges, weights;

  histogram(row<Executor>& r, int64_t rays, int64_t count)
      : bins(count),
        layout(mk::bin_layout::dense(rays, bins)),
        edges(random_buffer<float>(r.executor, rays * (bins + 1), bins, 2.0f / static_cast<float>(bins))),
        weights(random_buffer<float>(r.executor, rays * bins, bins + 1, 2.0f / static_cast<float>(bins))) {
    mk::check(mk::exclusive_sum(r.executor, mk::segments::dense(rays, bins + 1), edges, edges, r.scratch));
  }

  std::vector<float> edges_of(int64_t ray) const { return fetch(edges, ray * (bins + 1), bins + 1); }
  std::vector<float> weights_of(int64_t ray) const { return fetch(weights, ray * bins, bins); }
};

template <class Executor>
void annealed_cdf(row<Executor>& r, int64_t rays) {
  histogram<Executor> in(r, rays, 64);
  r.measure(
      4 * (in.weights.size() + in.edges.size()),
      [&] { return mk::annealed_cdf(r.executor, in.layout, in.weights, {0.5f, 0.01f}, in.edges); },
      [&] {
        for (const int64_t ray : rows_to_check(rays)) {
          const auto weights = in.weights_of(ray), cdf = in.edges_of(ray);
          double sum = 0.0;
          for (int k = 0; k < in.bins; ++k)
            expect_close(cdf[k + 1], sum += std::sqrt(weights[k]) + 0.01, "a CDF");
        }
      });
}

template <class Executor>
void blurred_interlevel(row<Executor>& r, int64_t rays) {
  constexpr float radius = 0.03f;
  const histogram<Executor> fine(r, rays, 32), coarse(r, rays, 64);
  auto gradient = mk::make_buffer<float>(r.executor, coarse.weights.size());
  const mk::blurred_interlevel_inputs inputs{fine.layout,  fine.edges,     fine.weights, coarse.layout,
                                             coarse.edges, coarse.weights, radius};
  const auto verify = [&](int64_t ray) {
    const auto x = fine.edges_of(ray), w = fine.weights_of(ray), y = coarse.edges_of(ray),
               v = coarse.weights_of(ray);
    // A step, blurred by the box and then integrated.
    const auto ramp = [](double d) {
      return d >= radius ? d : std::pow(std::fmax(d + radius, 0.0), 2) / (4 * radius);
    };
    const auto weight_before = [&](double at) {
      double sum = 0.0;
      for (int i = 0; i < fine.bins; ++i) {
        if (x[i + 1] > x[i])
          sum += w[i] * (ramp(at - x[i]) - ramp(at - x[i + 1])) / (double{x[i + 1]} - x[i]);
      }
      return sum;
    };
    const auto found = fetch(gradient, ray * coarse.bins, coarse.bins);
    for (int k = 0; k < coarse.bins; ++k) {
      const double excess =
          std::fmax(weight_before(y[k + 1]) - weight_before(y[k]) - v[k], 0.0) / (v[k] + 0x1p-23);
      expect_close(found[k], -excess * (2.0 + excess), "a gradient", 1.0);
    }
  };
  r.measure(
      4 * (fine.edges.size() + fine.weights.size() + coarse.edges.size() + 2 * gradient.size()),
      [&] { return mk::blurred_interlevel_loss_backward(r.executor, inputs, 1.0f, gradient); },
      [&] {
        for (int64_t ray = 0; ray < rays; ray += rays / 50 + 1) verify(ray);
      });
}

}  // namespace

template <class Executor>
void add_zip_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    if (load.is_frame) continue;
    add_row(shared, "cone_gaussians/" + load.name, [&load](row<Executor>& r) { cones<1>(r, load); });
    add_row(shared, "cone_points/" + load.name,
            [&load](row<Executor>& r) { cones<mk::points_per_cone>(r, load); });
  }
  const int64_t rays = shared.scaled(65536);
  const std::string size = "/" + std::to_string(rays);
  add_row(shared, "annealed_cdf" + size, [rays](row<Executor>& r) { annealed_cdf(r, rays); });
  add_row(shared, "blurred_interlevel" + size, [rays](row<Executor>& r) { blurred_interlevel(r, rays); });
}

BENCH_INSTANTIATE(add_zip_rows);

}  // namespace bench
