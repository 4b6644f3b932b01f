// Intersections, pinhole cameras and contraction.

#include <marchkit/batch/contract.hpp>
#include <marchkit/batch/rays.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using kind = mk::contraction_kind;

constexpr double missed = HUGE_VAL;

std::vector<float> flat(const std::vector<vec3>& points) {
  std::vector<float> values;
  for (const vec3& p : points) values.insert(values.end(), {p.x, p.y, p.z});
  return values;
}

/// Calls `status intersect(rays, outputs)`, and gives each pair's t_enter and t_exit in turn.
template <class Executor, class Intersect>
std::vector<float> hits(const backend<Executor>& on, const std::vector<mk::ray>& host_rays, int64_t shapes,
                        const Intersect& intersect) {
  const uploaded_rays rays(on, host_rays);
  const int64_t n = rays.batch().size() * shapes;
  auto distances = on.template allocate<float>(2 * n);
  auto hit = on.template allocate<uint8_t>(n);
  const auto pairs = mk::interleaved<2>(distances);
  on.run([&] { return intersect(rays.batch(), mk::hit_outputs{pairs.channel(0), pairs.channel(1), hit}); });
  std::vector<float> result = distances.to_host();
  std::vector<uint8_t> finite(n);
  for (int64_t i = 0; i < n; ++i) finite[i] = result[2 * i] < mk::infinity ? 1 : 0;
  CHECK(hit.to_host() == finite);
  return result;
}

void add_hit(std::vector<double>& expected, const mk::ray& r, oracle::span_of_t line) {
  const bool reached = line.start <= line.end && line.end >= r.t_min && line.start <= r.t_max;
  expected.insert(expected.end(), {reached ? line.start : missed, reached ? line.end : missed});
}

}  // namespace

BACKEND_TEST("boxes and spheres match float64") {
  dice draw(1);
  auto rays = random_rays(draw, 200);
  for (int i = 0; i < 200; i += 2)
    rays[i] = {rays[i].origin, rays[i].direction, draw.uniform(-2, 3), draw.uniform(3, 4)};
  const std::vector<mk::box> host_boxes{uneven_box, {vec3(0.2f), vec3(1.5f)}, {vec3(1.0f), vec3(-1.0f)}};
  const mk::sphere ball{{0.2f, -0.1f, 0.3f}, 0.9f};
  std::vector<double> on_boxes, on_ball;
  for (const mk::ray& r : rays) {
    for (const mk::box& b : host_boxes) add_hit(on_boxes, r, oracle::cross_level(r, {{b, {1, 1, 1}}, {}}, 0));
    double a = 0, half_b = 0, c = -double{ball.radius} * ball.radius;
    for (int axis = 0; axis < 3; ++axis) {
      const double offset = double{r.origin[axis]} - ball.center[axis], d = r.direction[axis];
      a += d * d;
      half_b += offset * d;
      c += offset * offset;
    }
    const double root = std::sqrt(half_b * half_b - a * c);
    add_hit(on_ball, r, {(-half_b - root) / a, (root - half_b) / a});
  }
  const auto boxes = on.upload(host_boxes);
  CHECK_CLOSE(hits(on, rays, 3,
                   [&](auto batch, auto out) { return mk::intersect_boxes(on.executor, batch, boxes, out); }),
              on_boxes);
  CHECK_CLOSE(hits(on, rays, 1,
                   [&](auto batch, auto out) { return mk::intersect_sphere(on.executor, batch, ball, out); }),
              on_ball);
}

BACKEND_TEST("intersections on faces, far away and with odd rays") {
  const auto with_box = [&](const mk::ray& r) {
    return hits(on, {r}, 1,
                [&](auto batch, auto out) { return mk::intersect_box(on.executor, batch, unit_box, out); });
  };
  const auto with_ball = [&](const mk::ray& r) {
    return hits(on, {r}, 1,
                [&](auto batch, auto out) { return mk::intersect_sphere(on.executor, batch, {}, out); });
  };
  using pair = std::vector<double>;
  CHECK_CLOSE(with_box({{-2, 1, -1}, {1, -0.0f, 0}}), pair{1, 3});
  CHECK_CLOSE(with_box({{-2, 0, 0}, {1, 1e-45f, -1e-9f}}), pair{1, 3});
  CHECK_CLOSE(with_box({{-2, 0, 0}, {1, 1, 0}}), pair{1, 1});
  CHECK_CLOSE(with_box({vec3(), {0, 0, -2}}), pair{-0.5, 0.5});
  CHECK_CLOSE(with_box({{-2, 1.0000001f, 0}, {1, 0, 0}}), pair{missed, missed});
  CHECK_CLOSE(with_ball({{-2, 1, 0}, {1, 0, 0}}), pair{2, 2});
  CHECK_CLOSE(with_ball({{-2, 0, 0}, {1e-30f, 0, 0}}), pair{1e30, 3e30});
  const std::vector<float> distant = with_ball({{-1e5f, 0.6f, 0}, {1, 0, 0}});
  CHECK(distant[1] - distant[0] == doctest::Approx(1.6).epsilon(0.01));
  for (const mk::ray& r : {mk::ray{vec3(), vec3()},
                           {{not_a_number, 0, 0}, {1, 0, 0}},
                           {vec3(), {mk::infinity, 0, 0}},
                           {{2, 0, 0}, {1, 0, 0}},
                           {vec3(), {1, 0, 0}, 0.5f, 0.25f}}) {
    CHECK_CLOSE(with_box(r), pair{missed, missed});
    CHECK_CLOSE(with_ball(r), pair{missed, missed});
  }
}

BACKEND_TEST("pinhole rays go through pixel centres in both conventions") {
  // A quarter turn about +y, at (1, 2, 3).
  const float matrix[] = {0, 0, 1, 1, 0, 1, 0, 2, -1, 0, 0, 3};
  for (const auto axes : {mk::camera_axes::opengl, mk::camera_axes::opencv}) {
    const mk::camera source{5, 3, 4.0f, 6.0f, 2.25f, 1.0f, mk::pose::from_matrix(matrix, axes)};
    auto origins = on.template allocate<vec3>(15), directions = on.template allocate<vec3>(15);
    on.run([&] { return mk::camera_rays(on.executor, source, origins, directions); });
    std::vector<double> expected;
    const double sign = axes == mk::camera_axes::opengl ? -1 : 1;
    for (int row = 0; row < 3; ++row) {
      for (int column = 0; column < 5; ++column) {
        const double x = (column + 0.5 - 2.25) / 4, y = sign * (row + 0.5 - 1) / 6,
                     norm = std::sqrt(x * x + y * y + 1);
        expected.insert(expected.end(), {sign / norm, y / norm, -x / norm});
      }
    }
    CHECK_CLOSE(flat(directions.to_host()), expected);
    CHECK(origins.to_host() == std::vector<vec3>(15, {1, 2, 3}));
  }
  const auto facing = mk::camera::pinhole(4, 2, 1.0f, mk::pose::look_at({3, 0, 0}, vec3(), {0, 0, 1}));
  CHECK_CLOSE(flat({facing.ray_through(2, 1).direction, facing.ray_through(4, -1).direction}),
              std::vector<double>{-1, 0, 0, -1 / 3.0, 2 / 3.0, 2 / 3.0});
}

BACKEND_TEST("orthographic rays are parallel, and equirectangular ones go all round") {
  // At (3, 0, 0) and facing the origin, so right is +y and up is +z.
  const mk::pose facing = mk::pose::look_at({3, 0, 0}, vec3(), {0, 0, 1});
  auto origins = on.template allocate<vec3>(8), directions = on.template allocate<vec3>(8);
  on.run([&] {
    return mk::camera_rays(on.executor, mk::orthographic_camera{4, 2, 0.5f, 2.0f, facing}, origins,
                           directions);
  });
  std::vector<double> places, around;
  const double pi = std::acos(-1.0);
  for (const double up : {1, -1}) {
    for (const double right : {-0.75, -0.25, 0.25, 0.75}) {
      places.insert(places.end(), {3, right, up});
      around.insert(around.end(), {-std::cos(pi * right) * std::sqrt(0.5),
                                   std::sin(pi * right) * std::sqrt(0.5), up * std::sqrt(0.5)});
    }
  }
  CHECK_CLOSE(flat(origins.to_host()), places);
  CHECK(directions.to_host() == std::vector<vec3>(8, {-1, 0, 0}));
  on.run([&] {
    return mk::camera_rays(on.executor, mk::equirectangular_camera{4, 2, facing}, origins, directions);
  });
  CHECK(origins.to_host() == std::vector<vec3>(8, {3, 0, 0}));
  CHECK_CLOSE(flat(directions.to_host()), around);
  CHECK(refused(
      mk::camera_rays(on.executor, mk::orthographic_camera{4, 2, 0.0f, 1.0f, facing}, origins, directions),
      "camera"));
  CHECK(refused(mk::camera_rays(on.executor, mk::equirectangular_camera{-4, -2, facing}, origins, directions),
                "camera"));
  CHECK(refused(mk::camera_rays(on.executor, mk::equirectangular_camera{4, 3, facing}, origins, directions),
                "origins"));
}

BACKEND_TEST("contraction, its inverse and its gradient match float64") {
  dice draw(2);
  std::vector<vec3> host_points{uneven_box.center()}, host_grads;
  for (int i = 0; i < 200; ++i) host_points.push_back(draw.point(i % 2 == 0 ? 1.0f : 4.0f));
  for (size_t i = 0; i < host_points.size(); ++i) host_grads.push_back(draw.point(1.0f));
  const auto points = on.upload(host_points);
  for (const kind name : {kind::box, kind::tanh, kind::sphere, kind::cube}) {
    CAPTURE(static_cast<int>(name));
    const mk::contraction map(uneven_box, name);
    auto unit = on.template allocate<vec3>(201), back = on.template allocate<vec3>(201),
         grads = on.upload(host_grads);
    auto valid = on.template allocate<uint8_t>(201);
    on.run([&] {
      MARCHKIT_TRY(mk::contract(on.executor, map, points, unit));
      MARCHKIT_TRY(mk::contract_inverse(on.executor, map, unit, back, valid));
      return mk::contract_backward(on.executor, map, points, grads, grads);
    });
    std::vector<double> expected, differences;
    for (size_t i = 0; i < host_points.size(); ++i) {
      const auto moved = [&](int axis, double by) {
        oracle::point x = oracle::widen(host_points[i]);
        x[axis] += by;
        return oracle::contract(uneven_box, name, x);
      };
      for (int axis = 0; axis < 3; ++axis) {
        expected.push_back(moved(0, 0)[axis]);
        differences.push_back(0);
        for (int c = 0; c < 3; ++c)
          differences.back() += host_grads[i][c] * (moved(axis, 1e-6)[c] - moved(axis, -1e-6)[c]) / 2e-6;
      }
    }
    CHECK_CLOSE(flat(unit.to_host()), expected);
    CHECK_CLOSE(flat(back.to_host()), flat(host_points));
    CHECK_CLOSE(flat(grads.to_host()), differences);
    CHECK(valid.to_host() == std::vector<uint8_t>(201, 1));
  }
}

BACKEND_TEST("contraction stays finite far away, and has no inverse outside its image") {
  const auto distant = on.upload(std::vector<vec3>{{3e38f, 0, 0}, {0, -1e25f, 0}, {0, 0, 1e19f}});
  const auto outside = on.upload(
      std::vector<vec3>{vec3(0.9f), {1, 0.5f, 0.5f}, {0.5f, -0.1f, 0.5f}, {0.5f, 0.5f, not_a_number}});
  for (const kind name : {kind::tanh, kind::sphere, kind::cube}) {
    const mk::contraction map({vec3(-0.01f), vec3(0.01f)}, name);
    auto unit = on.template allocate<vec3>(3), grads = on.template allocate<vec3>(3),
         points = on.template allocate<vec3>(4);
    auto valid = on.template allocate<uint8_t>(4);
    on.run([&] {
      MARCHKIT_TRY(mk::contract(on.executor, map, distant, unit));
      MARCHKIT_TRY(mk::contract_backward(on.executor, map, distant, unit, grads));
      return mk::contract_inverse(on.executor, map, outside, points, valid);
    });
    CHECK_CLOSE(flat(unit.to_host()), std::vector<double>{1, 0.5, 0.5, 0.5, 0, 0.5, 0.5, 0.5, 1});
    CHECK_CLOSE(std::vector<float>{grads.read(0).x, grads.read(1).y, grads.read(2).z},
                std::vector<double>(3));
    CHECK(valid.to_host() == std::vector<uint8_t>{name != kind::sphere, 0, 0, 0});
    CHECK(std::isnan(points.read(1).x));
  }
}

BACKEND_TEST("geometry calls refuse bad arguments by name, and accept empty batches") {
  const Executor& executor = on.executor;
  const uploaded_rays rays(on, {along_x, along_x});
  auto out = on.template allocate<float>(6);
  const auto two = mk::interleaved<3>(out), one = two.slice(0, 1);
  const mk::box flat_box{vec3(), {1, 0, 1}};
  const mk::contraction map(unit_box, kind::sphere);
  CHECK(refused(mk::intersect_box(executor, rays.batch(), flat_box, {out.first(2)}), "box"));
  CHECK(refused(mk::intersect_box(executor, rays.batch(), unit_box, {out.first(2), out}), "output.t_exit"));
  CHECK(refused(mk::intersect_boxes(executor, rays.batch(), {nullptr, 3}, {out}), "boxes"));
  CHECK(refused(mk::intersect_sphere(executor, rays.batch(), {vec3(), 0.0f}, {out.first(2)}), "sphere"));
  CHECK(refused(mk::camera_rays(executor, mk::camera::pinhole(2, 1, 0.0f, {}), two, two), "camera"));
  CHECK(refused(mk::camera_rays(executor, mk::camera::pinhole(-2, -1, 1.0f, {}), two, two), "camera"));
  CHECK(refused(mk::camera_rays(executor, mk::camera::pinhole(2, 1, 1.0f, {}), two, one), "directions"));
  const mk::pose aimless = mk::pose::look_at({0, 1, 0}, {0, 1, 0});
  CHECK(refused(mk::camera_rays(executor, mk::camera::pinhole(2, 1, 1.0f, aimless), two, two),
                "camera.to_world"));
  CHECK(refused(mk::contract(executor, {flat_box, kind::tanh}, two, two), "contraction.bounds"));
  CHECK(refused(mk::contract(executor, map, two, one), "unit"));
  CHECK(refused(mk::contract_inverse(executor, map, two, one), "points"));
  CHECK(refused(mk::contract_backward(executor, map, two, one, two), "grad_unit"));
  on.run([&] {
    MARCHKIT_TRY(mk::intersect_box(executor, {}, unit_box, {}));
    MARCHKIT_TRY(mk::intersect_boxes(executor, rays.batch(), {}, {}));
    MARCHKIT_TRY(mk::camera_rays(executor, mk::camera::pinhole(0, 4, 1.0f, {}), {}, {}));
    return mk::contract(executor, map, {}, {});
  });
  CHECK(untouched(out));
}

TEST_CASE("look_at gives a right-handed frame from any side, and at any scale" * doctest::test_suite("cpu")) {
  const auto check_frame = [](mk::vec3 eye, mk::vec3 up, mk::vec3 forward) {
    const mk::pose p = mk::pose::look_at(eye, {}, up);
    CHECK(length(p.to_world({0.0f, 0.0f, 1.0f}) - forward) < 1e-6f);
    CHECK(length(cross(p.x_axis, p.y_axis) - p.z_axis) < 1e-6f);
    CHECK((std::fabs(length(p.x_axis) - 1.0f) < 1e-6f && std::fabs(dot(p.x_axis, p.z_axis)) < 1e-6f));
    CHECK(validate(mk::camera::pinhole(4, 4, 1.0f, p)).ok());
  };
  const mk::vec3 y{0.0f, 1.0f, 0.0f}, slanted{1.0f, 2.0f, 3.0f};
  for (const float distance : {3.0f, 1e-30f, 1e30f}) {
    check_frame(y * distance, y, -y);
    check_frame(-y * distance, y, y);
    check_frame({distance, 0.0f, 0.0f}, {2.0f, 0.0f, 0.0f}, {-1.0f, 0.0f, 0.0f});
    check_frame(slanted * distance, slanted, -normalize(slanted));
    check_frame(slanted * distance, slanted + mk::vec3(1e-5f, 0.0f, 0.0f), -normalize(slanted));
    check_frame(slanted * distance, {}, -normalize(slanted));
  }
  CHECK(mk::pose::look_at({0, 3, 0}, {}).x_axis == mk::vec3(1.0f, 0.0f, 0.0f));
  CHECK(refused(validate(mk::camera::pinhole(4, 4, 1.0f, mk::pose::look_at(y, y))), "camera.to_world"));
}
