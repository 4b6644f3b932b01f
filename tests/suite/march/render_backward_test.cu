// The backward pass of the fused render, against float64 gradients of march_ray()'s samples.

#include <marchkit/batch/render_backward.hpp>
#include <marchkit/batch/scatter.hpp>

#include "tests/suite/volume/volume_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

/// A wall makes the density infinite beyond it.
struct tinted_fog {
  float density, wall = mk::infinity;

  MARCHKIT_HOST_DEVICE mk::field_values<2> operator()(const mk::sample& s, int ray) const {
    return {s.position.x > wall ? mk::infinity : density * (1.0f + s.position.y * s.position.y),
            {s.position.z, static_cast<float>(ray % 3) - s.t_start}};
  }
};

/// Gives each ray's samples their own rows, found by their distances, and counts the calls for each.
struct gradient_recorder {
  const int32_t* offsets;
  const float* t_starts;
  mk::field_values<2>* gradients;
  mk::fixed_sums calls;

  MARCHKIT_HOST_DEVICE void operator()(const mk::sample& s, int ray,
                                       const mk::field_values<2>& gradient) const {
    const int row = mk::detail::group_search(mk::single_lane{}, offsets[ray], offsets[ray + 1] - 1,
                                             [&](int i) { return t_starts[i] >= s.t_start; });
    gradients[row] = gradient;
    calls.add(row, 0, 1.0f);
  }
};

template <class Executor>
void check_gradients(const backend<Executor>& on, const std::vector<mk::ray>& host_rays,
                     const oracle::grid& cells, const tinted_fog& field, mk::render_options options) {
  const size_t n = host_rays.size();
  const reals by_color = random_reals(2 * n, -1, 1, 1), by_opacity = random_reals(n, -1, 1, 2),
              by_depth = random_reals(n, -1, 1, 3), backdrop = random_reals(2 * n, 0, 1, 4);
  const uploaded_grid host_grid(backend<mk::cpu>(), cells);
  packed marched;
  reals slopes, tints, counted;
  for (size_t ray = 0; ray < n; ++ray) {
    // A sample's slope in its weight, its weight, and the light that passes it.
    std::vector<std::array<double, 3>> kept;
    double through = 1;
    for (const mk::sample& s :
         mk::march_ray(host_rays[ray], host_grid.view(), options.march, static_cast<int64_t>(ray))) {
      const auto value = field(s, static_cast<int>(ray));
      counted.push_back(through >= options.early_stop_eps ? 1 : 0);
      const double passing = std::exp(-double{value.density} * s.width()),
                   weight = counted.back() * through * (1 - passing);
      if (counted.back() != 0) through *= passing;
      kept.push_back({by_color[2 * ray] * value.values[0] + by_color[2 * ray + 1] * value.values[1] +
                          by_depth[ray] * s.midpoint(),
                      weight, through});
      tints.insert(tints.end(), {weight * by_color[2 * ray], weight * by_color[2 * ray + 1]});
      marched.add(s.t_start, s.t_end);
    }
    marched.end_ray();
    slopes.resize(counted.size());
    double behind = through * (by_color[2 * ray] * backdrop[2 * ray] +
                               by_color[2 * ray + 1] * backdrop[2 * ray + 1] - by_opacity[ray]);
    for (size_t row = counted.size(); !kept.empty(); kept.pop_back()) {
      --row;
      const auto [slope, weight, passed] = kept.back();
      // Per unit of width, so that the tolerance's absolute part excuses nothing.
      slopes[row] = counted[row] * (passed * slope - behind);
      behind += weight * slope;
    }
  }

  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, cells);
  const auto color = upload_as(on, by_color), opacity = upload_as(on, by_opacity),
             depth = upload_as(on, by_depth), background = upload_as(on, backdrop),
             t_starts = on.upload(marched.t_starts);
  const auto offsets = on.upload(marched.offsets);
  auto gradients = on.upload(std::vector<mk::field_values<2>>(counted.size()));
  auto words = on.template allocate<uint64_t>(gradients.size());
  auto calls = on.template allocate<float>(gradients.size());
  const gradient_recorder recorder{offsets.data(), t_starts.data(), gradients.data(), {words, 8.0f}};
  options.background = mk::interleaved<2>(background);
  on.run([&] {
    MARCHKIT_TRY(mk::clear_sums(on.executor, recorder.calls));
    MARCHKIT_TRY(mk::render_backward(on.executor, rays.batch(), grid.view(), field, recorder, options,
                                     {mk::interleaved<2>(color), opacity, depth}));
    return mk::read_sums(on.executor, recorder.calls, calls);
  });
  reals found_slopes, found_tints;
  for (const mk::field_values<2>& gradient : gradients.to_host()) {
    const size_t row = found_slopes.size();
    found_slopes.push_back(gradient.density / (double{marched.t_ends[row]} - marched.t_starts[row]));
    found_tints.insert(found_tints.end(), {gradient.values[0], gradient.values[1]});
  }
  CHECK(counted.size() > 100);
  CHECK(download(calls) == counted);
  CHECK_GRADIENT(found_slopes, slopes);
  CHECK_GRADIENT(found_tints, tints);
}

struct voxel_fog {
  mk::volume_view<float> density;

  MARCHKIT_HOST_DEVICE mk::radiance operator()(const mk::sample& s) const {
    return {density.trilinear(s.position), s.position};
  }
};

struct voxel_fog_backward {
  mk::volume_layout layout;
  mk::fixed_sums sums;

  MARCHKIT_HOST_DEVICE void operator()(const mk::sample& s, const mk::radiance& gradient) const {
    sums.add_trilinear(layout.corners_at(s.position), 0, gradient.density);
  }
};

}  // namespace

BACKEND_TEST("render's backward pass hands back each sample that was composited, once") {
  dice draw(1);
  auto rays = random_rays(draw, 40, 3.0f, 7.0f);
  rays.insert(rays.end(), {{vec3(), vec3()}, {vec3(9.0f), vec3(1.0f), 0.0f, 1.0f}});
  for (const mk::grid_shape& shape : {mk::grid_shape{uneven_box, {30, 24, 19}},
                                      {uneven_box, {10, 14, 9}, 2},
                                      {uneven_box, {20, 20, 20}, 1, mk::contraction_kind::sphere}}) {
    const oracle::grid grid = random_grid(draw, shape, 0.8f);
    mk::render_options options{stepping(0.01f), 0.0f};
    check_gradients(on, rays, grid, {2.0f, 0.4f}, options);
    options = {stepping(0.01f, shape.levels > 1 ? 0.01f : 0.0f), 0.3f};
    options.march.jitter = true;
    options.march.max_samples_per_ray = 45;
    check_gradients(on, rays, grid, {3.0f}, options);
  }
}

BACKEND_TEST("render's backward pass takes long rays in chunks, and large batches") {
  dice draw(2);
  std::vector<mk::ray> rays;
  for (const int samples : {223, 224, 225, 256, 257, 513, 1000, 3400})
    rays.push_back({{-0.9f, 0.25f, 0.25f}, {1.0f, 0.0f, 0.0f}, 0.0f, static_cast<float>(samples) / 2048});
  check_gradients(on, rays, full_grid(), {1.0f}, {stepping(1.0f / 2048), 0.0f});
  check_gradients(on, rays, random_grid(draw, {unit_box, {200, 1, 1}}, 1.0f), {9.0f},
                  {stepping(1.0f / 2048), 0.01f});
  rays = random_rays(draw, 60);
  rays.resize(32769, {vec3(9.0f), vec3(1.0f)});
  rays.back() = along_x;
  check_gradients(on, rays, random_grid(draw, {uneven_box, {30, 24, 19}}, 0.8f), {2.0f}, {stepping(0.02f)});
}

BACKEND_TEST("a volume's gradient through render matches finite differences") {
  dice draw(3);
  const std::vector<mk::ray> host_rays = random_rays(draw, 30);
  oracle::volume host = random_volume(draw, {3, 2, 3}, 1, 0, 3);
  const mk::no_grid region{uneven_box};
  const mk::render_options options{stepping(0.05f), 0.0f, 0.25f};
  const reals upstream = random_reals(3 * host_rays.size(), -1, 1, 1);
  const auto loss = [&] {
    double sum = 0;
    for (size_t ray = 0; ray < host_rays.size(); ++ray) {
      double through = 1;
      for (const mk::sample& s : mk::march_ray(host_rays[ray], region, options.march)) {
        const double passing = std::exp(-host.sum(host.trilinear(oracle::widen(s.position))) * s.width());
        for (int c = 0; c < 3; ++c) sum += upstream[3 * ray + c] * through * (1 - passing) * s.position[c];
        through *= passing;
      }
      for (int c = 0; c < 3; ++c) sum += upstream[3 * ray + c] * through * 0.25;
    }
    return sum;
  };
  reals expected;
  for (double& value : host.values) {
    const double kept = value;
    value = kept + 1e-5;
    const double above = loss();
    value = kept - 1e-5;
    expected.push_back((above - loss()) / 2e-5);
    value = kept;
  }

  const uploaded_rays rays(on, host_rays);
  uploaded_volume<float, Executor> volume(on, host);
  const auto grad = upload_as(on, upstream);
  auto words = on.template allocate<uint64_t>(host.cells());
  auto out = on.template allocate<float>(host.cells());
  const voxel_fog field{volume.template view<1>()};
  const voxel_fog_backward backward{volume.layout(), {words, 1e3f}};
  const auto attempt = [&](const mk::render_options& chosen, const mk::render_gradients& gradients) {
    return mk::render_backward(on.executor, rays.batch(), region, field, backward, chosen, gradients);
  };
  CHECK(refused(attempt({}, {}), "options.step"));
  CHECK(refused(attempt(options, {grad}), "gradients.color"));
  CHECK(refused(attempt(options, {{}, grad}), "gradients.opacity"));
  CHECK(refused(attempt(options, {{}, {}, grad}), "gradients.depth"));
  CHECK(untouched(words));
  on.run([&] {
    MARCHKIT_TRY(mk::clear_sums(on.executor, backward.sums));
    MARCHKIT_TRY(mk::render_backward(on.executor, {}, region, field, backward, options, {}));
    MARCHKIT_TRY(attempt(options, {mk::interleaved<3>(grad)}));
    return mk::read_sums(on.executor, backward.sums, out);
  });
  CHECK_GRADIENT(out.to_host(), expected);
}
