// Sampling a volume, its adjoint, and range grids.

#include <marchkit/batch/sample_volume.hpp>
#include <marchkit/host/occupancy_grid.hpp>
#include <marchkit/host/range_grid.hpp>

#include "tests/suite/volume/volume_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using mk::volume_filter;

constexpr auto reversed = voxel_order::x_fastest_with_y_reversed;

std::vector<vec3> random_points(dice& draw, int count) {
  std::vector<vec3> points(count);
  for (vec3& p : points) p = draw.point(1.2f);
  return points;
}

std::vector<oracle::weighed_voxel> read_by(const oracle::volume& host, volume_filter filter,
                                           const oracle::point& p) {
  return filter == volume_filter::nearest ? host.nearest(p) : host.trilinear(p);
}

template <class T, class Executor>
void check_sampling(const backend<Executor>& on, const oracle::volume& host, voxel_order order) {
  dice draw(1);
  const std::vector<vec3> host_points = random_points(draw, 200);
  const auto points = on.upload(host_points);
  uploaded_volume<T, Executor> volume(on, host, order);
  const int channels = host.channels;
  for (const auto filter : {volume_filter::nearest, volume_filter::trilinear}) {
    auto values = on.template allocate<float>(points.size() * channels),
         gradients = on.template allocate<float>(3 * values.size());
    on.run([&] {
      return mk::sample_volume(on.executor, volume.view(), points, filter,
                               {mk::interleaved(values, channels), mk::interleaved(gradients, 3 * channels)});
    });
    reals expected, slopes;
    for (const vec3 p : host_points) {
      for (int c = 0; c < channels; ++c) {
        const auto value = [&](const oracle::point& at) { return host.sum(read_by(host, filter, at), c); };
        expected.push_back(value(oracle::widen(p)));
        for (int a = 0; a < 3; ++a) slopes.push_back(oracle::slope(oracle::widen(p), a, value));
      }
    }
    CHECK_GRADIENT(values.to_host(), expected);
    CHECK_GRADIENT(gradients.to_host(), slopes);
  }
}

}  // namespace

BACKEND_TEST("a volume is sampled alike in every type, order and channel count") {
  dice draw(2);
  check_sampling<float>(on, random_volume(draw, {7, 5, 6}, 5), reversed);
  check_sampling<float>(on, random_volume(draw, {1, 2, 1}), voxel_order::z_fastest);
  check_sampling<mk::float16>(on, random_volume(draw, {4, 1, 3}, 2), reversed);
  check_sampling<uint8_t>(on, random_volume(draw, {3, 4, 5}, 3, 0, 255), voxel_order::z_fastest);
  check_sampling<int16_t>(on, random_volume(draw, {3, 4, 5}, 1, -32768, 32767), reversed);
}

TEST_CASE("a view reads signed bytes and unsigned shorts, and any point") {
  const std::vector<int8_t> bytes{-128, 127};
  const std::vector<uint16_t> shorts{65535, 1};
  const mk::volume_layout layout(unit_box, {2, 1, 1});
  CHECK(mk::volume_view(layout, bytes).trilinear(vec3()) == -0.5f);
  const mk::volume_view volume(layout, shorts);
  CHECK(volume.trilinear(vec3()) == 32768.0f);
  CHECK(volume.trilinear(vec3(mk::infinity)) == 1.0f);
  CHECK(volume.trilinear(vec3(not_a_number)) == 65535.0f);
  CHECK(volume.nearest(vec3(3e38f)) == 1.0f);
  CHECK(volume.nearest(vec3(not_a_number)) == 65535.0f);
}

TEST_CASE("both gradients of a linear volume are its slope") {
  std::vector<float> values;
  for (int x = 0; x < 8; ++x) {
    for (int i = 0; i < 64; ++i) values.push_back(static_cast<float>(x + 2 * (i >> 3) - 3 * (i & 7)));
  }
  const mk::volume_view volume({{vec3(), {8, 4, 2}}, {8, 8, 8}}, values);
  CHECK(length(volume.gradient({3.3f, 2.1f, 0.9f}) - vec3(1, 4, -12)) < 1e-4f);
  CHECK(length(volume.smooth_gradient({3.3f, 2.1f, 0.9f}) - vec3(1, 4, -12)) < 1e-4f);
}

BACKEND_TEST("sampling's backward pass is its adjoint, over the live samples alone") {
  dice draw(3);
  const oracle::volume host = random_volume(draw, {5, 4, 6}, 2);
  const ray_shape shape = mixed_shape();
  const device_rays rays(on, shape);
  const reals places = shape.random_rows(-1.2, 1.2, 1, 3), upstream = shape.random_rows(-1, 1, 2, 2);
  const auto points = upload_as(on, places), grad = upload_as(on, upstream);
  uploaded_volume<float, Executor> volume(on, host, reversed), grad_volume(on, host, reversed);
  auto scratch = on.template allocate<uint8_t>(mk::scatter_scratch_bytes(host.cells(), 2));
  for (const auto filter : {volume_filter::nearest, volume_filter::trilinear}) {
    auto grad_points = rays.per_sample(3);
    on.run([&] {
      return mk::sample_volume_backward(
          on.executor, rays.samples, volume.view(), mk::interleaved<3>(points), filter,
          mk::interleaved<2>(grad), {grad_volume.view().voxels(), mk::interleaved<3>(grad_points)}, scratch);
    });
    oracle::volume expected = host.zeroed();
    reals slopes(places.size());
    shape.each_sample([&](int /*ray*/, size_t i) {
      const oracle::point p{places[3 * i], places[3 * i + 1], places[3 * i + 2]};
      for (int c = 0; c < 2; ++c) {
        expected.add(read_by(host, filter, p), c, upstream[2 * i + c]);
        const auto value = [&](const oracle::point& at) { return host.sum(read_by(host, filter, at), c); };
        for (int a = 0; a < 3; ++a) slopes[3 * i + a] += upstream[2 * i + c] * oracle::slope(p, a, value);
      }
    });
    CHECK_CLOSE(grad_volume.values(), expected.values);
    CHECK_GRADIENT(rays.written(grad_points, 3), slopes);
  }
}

BACKEND_TEST("a range grid is tight, and holds every value that sampling gives") {
  dice draw(4);
  const oracle::volume host = random_volume(draw, {8, 6, 12}, 1, -50, 50);
  uploaded_volume<int16_t, Executor> volume(on, host, reversed);
  const uploaded_volume<int16_t, mk::cpu> copy(backend<mk::cpu>(), host);
  const mk::volume_view host_view(copy.layout(), copy.voxels);
  for (const mk::grid_shape& shape : {mk::grid_shape{uneven_box, {4, 3, 2}}, {unit_box, {5, 7, 9}}}) {
    auto cells = on.template allocate<mk::value_range>(shape.cells());
    on.run([&] { return mk::build_range_grid(on.executor, volume.template view<1>(), {shape, cells}); });
    const std::vector<mk::value_range> ranges = cells.to_host();
    const mk::grid_geometry geometry(shape);
    int outside = 0, loose = 0;
    for (int i = 0; i < shape.cells(); ++i) {
      // The extremes are where the cell's faces and the planes of the voxels' centres meet.
      const vec3 lo = geometry.point_in(geometry.cell_at(i), vec3(0.0f)).point,
                 hi = geometry.point_in(geometry.cell_at(i), vec3(1.0f)).point;
      double low = HUGE_VAL, high = -HUGE_VAL;
      for (int k = 0; k < 10 * 8 * 14; ++k) {
        const int voxel[3] = {k % 10 - 1, k / 10 % 8 - 1, k / 80 - 1};
        oracle::point p{};
        for (int a = 0; a < 3; ++a)
          p[a] = std::clamp<double>(
              host.bounds.lo[a] +
                  (voxel[a] < 0 ? -99 : (voxel[a] == host.size[a] ? 99 : voxel[a] + 0.5)) * host.side(a),
              lo[a], hi[a]);
        low = std::fmin(low, host.sum(host.trilinear(p)));
        high = std::fmax(high, host.sum(host.trilinear(p)));
        const float value = host_view.trilinear(
            {static_cast<float>(p[0]), static_cast<float>(p[1]), static_cast<float>(p[2])});
        outside += value < ranges[i].low || value > ranges[i].high ? 1 : 0;
      }
      loose += ranges[i].low < low - 0.05 || ranges[i].high > high + 0.05 ? 1 : 0;
    }
    CHECK(outside == 0);
    CHECK(loose == 0);
  }
}

BACKEND_TEST("a window's grid keeps the cells that can reach it, and NaN reaches none") {
  // Four cells of four voxels each.
  const double nan = std::nan("");
  const oracle::volume host{
      unit_box, {16, 1, 1}, 1, {0, 0, 0, 0, 0, 8, 0, 0, 0, 0, 0, nan, nan, nan, nan, nan}};
  uploaded_volume<float, Executor> volume(on, host);
  mk::range_grid ranges(on.executor, volume.template view<1>(), 4);
  mk::occupancy_grid grid(on.executor, ranges.shape(), mk::occupancy::full);
  const auto occupied = [&](mk::value_range window) {
    auto cells = on.template allocate<uint8_t>(4);
    on.run([&] {
      MARCHKIT_TRY(mk::build_grid_in_window(on.executor, ranges, window, grid));
      return mk::export_grid(on.executor, grid, cells);
    });
    return cells.to_host();
  };
  using flags = std::vector<uint8_t>;
  CHECK(occupied({-mk::infinity, mk::infinity}) == flags{1, 1, 1, 0});
  CHECK(occupied(mk::value_range::above(0.0f)) == flags{0, 1, 0, 0});
  CHECK(occupied({8.0f, 9.0f}) == flags{0, 1, 0, 0});
  CHECK(occupied(mk::value_range::above(8.0f)) == flags{0, 0, 0, 0});
  CHECK(refused(mk::build_grid_in_window(on.executor, ranges, {1.0f, not_a_number}, grid), "window"));
  mk::occupancy_grid other(on.executor, {unit_box, {2, 2, 1}}, mk::occupancy::full);
  CHECK(refused(mk::build_grid_in_window(on.executor, ranges, {0.0f, 1.0f}, other), "grid"));
}

BACKEND_TEST("sampling and range grids refuse bad arguments by name") {
  auto voxels = on.upload(std::vector<float>(8, 1.0f));
  const auto points = on.upload(std::vector<vec3>(3));
  auto out = on.template allocate<float>(8);
  auto cells = on.template allocate<mk::value_range>(2);
  const auto sample = [&](const mk::volume_layout& layout, int rows = 3, volume_filter filter = {}) {
    return mk::sample_volume(on.executor, mk::volume_view(layout, voxels), points, filter, {out.first(rows)});
  };
  const mk::volume_layout good(unit_box, {2, 2, 2});
  CHECK(refused(sample({unit_box, {2, 0, 2}}), "volume.size"));
  CHECK(refused(sample({unit_box, {1 << 30, 1 << 30, 1 << 30}}), "volume.size"));
  CHECK(refused(sample({unit_box, {2, 2, 2}, {INT32_MIN, INT32_MAX, 1}}), "volume.strides"));
  CHECK(refused(sample({{vec3(1.0f), vec3()}, {2, 2, 2}}), "volume.bounds"));
  CHECK(refused(sample({unit_box, {2, 2, 3}}), "volume.voxels"));
  CHECK(refused(sample(good, 2), "output.values"));
  CHECK(refused(sample(good, 3, static_cast<volume_filter>(7)), "filter"));
  const mk::volume_view volume(good, voxels);
  CHECK(refused(mk::sample_volume_backward(on.executor, volume, points, {}, voxels, {out}, {}), "scratch"));
  CHECK(refused(mk::build_range_grid(on.executor, volume, {{unit_box, {1, 1, 3}}, cells}), "ranges.cells"));
  CHECK(
      refused(mk::build_range_grid(on.executor, volume, {{unit_box, {1, 1, 1}, 2}, cells}), "ranges.shape"));
  CHECK_THROWS_AS(mk::range_grid(on.executor, volume, 0), mk::error);
  CHECK((untouched(out) && untouched(cells)));
  on.run([&] { return mk::sample_volume(on.executor, volume, {}, {}, {}); });
}
