// A picture and its gradient to a volume of density: fused, and over stored samples.

#include <marchkit/batch/composite_backward.hpp>
#include <marchkit/batch/render_backward.hpp>
#include <marchkit/batch/scatter.hpp>

#include "bench/fields.hpp"
#include "bench/rows.hpp"

namespace bench {
namespace {

struct density_backward {
  mk::volume_layout layout;
  mk::fixed_sums sums;

  MARCHKIT_HOST_DEVICE void operator()(const mk::sample& s, const mk::radiance& gradient) const {
    sums.add_trilinear(layout.corners_at(s.position), 0, gradient.density);
  }
};

/// The packed path gets the quickest scatter, though its bits differ from run to run.
struct float_scatter {
  mk::volume_layout layout;
  const mk::vec3* positions;
  const float* grad_density;
  float* sums;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const float term = grad_density[i];
    if (term == 0.0f) return;
    const mk::voxel_corners corners = layout.corners_at(positions[i]);
    MARCHKIT_UNROLL
    for (int c = 0; c < 8; ++c) add_float(sums + corners.row(c), corners.weight(c) * term);
  }
};

template <class Executor>
struct trained_scene {
  scene<Executor> in;
  trilinear_field field;
  mk::buffer<float, Executor> color, grad_color, grad_voxels;

  trained_scene(const Executor& executor, const workload& load)
      : in(executor, load),
        field(load.shape, in.density.data()),
        color(executor, 3 * in.rays.size()),
        grad_color(random_buffer<float>(executor, color.size(), 1)),
        grad_voxels(executor, in.density.size()) {}

  int64_t bytes() const { return 48 * in.rays.size() + 8 * grad_voxels.size(); }

  /// The loss's slope in a factor on every density, by central differences, is gradient . voxels.
  void verify(const Executor& executor, const workload& load) {
    double slope = 0;
    for (const float change : {-0.02f, 0.02f}) {
      std::vector<float> scaled = load.density;
      for (float& value : scaled) value *= 1 + change;
      const mk::buffer voxels(executor, scaled);
      mk::check(mk::render(executor, in.rays, in.grid, trilinear_field(load.shape, voxels.data()),
                           {load.options, 0.0f}, {mk::interleaved<3>(color)}));
      slope += dot(color, grad_color) / (2 * change);
    }
    expect_close(dot(grad_voxels, in.density), slope, "the gradient's product with the volume", 0, 3e-3);
  }
};

template <class Executor>
void fused(row<Executor>& r, const workload& load) {
  trained_scene<Executor> s(r.executor, load);
  auto words = mk::make_buffer<uint64_t>(r.executor, s.grad_voxels.size());
  const density_backward backward{s.field.density.layout(), {words, 1e6f}};
  mk::render_options options{load.options};
  const auto work = [&] {
    MARCHKIT_TRY(
        mk::render(r.executor, s.in.rays, s.in.grid, s.field, options, {mk::interleaved<3>(s.color)}));
    MARCHKIT_TRY(mk::clear_sums(r.executor, backward.sums));
    MARCHKIT_TRY(mk::render_backward(r.executor, s.in.rays, s.in.grid, s.field, backward, options,
                                     {mk::interleaved<3>(s.grad_color)}));
    return mk::read_sums(r.executor, backward.sums, s.grad_voxels);
  };
  r.measure(s.bytes(), work, [&] {
    // Differences would also see the early stop move.
    const float early_stop_eps = std::exchange(options.early_stop_eps, 0.0f);
    mk::check(work());
    s.verify(r.executor, load);
    options.early_stop_eps = early_stop_eps;
  });
}

template <class Executor>
void packed(row<Executor>& r, const workload& load) {
  trained_scene<Executor> s(r.executor, load);
  mk::sample_buffer samples(r.executor);
  mk::march_to_fit(r.executor, s.in.rays, s.in.grid, load.options, samples, r.scratch);
  const int64_t n = samples.capacity();
  auto positions = mk::make_buffer<mk::vec3>(r.executor, n),
       colors = mk::make_buffer<mk::vec3>(r.executor, n);
  auto density = mk::make_buffer<float>(r.executor, n), grad_density = mk::make_buffer<float>(r.executor, n);
  const sample_shader<trilinear_field> shader{s.field, positions.data(), density.data(), colors.data()};
  const float_scatter scatter{s.field.density.layout(), positions.data(), grad_density.data(),
                              s.grad_voxels.data()};
  const auto work = [&] {
    const Executor& on = r.executor;
    MARCHKIT_TRY(mk::march(on, s.in.rays, s.in.grid, load.options, samples, mk::write_positions(positions),
                           r.scratch));
    MARCHKIT_TRY(on.for_each(n, shader));
    MARCHKIT_TRY(mk::composite(on, samples, mk::from_density(density), colors, {},
                               {mk::interleaved<3>(s.color)}, r.scratch));
    MARCHKIT_TRY(mk::composite_backward(on, samples, mk::from_density(density), colors, {},
                                        {mk::interleaved<3>(s.grad_color)}, {grad_density}, r.scratch));
    MARCHKIT_TRY(on.for_each(s.grad_voxels.size(), zero_fill<float>{s.grad_voxels.data()}));
    return on.for_each(n, scatter);
  };
  // A sample takes 24 bytes in the march, 28 in the field, 24 and 28 in compositing, and 16 in the scatter.
  r.measure(s.bytes() + 120 * n, work, [&] { s.verify(r.executor, load); });
}

}  // namespace

template <class Executor>
void add_render_training_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    if (load.density.empty()) continue;
    add_row(shared, "render_training/fused/" + load.name, [&load](row<Executor>& r) { fused(r, load); });
    add_row(shared, "render_training/packed/" + load.name, [&load](row<Executor>& r) { packed(r, load); });
  }
}

BENCH_INSTANTIATE(add_render_training_rows);

}  // namespace bench
