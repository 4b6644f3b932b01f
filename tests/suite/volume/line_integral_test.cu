// Line integrals, their back-projection and their gradients to the rays.

#include <numeric>

#include <marchkit/batch/line_integral.hpp>

#include "tests/suite/march/march_hostile.hpp"
#include "tests/suite/volume/volume_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

constexpr auto reversed = voxel_order::x_fastest_with_y_reversed;

/// From outside and inside, cut short, along the axes, missing and not valid.
std::vector<mk::ray> assorted_rays(dice& draw, int count) {
  std::vector<mk::ray> rays = random_rays(draw, count, 2.0f);
  for (size_t i = 0; i < rays.size(); i += 3) {
    rays[i].t_min = draw.uniform(-1.0f, 1.5f);
    rays[i].t_max = rays[i].t_min + draw.uniform(0.0f, 2.0f);
  }
  rays.insert(rays.end(), {along_x,
                           {{0.1f, 0.2f, 0.33f}, {0.0f, -0.0f, -3.0f}, -mk::infinity},
                           {vec3(9.0f), vec3(1.0f)},
                           {vec3(), vec3()},
                           {vec3(not_a_number), vec3(1.0f)}});
  return rays;
}

template <int Channels, class T, class Executor>
std::vector<float> projected(const backend<Executor>& on, const std::vector<mk::ray>& host_rays,
                             uploaded_volume<T, Executor>& volume) {
  const uploaded_rays rays(on, host_rays);
  const auto view = volume.template view<Channels>();
  auto out = on.template allocate<float>(rays.rays.size() * view.channels());
  on.run([&] {
    return mk::line_integrals(on.executor, rays.batch(), view, mk::interleaved(out, view.channels()));
  });
  return out.to_host();
}

template <class T, int Channels, class Executor>
void check_integrals(const backend<Executor>& on, const std::vector<mk::ray>& rays,
                     const oracle::volume& host, voxel_order order) {
  reals expected;
  for (const mk::ray& r : rays) {
    const auto cells = host.crossed(r);
    for (int c = 0; c < host.channels; ++c) expected.push_back(host.sum(cells, c));
  }
  uploaded_volume<T, Executor> volume(on, host, order);
  CHECK_CLOSE(projected<Channels>(on, rays, volume), expected);
}

template <class Executor>
reals back_projected(const backend<Executor>& on, const std::vector<mk::ray>& host_rays,
                     const reals& host_weights, const oracle::volume& like) {
  const uploaded_rays rays(on, host_rays);
  const auto weights = upload_as(on, host_weights);
  uploaded_volume<float, Executor> volume(on, like, reversed);
  auto scratch = on.template allocate<uint8_t>(mk::scatter_scratch_bytes(like.cells(), like.channels));
  on.run([&] {
    return mk::back_project(on.executor, rays.batch(), mk::interleaved(weights, like.channels), volume.view(),
                            scratch);
  });
  return volume.values();
}

}  // namespace

BACKEND_TEST("line integrals sum each cell times its length") {
  dice draw(1);
  const std::vector<mk::ray> rays = assorted_rays(draw, 60);
  check_integrals<float, 1>(on, rays, random_volume(draw, {9, 7, 11}, 1, 0, 4), voxel_order::z_fastest);
  check_integrals<float, 1>(on, rays, random_volume(draw, {1, 1, 1}, 1, 1, 4), reversed);
  check_integrals<float, 1>(on, rays, random_volume(draw, {2, mk::limits::resolution, 1}, 1, 3, 4), reversed);
  check_integrals<uint8_t, mk::dynamic_channels>(on, rays, random_volume(draw, {6, 9, 5}, 6, 0, 4), reversed);
}

BACKEND_TEST("a large batch, with a lane for each ray, is projected both ways") {
  dice draw(2);
  std::vector<mk::ray> rays = assorted_rays(draw, 100);
  rays.resize((1 << 16) + 1, {vec3(9.0f), vec3(1.0f)});
  rays.insert(rays.end(), 7, along_x);  // Neighbours in the same voxels.
  const oracle::volume host = random_volume(draw, {9, 7, 11}, 1, 0, 4);
  check_integrals<float, 1>(on, rays, host, reversed);
  const reals weights = random_reals(rays.size(), -1, 1, 1);
  oracle::volume expected = host.zeroed();
  for (size_t i = 0; i < rays.size(); ++i) expected.add(host.crossed(rays[i]), 0, weights[i]);
  CHECK_CLOSE(back_projected(on, rays, weights, host), expected.values);
}

BACKEND_TEST("back-projection is the adjoint, with the same bits in any order of the rays") {
  dice draw(3);
  std::vector<mk::ray> rays = assorted_rays(draw, 150);
  const oracle::volume host = random_volume(draw, {6, 9, 5}, 2);
  reals weights = random_reals(2 * rays.size(), -1, 1, 2);
  oracle::volume expected = host.zeroed();
  for (size_t i = 0; i < weights.size(); ++i) {
    expected.add(host.crossed(rays[i / 2]), static_cast<int>(i % 2), weights[i]);
    if (i % 2 == 1) weights[i] = std::ldexp(weights[i], -80);  // Each channel has a unit of its own.
  }
  const reals forwards = back_projected(on, rays, weights, host);
  reals rescaled = forwards;
  for (size_t i = 1; i < rescaled.size(); i += 2) rescaled[i] = std::ldexp(rescaled[i], 80);
  CHECK_CLOSE(rescaled, expected.values);
  std::reverse(rays.begin(), rays.end());
  std::reverse(weights.begin(), weights.end());
  for (size_t i = 0; i < weights.size(); i += 2) std::swap(weights[i], weights[i + 1]);
  CHECK(back_projected(on, rays, weights, host) == forwards);
}

BACKEND_TEST("NaN in a voxel or a weight reaches only what it touches") {
  const double nan = std::nan("");
  const oracle::volume host{unit_box, {2, 2, 1}, 1, {1, nan, 2, 3}};
  const std::vector<mk::ray> rays{
      along_x, {{-2.0f, -0.5f, 0.0f}, {1.0f, 0.0f, 0.0f}}, {vec3(9.0f), vec3(1.0f)}};
  uploaded_volume<float, Executor> volume(on, host);
  const std::vector<float> sums = projected<1>(on, rays, volume);
  CHECK((std::isnan(sums[0]) && sums[1] == 3 && sums[2] == 0));
  const reals back = back_projected(on, rays, {nan, 5, nan}, host);
  CHECK((back[0] == 5 && std::isnan(back[1]) && back[2] == 5 && std::isnan(back[3])));
  CHECK(back_projected(on, {}, {}, host) == reals(4));
}

BACKEND_TEST("the gradients of line integrals to the rays match finite differences") {
  dice draw(4);
  const std::vector<mk::ray> host_rays = assorted_rays(draw, 60);
  const oracle::volume host = random_volume(draw, {6, 9, 5}, 2, 0, 4);
  const reals upstream = random_reals(2 * host_rays.size(), -1, 1, 3);
  const uploaded_rays rays(on, host_rays);
  const auto grad = upload_as(on, upstream);
  uploaded_volume<float, Executor> volume(on, host, reversed);
  auto origins = on.template allocate<float>(3 * rays.rays.size()),
       directions = on.template allocate<float>(origins.size());
  on.run([&] {
    return mk::line_integrals_backward(on.executor, rays.batch(), volume.view(), mk::interleaved<2>(grad),
                                       {mk::interleaved<3>(origins), mk::interleaved<3>(directions)});
  });
  reals by_origin, by_direction;
  for (size_t i = 0; i < host_rays.size(); ++i) {
    const mk::ray& r = host_rays[i];
    const oracle::point o = oracle::widen(r.origin), d = oracle::widen(r.direction);
    const auto loss = [&](const oracle::point& origin, const oracle::point& direction) {
      const auto cells = host.crossed(origin, direction, r.t_min, r.t_max);
      return r.valid() ? upstream[2 * i] * host.sum(cells, 0) + upstream[2 * i + 1] * host.sum(cells, 1) : 0;
    };
    for (int a = 0; a < 3; ++a) {
      by_origin.push_back(oracle::slope(o, a, [&](const oracle::point& moved) { return loss(moved, d); }));
      by_direction.push_back(oracle::slope(d, a, [&](const oracle::point& moved) { return loss(o, moved); }));
    }
  }
  CHECK_GRADIENT(origins.to_host(), by_origin);
  CHECK_GRADIENT(directions.to_host(), by_direction);
}

BACKEND_TEST("projection stays within the volume whatever the rays hold") {
  dice draw(5);
  for (uint64_t seed = 0; seed < 40; ++seed) {
    const hostile_scene scene(seed, 30);
    oracle::volume host = random_volume(draw, scene.grid.shape.resolution, 1, 1, 1);
    host.bounds = scene.grid.shape.bounds;
    uploaded_volume<float, Executor> volume(on, host, reversed);
    const std::vector<float> sums = projected<1>(on, scene.rays, volume);
    const reals back = back_projected(on, scene.rays, reals(sums.size(), 1), host);
    // Both add up the same lengths, none of which is negative.
    const double total = std::accumulate(sums.begin(), sums.end(), 0.0);
    CAPTURE(seed);
    CHECK(*std::min_element(back.begin(), back.end()) >= 0);
    CHECK(relative_error({std::accumulate(back.begin(), back.end(), 0.0)}, {total}) < 1e-4);
  }
}

BACKEND_TEST("projection skips masked rays, and refuses bad arguments by name") {
  const uploaded_rays uploaded(on, {along_x, along_x});
  const auto mask = on.upload(std::vector<uint8_t>{0, 1});
  mk::ray_batch rays = uploaded.batch();
  rays.mask = mask;
  auto voxels = on.upload(std::vector<float>{1, 2});
  auto out = on.template allocate<float>(2);
  const mk::volume_view volume({unit_box, {2, 1, 1}}, voxels);
  const mk::volume_view too_long({unit_box, {mk::limits::resolution + 1, 1, 1}, {0, 0, 0}}, voxels);
  mk::workspace scratch(on.executor);
  CHECK(refused(mk::line_integrals(on.executor, rays, volume, out.first(1)), "integrals"));
  CHECK(refused(mk::line_integrals(on.executor, rays, too_long, out), "volume.size"));
  CHECK(refused(mk::back_project(on.executor, rays, mk::interleaved<2>(out), volume, scratch), "weights"));
  CHECK(refused(mk::back_project(on.executor, rays, out, volume, {}), "scratch"));
  CHECK(refused(mk::line_integrals_backward(on.executor, rays, volume, out.first(1), {}), "grad_integrals"));
  CHECK(untouched(out));
  CHECK(voxels.to_host() == std::vector<float>{1, 2});
  on.run([&] {
    MARCHKIT_TRY(mk::line_integrals(on.executor, {}, volume, {}));
    return mk::line_integrals(on.executor, rays, volume, out);
  });
  CHECK(out.to_host() == std::vector<float>{0, 3});
}
