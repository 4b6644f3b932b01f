// Crossings of packed values against their definition, and surfaces of fields against closed forms.

#include <marchkit/batch/crossing.hpp>
#include <marchkit/batch/find_surface.hpp>
#include <marchkit/host/occupancy_grid.hpp>

#include "tests/suite/march/march_harness.hpp"
#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using mk::crossing_kind;
using mk::ray_end;

struct crossing {
  double t = HUGE_VAL;
  int row = -1;
};

crossing first_crossing_of(const ray_shape& shape, int ray, const reals& values,
                           const mk::crossing_options& options) {
  for (int i = shape.offsets[ray]; i + 1 < shape.offsets[ray + 1]; ++i) {
    const double f0 = values[i] - options.level, f1 = values[i + 1] - options.level;
    if (std::isnan(f0) || std::isnan(f1) || (f0 > 0) == (f1 > 0)) continue;
    if (options.kind == (f0 > 0 ? crossing_kind::rising : crossing_kind::falling)) continue;
    if (shape.t_starts[i + 1] > shape.t_ends[i]) return {shape.t_starts[i + 1], i};
    return {shape.midpoint(i) + (shape.midpoint(i + 1) - shape.midpoint(i)) * f0 / (f0 - f1), i};
  }
  return {};
}

template <class T, class Executor>
void check_crossings(const backend<Executor>& on, ray_shape shape, crossing_kind kind) {
  CAPTURE(shape.name);
  dice draw(1);
  // Most neighbours touch. The level is crossed about twice on a ray, however long.
  reals values = rounded_to<T>(shape.random_rows(1, 2, 1));
  shape.each_sample([&](int ray, int i) {
    if (i > shape.offsets[ray] && draw.chance(0.7f)) shape.t_starts[i] = shape.t_ends[i - 1];
    if (draw.chance(1.5f / static_cast<float>(shape.count(ray) + 2)))
      values[i] = draw.one_of({0.5, 0.25, -3.0, std::nan("")});
  });
  const mk::crossing_options options{0.5f, kind};
  const reals upstream = shape.random_per_ray(-1, 1, 2);
  device_rays rays(on, shape);
  const auto stored = upload_as<T>(on, values);
  const auto grad = upload_as(on, upstream);
  auto t = rays.per_ray();
  auto rows = rays.template per_ray<int32_t>();
  auto grad_values = rays.template per_sample<T>();
  on.run([&] {
    MARCHKIT_TRY(mk::first_crossing(on.executor, rays.samples, stored, options, {t, rows}, rays.scratch));
    return mk::first_crossing_backward(on.executor, rays.samples, stored, options, rows, grad, grad_values);
  });
  reals places, expected_rows, slopes(values.size());
  for (int ray = 0; ray < shape.rays(); ++ray) {
    const crossing found = first_crossing_of(shape, ray, values, options);
    places.push_back(found.t);
    expected_rows.push_back(found.row);
    for (int i = found.row; found.row >= 0 && i < found.row + 2; ++i) {
      // Downwards, so that a value at the level stays on its side.
      reals moved = values;
      moved[i] -= 1e-7;
      slopes[i] = upstream[ray] * (found.t - first_crossing_of(shape, ray, moved, options).t) / 1e-7;
    }
  }
  CHECK_CLOSE(t.to_host(), places);
  CHECK(download(rows) == expected_rows);
  if constexpr (std::is_same_v<T, float>) CHECK_GRADIENT(rays.written(grad_values), slopes);
}

constexpr float radius = 0.6f;

struct ball_distance {
  float overstated = 1.0f;
  MARCHKIT_HOST_DEVICE float operator()(vec3 p) const { return overstated * (length(p) - radius); }
};

struct near_ball {
  MARCHKIT_HOST_DEVICE bool operator()(vec3 p) const { return fabsf(length(p) - radius) < 0.12f; }
};

/// The nearer or the farther root, or infinity.
double ball_root(const mk::ray& r, int sign) {
  const oracle::point o = oracle::widen(r.origin), d = oracle::widen(r.direction);
  double a = 0, b = 0, c = -double{radius} * radius;
  for (int i = 0; i < 3; ++i) a += d[i] * d[i], b += o[i] * d[i], c += o[i] * o[i];
  return b * b > a * c ? (-b + sign * std::sqrt(b * b - a * c)) / a : HUGE_VAL;
}

/// From outside the ball. None grazes it.
std::vector<mk::ray> rays_at_ball() {
  dice draw(2);
  std::vector<mk::ray> rays;
  for (const mk::ray& r : random_rays(draw, 150)) {
    const float passing = length(cross(r.origin, normalize(r.direction)));
    if (length(r.origin) > 1.8f && std::fabs(passing - radius) > 0.05f) rays.push_back(r);
  }
  return rays;
}

reals roots(const std::vector<mk::ray>& rays, int sign) {
  reals result;
  for (const mk::ray& r : rays) result.push_back(ball_root(r, sign));
  return result;
}

template <class Executor>
struct surface_arrays {
  mk::buffer<float, Executor> t;
  mk::buffer<int32_t, Executor> evaluations;
  mk::buffer<ray_end, Executor> endings;

  surface_arrays(const backend<Executor>& on, size_t rays)
      : t(on.template allocate<float>(static_cast<int64_t>(rays))),
        evaluations(on.template allocate<int32_t>(t.size())),
        endings(on.template allocate<ray_end>(t.size())) {}
  mk::surface_outputs view() { return {t, evaluations, endings}; }
  int work() const {
    int total = 0;
    for (const int count : evaluations.to_host()) total += count;
    return total;
  }
  bool all_complete() const { return endings.to_host() == std::vector<ray_end>(t.size(), ray_end::complete); }
};

}  // namespace

BACKEND_TEST("first_crossing finds each ray's first pair about the level, and its gradient") {
  for (const ray_shape& shape : stress_shapes()) check_crossings<float>(on, shape, crossing_kind::any);
  check_crossings<float>(on, crowded_shape(), crossing_kind::rising);
  check_crossings<mk::float16>(on, mixed_shape(), crossing_kind::falling);
}

BACKEND_TEST("first_crossing stays within its arrays, and refuses bad arguments by name") {
  device_rays rays(on, corrupt_shape(1));
  const auto values = upload_as(on, random_reals(2400, -1, 1, 1));
  auto t = rays.per_ray(), grad = rays.per_sample();
  auto rows = rays.template per_ray<int32_t>();
  const auto attempt = [&](mk::span<const float> input, mk::crossing_options options,
                           mk::crossing_outputs output) {
    return mk::first_crossing(on.executor, rays.samples, input, options, output, rays.scratch);
  };
  CHECK(refused(attempt(values.first(9), {}, {t}), "values"));
  CHECK(refused(attempt(values, {not_a_number}, {t}), "options.level"));
  CHECK(refused(attempt(values, {0.0f, static_cast<crossing_kind>(3)}, {t}), "options.kind"));
  CHECK(refused(attempt(values, {}, {t, rows.first(1)}), "output.indices"));
  CHECK(refused(mk::first_crossing_backward(on.executor, rays.samples, values, {}, rows, t, grad.first(1)),
                "grad_values"));
  CHECK((untouched(t) && untouched(grad)));
  on.run([&] { return attempt(values, {}, {t, rows}); });
  for (const int32_t row : rows.to_host()) CHECK((row >= -1 && row < 2399));
}

BACKEND_TEST("find_surface meets a ball where the closed form does, from either side") {
  const std::vector<mk::ray> host_rays = rays_at_ball();
  const uploaded_rays rays(on, host_rays);
  const mk::occupancy_grid shell(on.executor, {unit_box, {32, 32, 32}}, near_ball{});
  surface_arrays out(on, host_rays.size());
  for (const auto kind : {crossing_kind::any, crossing_kind::falling, crossing_kind::rising}) {
    // The level is that of a ball whose distance is scaled.
    const mk::surface_options options{stepping(0.11f), {0.0f, kind}, 1e-3f};
    on.run([&] {
      return mk::find_surface(on.executor, rays.batch(), shell, ball_distance{-3.0f}, options, out.view());
    });
    CHECK_CLOSE(out.t.to_host(), roots(host_rays, kind == crossing_kind::falling ? 1 : -1));
    CHECK(out.all_complete());
  }
  const mk::surface_options hurried{stepping(0.11f), {}, 0.0f, 2};
  on.run([&] {
    return mk::find_surface(on.executor, rays.batch(), shell, ball_distance{}, hurried, out.view());
  });
  const std::vector<ray_end> endings = out.endings.to_host();
  for (size_t i = 0; i < endings.size(); ++i)
    CHECK(endings[i] == (std::isinf(ball_root(host_rays[i], -1)) ? ray_end::complete : ray_end::step_limit));
}

BACKEND_TEST("sphere tracing meets a ball, and calls the field less where it jumps") {
  const std::vector<mk::ray> host_rays = rays_at_ball();
  const uploaded_rays rays(on, host_rays);
  const mk::occupancy_grid shell(on.executor, {unit_box, {32, 32, 32}}, near_ball{});
  const mk::no_grid everywhere{{vec3(-4.0f), vec3(4.0f)}};
  surface_arrays jumped(on, host_rays.size()), walked(on, host_rays.size());
  const mk::sphere_trace_options options{2e-6f, 0.5f};
  on.run([&] {
    MARCHKIT_TRY(
        mk::sphere_trace(on.executor, rays.batch(), shell, ball_distance{2.0f}, options, jumped.view()));
    return mk::sphere_trace(on.executor, rays.batch(), everywhere, ball_distance{2.0f}, options,
                            walked.view());
  });
  CHECK_CLOSE(jumped.t.to_host(), roots(host_rays, -1));
  CHECK_CLOSE(walked.t.to_host(), roots(host_rays, -1));
  CHECK((jumped.all_complete() && walked.all_complete()));
  CHECK(3 * jumped.work() < 2 * walked.work());

  surface_arrays out(on, 2);
  const uploaded_rays two(on, {along_x, {vec3(), vec3()}});
  const auto trace = [&](mk::sphere_trace_options chosen) {
    return mk::sphere_trace(on.executor, two.batch(), everywhere, ball_distance{2.0f}, chosen, out.view());
  };
  const auto find = [&](const mk::surface_options& chosen) {
    return mk::find_surface(on.executor, two.batch(), shell, ball_distance{}, chosen, out.view());
  };
  CHECK(refused(trace({-1.0f}), "options.tolerance"));
  CHECK(refused(trace({0.1f, 0.0f}), "options.scale"));
  CHECK(refused(trace({0.1f, 1.0f, -1}), "options.max_steps"));
  CHECK(refused(find({}), "options.step"));
  CHECK(refused(find({stepping(0.1f), {}, not_a_number}), "options.tolerance"));
  CHECK(refused(find({stepping(0.1f), {}, 0.1f, -1}), "options.max_rounds"));
  CHECK(refused(mk::sphere_trace(on.executor, rays.batch(), shell, ball_distance{2.0f}, {}, out.view()),
                "output.t"));
  CHECK(untouched(out.t));
  on.run([&] { return trace({1e-4f, 0.01f, 5}); });
  CHECK(out.t.to_host() == std::vector<float>(2, mk::infinity));
  CHECK(out.evaluations.to_host() == std::vector<int32_t>{5, 0});
  CHECK(out.endings.to_host() == std::vector<ray_end>{ray_end::step_limit, ray_end::invalid});
}

namespace {

struct plane_at {
  float x;
  MARCHKIT_INLINE float operator()(vec3 p) const { return p.x - x; }
};

struct plane_in_hole {
  float missing = not_a_number;
  MARCHKIT_INLINE float operator()(vec3 p) const { return fabsf(p.x) < 0.3f ? missing : p.x; }
};

}  // namespace

TEST_CASE("a surface search takes NaN, a start inside and a surface at a grid's face") {
  const mk::no_grid region{unit_box};
  const plane_in_hole hole;
  CHECK_FALSE(mk::find_surface(along_x, region, hole, {stepping(0.1f)}));
  CHECK(mk::sphere_trace({vec3(), vec3(1.0f)}, region, hole, {}).ending == ray_end::invalid);
  CHECK(mk::sphere_trace({vec3(), vec3(1.0f), 0.1f}, region, ball_distance{}, {}).t == 0.1f);
  // The surface lies before the first sample's midpoint.
  const plane_at skin{-0.99f};
  CHECK(mk::find_surface(along_x, region, skin, {stepping(0.25f)}).t == doctest::Approx(1.01).epsilon(1e-5));
}
