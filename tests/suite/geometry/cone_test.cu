// Cones, against integrals over a frustum and differences of the contraction in float64.

#include <marchkit/batch/cones.hpp>

#include "tests/oracle/volume.hpp"
#include "tests/suite/march/march_harness.hpp"
#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using matrix = std::array<oracle::point, 3>;

struct frustum {
  oracle::point mean;
  matrix covariance{};

  /// A disc of radius r has the variance r^2 / 4 on each axis, and a mass that grows with t^2.
  frustum(const mk::ray& r, double radius, double t0, double t1) {
    const auto moment = [&](int k) {
      return 3 * (std::pow(t1, k + 3) - std::pow(t0, k + 3)) /
             ((k + 3) * (std::pow(t1, 3) - std::pow(t0, 3)));
    };
    const double along = moment(2) - moment(1) * moment(1), across = radius * radius * moment(2) / 4;
    const oracle::point d = oracle::widen(r.direction);
    const double size = d[0] * d[0] + d[1] * d[1] + d[2] * d[2];
    mean = oracle::point_at(r, moment(1));
    for (int i = 0; i < 9; ++i)
      covariance[i / 3][i % 3] =
          (along - across / size) * d[i / 3] * d[i % 3] + (i / 3 == i % 3 ? across : 0);
  }
};

matrix jacobian_at(mk::contraction_kind kind, const oracle::point& p) {
  matrix j{};
  for (int i = 0; i < 9; ++i)
    j[i / 3][i % 3] = oracle::slope(
        p, i % 3, [&](const oracle::point& at) { return oracle::contract(uneven_box, kind, at)[i / 3]; });
  return j;
}

constexpr mk::contraction_kind kinds[] = {mk::contraction_kind::box, mk::contraction_kind::tanh,
                                          mk::contraction_kind::sphere, mk::contraction_kind::cube};

template <class Executor>
struct cone_scene {
  ray_shape shape{"cones", {0, 3, 1, 140, 0, 9}, 3, 5, 0.0f};
  dice draw{1};
  std::vector<mk::ray> host_rays = random_rays(draw, shape.rays());
  reals host_radii = shape.random_per_ray(0.01, 0.3, 1);
  uploaded_rays<Executor> rays;
  device_rays<Executor> in;
  mk::buffer<float, Executor> radii;

  explicit cone_scene(const backend<Executor>& on)
      : rays(on, host_rays), in(on, shape), radii(upload_as(on, host_radii)) {}
  frustum at(int ray, int i) const {
    return {host_rays[ray], host_radii[ray], shape.t_starts[i], shape.t_ends[i]};
  }
};

}  // namespace

TEST_CASE("a frustum's moments are the published ones, also when it is far, thin or empty") {
  const auto moments = mk::cone_moments::of(2, 3), thin = mk::cone_moments::of(0x1p40f, 0x1p40f + 0x1p20f),
             none = mk::cone_moments::of(0, 0);
  CHECK(relative_error({moments.t, moments.along, moments.across}, {2.5657895, 0.0798823, 1.6657895}) < 1e-6);
  CHECK(relative_error({thin.along, thin.across}, {0x1p40 / 12, 0x1p78}) < 1e-5);
  CHECK((none.t == 0 && none.along == 0 && none.across == 0));
  CHECK(mk::cone_point({vec3(1.0f), vec3()}, 1, 0, 0, 2).position == vec3(1.0f));
}

BACKEND_TEST("cone Gaussians have the frusta's moments, in the world and under every contraction") {
  const cone_scene<Executor> s(on);
  for (int k = -1; k < 4; ++k) {
    CAPTURE(k);
    auto means = s.in.per_sample(3), variances = s.in.per_sample(3), covariances = s.in.per_sample(9);
    const mk::cone_options options{k >= 0, {uneven_box, kinds[std::max(k, 0)]}};
    on.run([&] {
      return mk::cone_gaussians(
          on.executor, s.rays.batch(), s.radii, s.in.samples, options,
          {mk::interleaved<3>(means), mk::interleaved<3>(variances), mk::interleaved<9>(covariances)});
    });
    const reals found = s.in.written(covariances, 9), diagonals = s.in.written(variances, 3);
    reals places(diagonals.size());
    double worst = 0;
    s.shape.each_sample([&](int ray, int i) {
      const frustum f = s.at(ray, i);
      const matrix j = k < 0 ? matrix{{{1, 0, 0}, {0, 1, 0}, {0, 0, 1}}} : jacobian_at(kinds[k], f.mean);
      reals expected(9);
      for (int n = 0; n < 81; ++n)
        expected[n / 9] += j[n / 27][n / 3 % 3] * f.covariance[n / 3 % 3][n % 3] * j[n / 9 % 3][n % 3];
      for (int c = 0; c < 9; ++c)
        worst = std::fmax(
            worst, std::fabs(found[9 * i + c] - expected[c]) / (expected[0] + expected[4] + expected[8]));
      for (int c = 0; c < 3; ++c) {
        places[3 * i + c] = (k < 0 ? f.mean : oracle::contract(uneven_box, kinds[k], f.mean))[c];
        CHECK(diagonals[3 * i + c] == found[9 * i + 4 * c]);
      }
    });
    CHECK(worst < 1e-4);
    CHECK_CLOSE(s.in.written(means, 3), places);
  }
}

BACKEND_TEST("six points have the frustum's mean and variances, however they are turned") {
  const cone_scene<Executor> s(on);
  const auto points = [&](const mk::cone_options& options) {
    auto positions = s.in.per_sample(18), deviations = s.in.per_sample(6);
    on.run([&] {
      return mk::cone_points(on.executor, s.rays.batch(), s.radii, s.in.samples, options,
                             {mk::interleaved<3>(positions), deviations});
    });
    return std::pair{s.in.written(positions, 18), s.in.written(deviations, 6)};
  };
  for (const bool jitter : {false, true}) {
    const auto found = points({false, {}, jitter, {7}});
    double worst = 0;
    s.shape.each_sample([&](int ray, int i) {
      const frustum f = s.at(ray, i);
      const vec3 ahead = normalize(s.host_rays[ray].direction);
      const double trace = f.covariance[0][0] + f.covariance[1][1] + f.covariance[2][2];
      double along = 0, across = 0, expected_along = 0;
      vec3 mean;
      for (int n = 0; n < 9; ++n) expected_along += ahead[n / 3] * f.covariance[n / 3][n % 3] * ahead[n % 3];
      for (int row = 6 * i; row < 6 * i + 6; ++row) {
        const auto offset = [&](int c) { return static_cast<float>(found.first[3 * row + c] - f.mean[c]); };
        const vec3 v{offset(0), offset(1), offset(2)};
        const double distance = length(cross(v, ahead));
        mean += v * (1.0f / 6);
        along += dot(v, ahead) * dot(v, ahead) / 6;
        across += distance * distance / 6;
        worst = std::fmax(worst, std::fabs(found.second[row] - distance / 2) / std::sqrt(trace));
      }
      worst = std::max({worst, length(mean) / std::sqrt(trace), std::fabs(along - expected_along) / trace,
                        std::fabs(along + across - trace) / trace});
    });
    CHECK(worst < 1e-3);
  }
  const auto world = points({});
  CHECK(points({false, {}, true, {7}}) != points({false, {}, true, {8}}));
  for (const auto kind : kinds) {
    reals places(world.first.size()), deviations(world.second.size());
    for (size_t row = 6 * size_t{3}; row < 6 * static_cast<size_t>(s.shape.offsets.back()); ++row) {
      const oracle::point p{world.first[3 * row], world.first[3 * row + 1], world.first[3 * row + 2]};
      const matrix j = jacobian_at(kind, p);
      double determinant = 0;
      for (int c = 0; c < 3; ++c) {
        places[3 * row + c] = oracle::contract(uneven_box, kind, p)[c];
        determinant +=
            j[0][c] * (j[1][(c + 1) % 3] * j[2][(c + 2) % 3] - j[1][(c + 2) % 3] * j[2][(c + 1) % 3]);
      }
      deviations[row] = world.second[row] * std::cbrt(std::fabs(determinant));
    }
    const auto found = points({true, {uneven_box, kind}});
    CHECK_CLOSE(found.first, places);
    CHECK(relative_error(found.second, deviations) < 1e-4);
  }
}

BACKEND_TEST("a pixel's radius has its variance, and cones refuse bad arguments by name") {
  mk::camera source = mk::camera::pinhole(3, 1, 100.0f, {});
  source.center_x = -73.5f;  // The middle pixel is at a depth of 0.8 on its unit ray.
  auto radii = on.template allocate<float>(3);
  CHECK(refused(mk::camera_radii(on.executor, source, radii.first(2)), "radii"));
  for (const mk::lens& lens : {mk::lens{}, mk::lens::radial_tangential(0.0f)}) {
    source.lens = lens;
    on.run([&] { return mk::camera_radii(on.executor, source, radii); });
    CHECK(relative_error({radii.read(1)}, {0.8 * 2 / (std::sqrt(12.0) * 100)}) < 1e-3);
  }
  source.lens = mk::lens::fisheye();
  // A pixel spans 1 / f along the radius, and sin(angle) / angle of that around it.
  CHECK(relative_error({source.radius_through(1.5f, 0.5f)},
                       {(1 + std::sin(0.75) / 0.75) / (std::sqrt(12.0) * 100)}) < 1e-3);

  const cone_scene<Executor> s(on);
  auto out = s.in.per_sample();
  CHECK(refused(mk::cone_gaussians(on.executor, s.rays.batch(), -1.0f, s.in.samples, {}, {}), "radii"));
  CHECK(refused(mk::cone_gaussians(on.executor, s.rays.batch(), radii, s.in.samples, {}, {}), "radii"));
  CHECK(refused(mk::cone_gaussians(on.executor, s.rays.batch(), 0.1f, s.in.samples, {true}, {}),
                "options.map.bounds"));
  CHECK(refused(mk::cone_points(on.executor, s.rays.batch(), 0.1f, s.in.samples, {}, {{}, out}),
                "output.deviations"));
  CHECK(untouched(out));
}
