// The fused render, against float64 compositing of march_ray()'s samples.

#include <marchkit/batch/render.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

struct fog {
  float density;
  MARCHKIT_HOST_DEVICE mk::radiance operator()(const mk::sample& s) const {
    return {density * (1.0f + s.position.x * s.position.x), {s.position.y, s.direction.z, s.t_start}};
  }
};

/// Takes the ray's index, and has a channel count of its own.
struct features {
  MARCHKIT_HOST_DEVICE mk::field_values<5> operator()(const mk::sample& s, int ray) const {
    return {ray % 4 == 0 ? mk::infinity : 2.0f,
            {1.0f, static_cast<float>(ray % 7), s.position.x, s.position.y, s.t_end}};
  }
};

/// `backdrop` has a value for each ray and channel, or is empty for 0.5.
template <int Channels, class Executor, class Field>
void check_render(const backend<Executor>& on, const std::vector<mk::ray>& host_rays,
                  const oracle::grid& cells, const Field& field, mk::render_options options,
                  const std::vector<float>& backdrop = {}) {
  const auto n = static_cast<int>(host_rays.size());
  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, cells);
  const auto background = on.upload(backdrop);
  options.background = backdrop.empty() ? mk::background_color(0.5f) : mk::interleaved<Channels>(background);
  auto color = on.template allocate<float>(int64_t{Channels} * n);
  auto opacity = on.template allocate<float>(n), depth = on.template allocate<float>(n);
  auto counts = on.template allocate<int32_t>(n);
  auto endings = on.template allocate<mk::ray_end>(n);
  on.run([&] {
    return mk::render(on.executor, rays.batch(), grid.view(), field, options,
                      {mk::interleaved<Channels>(color), opacity, depth, counts, endings});
  });

  const uploaded_grid host_grid(backend<mk::cpu>(), cells);
  std::vector<double> colors(static_cast<size_t>(Channels) * n), opacities(n), depths(n);
  std::vector<int32_t> expected_counts(n);
  std::vector<mk::ray_end> expected_endings(n);
  for (int ray = 0; ray < n; ++ray) {
    const size_t row = static_cast<size_t>(Channels) * ray;
    double through = 1;
    auto marcher = mk::march_ray(host_rays[ray], host_grid.view(), options.march, ray);
    for (mk::sample s; through >= options.early_stop_eps && marcher.next(s); ++expected_counts[ray]) {
      const auto value = mk::detail::evaluate_field(field, s, ray);
      const double alpha = -std::expm1(-double{value.density} * s.width()), weight = through * alpha;
      for (int c = 0; c < Channels; ++c) colors[row + c] += weight * value.values[c];
      opacities[ray] += weight;
      depths[ray] += weight * s.midpoint();
      through *= 1 - alpha;
    }
    for (int c = 0; c < Channels; ++c)
      colors[row + c] += through * (backdrop.empty() ? 0.5 : backdrop[row + c]);
    expected_endings[ray] = through >= options.early_stop_eps ? marcher.ending() : mk::ray_end::complete;
  }
  CHECK_CLOSE(color.to_host(), colors);
  CHECK_CLOSE(opacity.to_host(), opacities);
  CHECK_CLOSE(depth.to_host(), depths);
  CHECK(counts.to_host() == expected_counts);
  CHECK(endings.to_host() == expected_endings);
}

}  // namespace

BACKEND_TEST("render composites the march's samples, and stops early") {
  dice draw(1);
  const oracle::grid grid = random_grid(draw, {uneven_box, {10, 14, 9}, 2}, 0.8f);
  auto rays = random_rays(draw, 40);
  rays.insert(rays.end(), {{vec3(), vec3()}, {vec3(9.0f), vec3(1.0f)}, {{-4e5f, 0, 0}, {1, 0, 0}}});
  for (const float early_stop_eps : {0.0f, 1e-4f, 0.3f}) {
    CAPTURE(early_stop_eps);
    mk::render_options options{stepping(0.01f), early_stop_eps};
    check_render<3>(on, rays, grid, fog{6.0f}, options);
    options.march = stepping(0.01f, 0.01f);
    options.march.jitter = true;
    options.march.max_samples_per_ray = 45;
    check_render<3>(on, rays, grid, fog{1.5f}, options);
  }
}

BACKEND_TEST("render takes any channel count, infinite density and a background per ray") {
  dice draw(2);
  auto rays = random_rays(draw, 60);
  rays.resize(16384 + 1, {vec3(9.0f), vec3(1.0f)});
  rays.back() = along_x;
  std::vector<float> backdrop(5 * rays.size());
  for (float& value : backdrop) value = draw.uniform();
  const oracle::grid grid = random_grid(draw, {unit_box, {6, 6, 6}}, 1.0f);
  for (const float early_stop_eps : {0.0f, 1e-4f})
    check_render<5>(on, rays, grid, features{}, {stepping(0.02f), early_stop_eps}, backdrop);
}

BACKEND_TEST("a large batch, whose rays share warps, renders on every kind of grid") {
  dice draw(3);
  std::vector<mk::ray> rays = random_rays(draw, 50, 3.0f, 7.0f);
  rays.resize(32769, {vec3(9.0f), vec3(1.0f), 0.0f, 0.0f});
  rays.back() = {vec3(-0.5f), vec3(0.03f), 0.0f, 40.0f};  // Long enough for its sums to be put aside.
  for (const mk::grid_shape& shape : {mk::grid_shape{uneven_box, {30, 24, 19}},
                                      {uneven_box, {10, 14, 9}, 3},
                                      {uneven_box, {40, 40, 40}, 1, mk::contraction_kind::sphere}}) {
    mk::render_options options{stepping(0.008f), 0.01f};
    if (shape.levels > 1) options.march.max_samples_per_ray = 45;
    check_render<3>(on, rays, random_grid(draw, shape, 0.5f, 6),
                    fog{0.2f * static_cast<float>(shape.levels * shape.levels)}, options);
  }
}

BACKEND_TEST("a small batch renders through wide gaps, on plain and contracted grids") {
  dice draw(4);
  const std::vector<mk::ray> rays = random_rays(draw, 40, 3.0f, 7.0f);
  for (const auto kind : {mk::contraction_kind::box, mk::contraction_kind::cube})
    check_render<3>(on, rays, sparse_grid(draw, {uneven_box, {70, 60, 50}, 1, kind}, 150), fog{30.0f},
                    {stepping(0.004f)});
}

BACKEND_TEST("a small batch on a plain grid gives every ray to one warp, and keeps its cap across gaps") {
  dice draw(5);
  const oracle::grid grid = random_grid(draw, {uneven_box, {30, 24, 19}}, 0.5f, 6);
  // Each size has bunches of another number of rays.
  for (const int size : {61, 8193, 16385, 32768}) {
    CAPTURE(size);
    std::vector<mk::ray> rays = random_rays(draw, 60, 3.0f, 7.0f);
    rays.resize(size, {vec3(9.0f), vec3(1.0f), 0.0f, 0.0f});
    rays.back() = {vec3(-0.5f), vec3(0.003f), 0.0f, 400.0f};  // Long enough for its sums to be put aside.
    mk::render_options options{stepping(0.006f), 0.01f};
    options.march.jitter = true;
    if (size % 3 == 0) options.march.max_samples_per_ray = 70;
    check_render<3>(on, rays, grid, fog{size < 100 ? 0.02f : 3.0f}, options);
  }
}

BACKEND_TEST("render refuses bad arguments by name") {
  const uploaded_rays rays(on, {along_x, along_x});
  const uploaded_grid grid(on, full_grid());
  auto out = on.template allocate<float>(6);
  const auto attempt = [&](const mk::render_options& options, const mk::render_outputs& output) {
    return on.attempt(
        [&] { return mk::render(on.executor, rays.batch(), grid.view(), fog{1.0f}, options, output); });
  };
  const mk::march_options steps = stepping(0.25f);
  const mk::render_outputs color{mk::interleaved<3>(out)};
  CHECK(refused(attempt({}, color), "options.step"));
  CHECK(refused(attempt({steps, not_a_number}, color), "options.early_stop_eps"));
  CHECK(refused(attempt({steps, 0.0f, mk::interleaved<6>(out)}, color), "options.background"));
  CHECK(refused(attempt({steps}, {mk::interleaved<2>(out.first(4))}), "output.color"));
  CHECK(refused(attempt({steps}, {color.color, out}), "output.opacity"));
  CHECK(refused(attempt({steps}, {color.color, {}, out}), "output.depth"));
  CHECK(untouched(out));
  on.run([&] { return mk::render(on.executor, {}, grid.view(), fog{1.0f}, {steps}, {}); });
}
