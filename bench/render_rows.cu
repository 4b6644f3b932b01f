#include <marchkit/batch/composite.hpp>
#include <marchkit/batch/render.hpp>

#include "bench/fields.hpp"
#include "bench/rows.hpp"

namespace bench {
namespace {

/// The same density, and colour from a layer of ReLUs over position and density: about 200 instructions in
/// all. No term depends on the ray alone, so a fused kernel cannot hoist any of them.
struct heavy_field {
  static constexpr int units = 16;

  trilinear_field base;

  heavy_field(const mk::grid_shape& shape, const float* density) : base(shape, density) {}

  MARCHKIT_HOST_DEVICE mk::radiance operator()(const mk::sample& s) const {
    mk::radiance result = base(s);
    const mk::vec3 unit = result.color;
    MARCHKIT_UNROLL
    for (int i = 0; i < units; ++i) {
      // Unrolling makes the weights constants.
      const float k = static_cast<float>(i + 1) / (units + 1);
      const float input = fmaf(
          k - 0.4f, unit.x, fmaf(0.7f - k, unit.y, fmaf(k * k - 0.3f, unit.z, 1e-3f * k * result.density)));
      const float active = fmaxf(input, 0.0f);
      result.color = {fmaf(0.05f * k, active, result.color.x),
                      fmaf(0.05f - 0.04f * k, active, result.color.y),
                      fmaf(0.05f * k * k, active, result.color.z)};
    }
    return result;
  }
};

constexpr float early_stop_eps = 1e-4f;

template <class Executor>
struct picture {
  mk::buffer<mk::vec3, Executor> color;
  mk::buffer<float, Executor> opacity, depth;

  picture(const Executor& executor, int64_t rays)
      : color(executor, rays), opacity(executor, rays), depth(executor, rays) {}
};

/// Composites 200 rays in double on the host, stopping at `stop`. Opacity and depth may be left empty.
template <class Field, class Executor>
void verify_picture(const workload& load, float stop, const picture<Executor>& drawn) {
  const scene<mk::cpu> host({}, load);
  const Field field(load.shape, load.density.data());
  for (uint64_t i = 0; i < 200; ++i) {
    const auto ray = static_cast<int64_t>(mk::random_bits(3, 0, i) % host.rays.size());
    double transmittance = 1.0, color[3] = {}, distance = 0.0;
    for (const mk::sample& s : mk::march_ray(host.rays[ray], host.grid.view(), load.options)) {
      if (transmittance < stop) break;
      const mk::radiance value = field(s);
      const double weight = -transmittance * std::expm1(-double{value.density} * s.width());
      for (int c = 0; c < 3; ++c) color[c] += weight * value.color[c];
      distance += weight * s.midpoint();
      transmittance -= weight;
    }
    const mk::vec3 pixel = drawn.color.read(ray);
    for (int c = 0; c < 3; ++c) expect_close(pixel[c], color[c], "colour");
    if (drawn.opacity.size() == 0) continue;
    expect_close(drawn.opacity.read(ray), 1.0 - transmittance, "opacity");
    expect_close(drawn.depth.read(ray), distance, "depth");
  }
}

template <class Field, class Executor>
void render(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  const int64_t n = in.rays.size();
  picture<Executor> drawn(r.executor, n);
  const Field field(load.shape, in.density.data());
  mk::render_options options;
  options.march = load.options;
  options.early_stop_eps = early_stop_eps;
  mk::render_outputs output;
  output.color = drawn.color;
  output.opacity = drawn.opacity;
  output.depth = drawn.depth;
  r.measure(
      44 * n, [&] { return mk::render(r.executor, in.rays, in.grid, field, options, output); },
      [&] { verify_picture<Field>(load, early_stop_eps, drawn); });
}

/// A user's kernel, with a thread for each ray.
struct ray_shader {
  mk::ray_batch rays;
  mk::grid_view grid;
  mk::march_options options;
  trilinear_field field;
  mk::vec3* colors = nullptr;

  explicit ray_shader(const trilinear_field& shaded) : field(shaded) {}

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    float transmittance = 1.0f;
    mk::vec3 color;
    for (const mk::sample& s : mk::march_ray(rays[i], grid, options, i)) {
      const mk::radiance value = field(s);
      const float passed = expf(-value.density * s.width());
      color = color + value.color * (transmittance * (1.0f - passed));
      transmittance *= passed;
      if (transmittance < early_stop_eps) break;
    }
    colors[i] = color;
  }
};

template <class Executor>
void march_ray(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  const int64_t n = in.rays.size();
  picture<Executor> drawn(r.executor, 0);
  drawn.color.resize(n);
  ray_shader shader(trilinear_field(load.shape, in.density.data()));
  shader.rays = in.rays;
  shader.grid = in.grid.view();
  shader.options = load.options;
  shader.colors = drawn.color.data();
  r.measure(
      36 * n, [&] { return r.executor.for_each(n, shader); },
      [&] { verify_picture<trilinear_field>(load, early_stop_eps, drawn); });
}

/// March, field and composite. It evaluates every sample, since it knows no density until it has.
template <class Executor>
void render_packed(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::sample_buffer samples(r.executor);
  mk::march_to_fit(r.executor, in.rays, in.grid, load.options, samples, r.scratch);
  const int64_t n = samples.capacity();
  auto positions = mk::make_buffer<mk::vec3>(r.executor, n),
       colors = mk::make_buffer<mk::vec3>(r.executor, n);
  auto density = mk::make_buffer<float>(r.executor, n);
  const sample_shader<heavy_field> shader{
      {load.shape, in.density.data()}, positions.data(), density.data(), colors.data()};
  picture<Executor> drawn(r.executor, samples.rays());
  mk::composite_outputs output;
  output.color = drawn.color;
  output.opacity = drawn.opacity;
  output.depth = drawn.depth;
  const auto work = [&] {
    MARCHKIT_TRY(mk::march(r.executor, in.rays, in.grid, load.options, samples,
                           mk::write_positions(positions), r.scratch));
    MARCHKIT_TRY(r.executor.for_each(n, shader));
    return mk::composite(r.executor, samples, mk::from_density(density), colors, {}, output, r.scratch);
  };
  // A sample takes 24 bytes in the march, 28 in the field and 24 in compositing.
  r.measure(52 * samples.rays() + 76 * n, work, [&] { verify_picture<heavy_field>(load, 0.0f, drawn); });
}

}  // namespace

template <class Executor>
void add_render_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    if (load.density.empty()) continue;
    add_row(shared, "render/" + load.name, [&load](row<Executor>& r) { render<trilinear_field>(r, load); });
    add_row(shared, "march_ray/" + load.name, [&load](row<Executor>& r) { march_ray(r, load); });
    add_row(shared, "heavy_field/render/" + load.name,
            [&load](row<Executor>& r) { render<heavy_field>(r, load); });
    add_row(shared, "heavy_field/packed/" + load.name, [&load](row<Executor>& r) { render_packed(r, load); });
    if (!load.is_frame) continue;
    add_row(shared, "shuffled/render/" + load.name,
            [&load](row<Executor>& r) { render<trilinear_field>(r, shuffled(load)); });
  }
}

BENCH_INSTANTIATE(add_render_rows);

}  // namespace bench
