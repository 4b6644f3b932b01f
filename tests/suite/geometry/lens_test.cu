#include <array>

#include <marchkit/batch/rays.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;

constexpr int points = 200;

/// OpenCV's formulas in float64.
std::array<double, 2> distorted(const mk::lens& l, double x, double y) {
  const double r = std::hypot(x, y), a = std::atan(r);
  if (l.model == mk::lens_model::fisheye) {
    const double radius =
        a + l.k1 * std::pow(a, 3) + l.k2 * std::pow(a, 5) + l.k3 * std::pow(a, 7) + l.k4 * std::pow(a, 9);
    return {r > 0 ? x * radius / r : 0, r > 0 ? y * radius / r : 0};
  }
  const auto series = [r](double p, double q, double s) {
    return 1 + p * r * r + q * std::pow(r, 4) + s * std::pow(r, 6);
  };
  const double low = series(l.k1, l.k2, l.k3);
  const double f =
      l.model == mk::lens_model::polynomial ? low + l.k4 * std::pow(r, 8) : low / series(l.k4, l.k5, l.k6);
  return {f * x + 2 * l.p1 * x * y + l.p2 * (r * r + 2 * x * x),
          f * y + 2 * l.p2 * x * y + l.p1 * (r * r + 2 * y * y)};
}

/// Both ways, where `lenses` is what the library gets and lens_at(i) what it means.
template <class Executor, class Lenses, class LensAt>
void check_both_ways(const backend<Executor>& on, const Lenses& lenses, LensAt lens_at) {
  reals ideal = random_reals(size_t{2} * points, -0.9, 0.9, 1), bent;
  ideal[0] = ideal[1] = 0;
  for (size_t i = 0; i < points; ++i) {
    for (const double value : distorted(lens_at(i), ideal[2 * i], ideal[2 * i + 1])) bent.push_back(value);
  }
  auto forward = upload_as(on, ideal), backward = upload_as(on, bent);
  auto seen = on.template allocate<uint8_t>(points), found = on.template allocate<uint8_t>(points);
  on.run([&] {
    MARCHKIT_TRY(mk::distort_points(on.executor, lenses, mk::interleaved<2>(forward),
                                    mk::interleaved<2>(forward), seen));
    return mk::undistort_points(on.executor, lenses, mk::interleaved<2>(backward), {},
                                mk::interleaved<2>(backward), found);
  });
  CHECK_CLOSE(download(forward), bent);
  CHECK_CLOSE(download(backward), ideal);
  CHECK(seen.to_host() == std::vector<uint8_t>(points, 1));
  CHECK(found.to_host() == std::vector<uint8_t>(points, 1));
}

mk::camera camera_with(const mk::lens& optics, float focal) {
  mk::camera result = mk::camera::pinhole(16, 12, focal, mk::pose::look_at({1, 2, 3}, {0, 0.5f, 0}));
  result.lens = optics;
  return result;
}

}  // namespace

BACKEND_TEST("one lens distorts and undistorts as OpenCV's formulas say") {
  for (const mk::lens& l :
       {mk::lens{}, mk::lens::radial_tangential(-0.2f, 0.06f, 0.004f, -0.003f),
        mk::lens::radial_tangential(0.6f, 0.1f, -0.01f, 0.02f, 0.03f, 0.2f, -0.02f, 0.01f),
        mk::lens::polynomial(-0.1f, 0.05f, -0.02f, 0.05f, 0.01f, -0.02f), mk::lens::fisheye(),
        mk::lens::fisheye(0.1f, -0.05f, 0.02f, -0.004f)}) {
    check_both_ways(on, l, [&](size_t /*i*/) { return l; });
  }
}

BACKEND_TEST("each point can have its own lens, with the later coefficients left out") {
  for (const auto model : {mk::lens_model::radial_tangential, mk::lens_model::fisheye}) {
    for (const int channels : {1, model == mk::lens_model::fisheye ? 4 : 8}) {
      const reals k = random_reals(size_t{points} * channels, 0, 0.02, 2);
      const auto coefficients = upload_as(on, k);
      check_both_ways(on, mk::lens_array{model, mk::interleaved(coefficients, channels)}, [&](size_t i) {
        std::array<float, 8> c{};
        for (int j = 0; j < channels; ++j) c[j] = static_cast<float>(k[i * channels + j]);
        return model == mk::lens_model::fisheye
                   ? mk::lens::fisheye(c[0], c[1], c[2], c[3])
                   : mk::lens::radial_tangential(c[0], c[1], c[2], c[3], c[4], c[5], c[6], c[7]);
      });
    }
  }
}

BACKEND_TEST("a polynomial lens's k4 multiplies the eighth power of the radius") {
  const mk::lens l = mk::lens::polynomial(-0.1f, 0.05f, -0.02f, 0.05f);
  CHECK_CLOSE(reals{l.distort(0.6f, 0.4f).x, l.distort(0.6f, 0.4f).y}, reals{0.57742, 0.38495});
  const auto row = upload_as(on, reals{-0.1, 0.05, -0.02, 0.05, 0.01, -0.02});
  check_both_ways(
      on, mk::lens_array{mk::lens_model::polynomial, {row.data(), points, 6, 0, 1}},
      [](size_t /*i*/) { return mk::lens::polynomial(-0.1f, 0.05f, -0.02f, 0.05f, 0.01f, -0.02f); });
  CHECK(refused(validate(mk::lens{mk::lens_model::polynomial, 0, 0, 0, 0, 0, 0, 0.1f}), "lens"));
}

TEST_CASE("a lens reports folds and searches that do not converge" * doctest::test_suite("cpu")) {
  const mk::lens barrel = mk::lens::radial_tangential(-1.0f / 3);  // r - r^3 / 3 peaks at 2/3 for r = 1.
  CHECK((barrel.distort(0.99f, 0).valid && !barrel.distort(1.01f, 0).valid && !barrel.distort(3, 0).valid));
  CHECK((barrel.undistort(0.66f, 0).valid && !barrel.undistort(0.67f, 0).valid));
  CHECK(!barrel.undistort(0.6f, 0, {1e-6f, 2}).valid);
  CHECK((!barrel.undistort(NAN, 0).valid && !barrel.distort(0, mk::infinity).valid));

  const mk::lens rising_again = mk::lens::radial_tangential(-0.6f, 0.1f);  // Falls from r = 0.83 to 1.71.
  CHECK((!rising_again.distort(2.5f, 0).valid && !rising_again.undistort(3, 0).valid));

  // The image of 1.1 lies past the fold, where a search that starts from it finds the wrong root.
  const mk::lens pincushion = mk::lens::radial_tangential(1, -0.5f);
  const mk::lens_point root = pincushion.undistort(static_cast<float>(distorted(pincushion, 1.1, 0)[0]), 0);
  CHECK(root.valid);
  CHECK_CLOSE(reals{root.x, root.y}, reals{1.1, 0});

  const mk::lens fisheye = mk::lens::fisheye();
  const mk::vec3 backwards = fisheye.unproject(2, 0);
  CHECK_CLOSE(reals{backwards.x, backwards.y, backwards.z}, reals{std::sin(2), 0, std::cos(2)});
  CHECK((!fisheye.undistort(2, 0).valid && fisheye.unproject(3.2f, 0) == mk::vec3()));
}

BACKEND_TEST("camera rays go through their pixels, or are not valid") {
  const mk::lens barrel = mk::lens::radial_tangential(-1.0f / 3);
  for (const mk::camera& source :
       {camera_with({}, 10), camera_with(barrel, 10), camera_with(mk::lens::fisheye(0.01f), 4)}) {
    auto origins = on.template allocate<mk::vec3>(source.pixels()),
         directions = on.template allocate<mk::vec3>(source.pixels());
    auto valid = on.template allocate<uint8_t>(source.pixels());
    on.run([&] { return mk::camera_rays(on.executor, source, origins, directions, valid); });
    const auto o = origins.to_host(), d = directions.to_host();
    const auto flags = valid.to_host();
    for (int i = 0; i < source.pixels(); ++i) {
      const int row = i / source.width;
      const double x = i % source.width + 0.5, y = row + 0.5;
      const bool inside = source.lens.model != barrel.model || std::hypot(x - 8, y - 6) / 10 < 2.0 / 3;
      const mk::ray r{o[i], d[i]};
      CHECK((r.valid() == inside && (flags[i] == 1) == inside));
      if (!inside) continue;
      const mk::projection p = source.project(r.at(2));
      CHECK(p.valid);
      CHECK_CLOSE(reals{p.x, p.y, length(r.direction)}, reals{x, y, 1});
    }
  }
}

TEST_CASE("a camera projects a point under either convention of axes" * doctest::test_suite("cpu")) {
  const std::array<float, 12> scaled{2, 0, 0, 1, 0, 2, 0, 0, 0, 0, 2, 0};
  mk::camera source{100, 80, 50, 60, 40, 30, mk::pose::from_matrix(scaled.data(), mk::camera_axes::opencv)};
  const mk::projection ahead = source.project({3, 4, 8});
  CHECK(ahead.valid);
  CHECK_CLOSE(reals{ahead.x, ahead.y, ahead.depth}, reals{52.5, 60, 4});
  source.to_world.axes = mk::camera_axes::opengl;
  const mk::projection behind = source.project({3, 4, 8}), up = source.project({3, 4, -8});
  CHECK((!behind.valid && behind.depth == -4 && !source.project({1, 0, 0}).valid));
  CHECK_CLOSE(reals{up.x, up.y, up.depth}, reals{52.5, 0, 4});
}

TEST_CASE("lens calls refuse bad arguments by name" * doctest::test_suite("cpu")) {
  const mk::cpu cpu;
  std::vector<float> four(4), ten(10);
  const auto two = mk::interleaved<2>(four);
  CHECK(refused(mk::distort_points(cpu, mk::lens::fisheye(NAN), two, two), "lens"));
  CHECK(refused(mk::distort_points(cpu, mk::lens{mk::lens_model::none, 0.1f}, two, two), "lens"));
  CHECK(refused(mk::validate(camera_with({mk::lens_model::fisheye, 0, 0, 0.1f}, 5)), "lens"));
  CHECK(refused(mk::distort_points(cpu, mk::lens{}, two, mk::interleaved<2>(ten)), "output"));
  CHECK(refused(
      mk::distort_points(cpu, mk::lens_array{mk::lens_model::fisheye, mk::interleaved(ten, 5)}, two, two),
      "lenses.coefficients"));
  CHECK(
      refused(mk::distort_points(cpu, mk::lens_array{mk::lens_model::none, two}, two, two), "lenses.model"));
  CHECK(refused(mk::undistort_points(cpu, mk::lens{}, two, {-1.0f}, two, {}), "options.tolerance"));
  CHECK(refused(mk::undistort_points(cpu, mk::lens{}, two, {1e-6f, 0}, two, {}), "options.max_iterations"));
}
