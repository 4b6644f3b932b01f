#include <marchkit/batch/render.hpp>

#include "bench/rows.hpp"

namespace bench {
namespace {

/// Density interpolated between cell centres, and colour from position.
struct trilinear_field {
  const float* cells;
  mk::ivec3 size;
  mk::vec3 lo, inverse_extent;

  MARCHKIT_HOST_DEVICE mk::radiance operator()(const mk::sample& s) const {
    const mk::vec3 unit = (s.position - lo) * inverse_extent;
    const axis x(unit.x, size.x), y(unit.y, size.y), z(unit.z, size.z);
    const int first = (x.cell * size.y + y.cell) * size.z + z.cell;
    const float* const corner = cells + first;
    const auto line = [&](const float* at) { return z.mix(at[0], at[1]); };
    const auto plane = [&](const float* at) { return y.mix(line(at), line(at + size.z)); };
    const int plane_stride = size.y * size.z;
    mk::radiance result;
    result.density = x.mix(plane(corner), plane(corner + plane_stride));
    result.color = unit;
    return result;
  }

  struct axis {
    int cell;
    float fraction;

    MARCHKIT_HOST_DEVICE axis(float unit, int cells) {
      const float position = fmaxf(fmaf(unit, static_cast<float>(cells), -0.5f), 0.0f);
      const float first = fminf(floorf(position), static_cast<float>(cells - 2));
      cell = static_cast<int>(first);
      fraction = fminf(position - first, 1.0f);
    }
    MARCHKIT_HOST_DEVICE float mix(float a, float b) const { return fmaf(fraction, b - a, a); }
  };
};

template <class Executor>
void render(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  const int64_t n = in.rays.size();
  auto color = mk::make_buffer<mk::vec3>(r.executor, n);
  auto opacity = mk::make_buffer<float>(r.executor, n), depth = mk::make_buffer<float>(r.executor, n);
  const trilinear_field field{in.density.data(), load.shape.resolution, load.shape.bounds.lo,
                              mk::vec3(1.0f) / load.shape.bounds.size()};
  mk::render_options options;
  options.march = load.options;
  options.early_stop_eps = 1e-4f;
  mk::render_outputs output;
  output.color = color;
  output.opacity = opacity;
  output.depth = depth;

  const auto verify = [&] {
    const scene<mk::cpu> host({}, load);
    trilinear_field host_field = field;
    host_field.cells = load.density.data();
    for (uint64_t i = 0; i < 200; ++i) {
      const auto ray = static_cast<int64_t>(mk::random_bits(3, 0, i) % n);
      double transmittance = 1.0, red = 0.0, distance = 0.0;
      for (const mk::sample& s : mk::march_ray(host.rays[ray], host.grid.view(), load.options)) {
        if (transmittance < options.early_stop_eps) break;
        const mk::radiance value = host_field(s);
        const double weight = -transmittance * std::expm1(-double{value.density} * s.width());
        red += weight * value.color.x;
        distance += weight * s.midpoint();
        transmittance -= weight;
      }
      expect_close(opacity.read(ray), 1.0 - transmittance, "opacity");
      expect_close(color.read(ray).x, red, "colour");
      expect_close(depth.read(ray), distance, "depth");
    }
  };
  r.measure(44 * n, [&] { return mk::render(r.executor, in.rays, in.grid, field, options, output); }, verify);
}

}  // namespace

template <class Executor>
void add_render_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    const mk::ivec3 size = load.shape.resolution;
    if (load.density.empty() || std::min({size.x, size.y, size.z}) < 2) continue;
    add_row(shared, "render/" + load.name, [&load](row<Executor>& r) { render(r, load); });
  }
}

BENCH_INSTANTIATE(add_render_rows);

}  // namespace bench
