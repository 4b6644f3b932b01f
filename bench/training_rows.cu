#include <marchkit/batch/distortion.hpp>
#include <marchkit/batch/resample.hpp>
#include <marchkit/batch/scan.hpp>
#include <marchkit/host/density_grid.hpp>

#include "bench/rows.hpp"

namespace bench {
namespace {

template <class Executor>
void distortion(row<Executor>& r, const sample_set<Executor>& set) {
  const auto weights = random_buffer<float>(r.executor, set.size(), 1, 0.02f),
             grad_loss = random_buffer<float>(r.executor, set.rays(), 2);
  auto loss = mk::make_buffer<float>(r.executor, set.rays()),
       grad_weights = mk::make_buffer<float>(r.executor, set.size());
  const auto work = [&] {
    MARCHKIT_TRY(mk::distortion_loss(r.executor, set.samples, weights, loss, r.scratch));
    return mk::distortion_loss_backward(r.executor, set.samples, weights, grad_loss, grad_weights, r.scratch);
  };
  r.measure(28 * set.size() + 16 * set.rays(), work, [&] {
    for (const checked_ray& ray : rays_to_check(set)) {
      const auto w = fetch(weights, ray.begin, ray.count),
                 gradient = fetch(grad_weights, ray.begin, ray.count);
      const double upstream = grad_loss.read(ray.index);
      double total = 0.0;
      for (int i = 0; i < ray.count; ++i) {
        double sum = w[i] * ray.widths[i] / 3.0;
        for (int j = 0; j < ray.count; ++j) sum += w[j] * std::fabs(ray.midpoints[i] - ray.midpoints[j]);
        expect_close(gradient[i], 2.0 * sum * upstream, "a gradient");
        total += w[i] * sum;
      }
      expect_close(loss.read(ray.index), total, "a loss");
    }
  });
}

struct x_coordinate {
  MARCHKIT_HOST_DEVICE float operator()(mk::vec3 p) const { return p.x; }
};

template <class Executor>
void grid_update(row<Executor>& r, const workload& load) {
  mk::density_grid grid(r.executor, load.shape, mk::occupancy::empty);
  const mk::buffer cells(r.executor, load.occupancy);
  mk::grid_update_options options;
  options.warmup_steps = 0;
  const auto verify = [&] {
    const mk::grid_checkpoint state = grid.checkpoint();
    const mk::grid_geometry geometry(load.shape);
    double eligible = 0.0, visited = 0.0;
    for (int i = 0; i < load.shape.cells(); i += 7) {
      const float value = state.values[i];
      expect((state.occupied[i] != 0) == (value > options.threshold || (value > 0.0f && value >= state.mean)),
             "a cell's bit");
      if (geometry.contracted()) continue;
      const mk::grid_cell cell = geometry.cell_at(i);
      const float low = geometry.point_in(cell, mk::vec3(0.0f)).point.x,
                  high = geometry.point_in(cell, mk::vec3(1.0f)).point.x;
      expect(value == 0.0f || (value >= low && value <= high), "a cell's value");
      eligible += low > 0.0f ? 1.0 : 0.0;
      visited += low > 0.0f && value > 0.0f ? 1.0 : 0.0;
    }
    expect(visited >= 0.24 * eligible && visited <= 0.51 * eligible, "the share of cells visited");
  };
  r.measure(
      12 * load.shape.cells(),
      [&] { return mk::update_grid(r.executor, x_coordinate{}, options, grid, r.scratch); }, verify,
      [&] { return mk::build_grid(r.executor, cells, grid); });
}

template <class Executor>
void resample(row<Executor>& r, int64_t rays) {
  constexpr int64_t old_edges = 257, bins = 96;
  const mk::segments layout = mk::segments::dense(rays, old_edges);
  auto edges = random_buffer<float>(r.executor, rays * old_edges, 1, 0.02f),
       cdf = random_buffer<float>(r.executor, rays * old_edges, 2, 0.008f);
  mk::check(mk::exclusive_sum(r.executor, layout, edges, edges, r.scratch));
  mk::check(mk::exclusive_sum(r.executor, layout, cdf, cdf, r.scratch));
  auto centers = mk::make_buffer<float>(r.executor, rays * bins),
       new_edges = mk::make_buffer<float>(r.executor, rays * (bins + 1));
  mk::ray_values input;
  input.layout = layout;
  input.values = edges;
  mk::resample_options options;
  options.stratified = true;
  options.random.seed = 11;
  mk::ray_bins output;
  output.layout = mk::bin_layout::dense(rays, bins);
  output.edges = new_edges;
  output.centers = centers;
  r.measure(
      4 * rays * (2 * old_edges + 2 * bins + 1),
      [&] { return mk::resample_centers(r.executor, input, cdf, options, output); },
      [&] {
        for (int64_t ray = 0; ray < rays; ray += rays / 50 + 1) {
          const auto x = fetch(edges, ray * old_edges, old_edges),
                     levels = fetch(cdf, ray * old_edges, old_edges);
          const auto found = fetch(centers, ray * bins, bins),
                     borders = fetch(new_edges, ray * (bins + 1), bins + 1);
          for (int k = 0; k < bins; ++k) {
            const double level = (k + double{options.random.uniform(ray)}) / bins * levels.back();
            const auto i = std::upper_bound(levels.begin(), levels.end() - 1, level) - levels.begin() - 1;
            expect_close(found[k],
                         x[i] + (level - levels[i]) / (levels[i + 1] - levels[i]) * (x[i + 1] - x[i]),
                         "a centre");
            if (k > 0) expect_close(borders[k], 0.5 * (found[k - 1] + found[k]), "an edge");
          }
        }
      });
}

}  // namespace

template <class Executor>
void add_training_rows(context<Executor>& shared) {
  add_sample_rows(shared, "distortion", distortion<Executor>);
  for (const workload& load : shared.workloads) {
    if (!load.is_frame)
      add_row(shared, "grid_update/" + load.name, [&load](row<Executor>& r) { grid_update(r, load); });
  }
  const int64_t rays = shared.scaled(65536);
  add_row(shared, "resample/" + std::to_string(rays), [rays](row<Executor>& r) { resample(r, rays); });
}

BENCH_INSTANTIATE(add_training_rows);

}  // namespace bench
