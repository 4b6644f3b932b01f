#include <marchkit/batch/surface.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace testing;

double exact_neus(double f, double c, double width, double s) {
  const double p = 1 / (1 + std::exp(-s * (f - c * width / 2))),
               n = 1 / (1 + std::exp(-s * (f + c * width / 2)));
  return std::clamp((p - n + 1e-5) / (p + 1e-5), 0.0, 1.0);
}

double exact_volsdf(double f, double s) {
  return s * (0.5 + (f < 0 ? -0.5 : 0.5) * std::expm1(-s * std::fabs(f)));
}

/// function(i) at the live samples, and its slope in each of the variables that it reads.
template <class Function>
struct per_sample {
  const ray_shape& shape;
  const reals& grad;
  Function function;

  reals values() const {
    reals result(shape.capacity);
    shape.each_sample([&](int /*ray*/, int i) { result[i] = function(i); });
    return result;
  }
  reals slopes(reals& x) const {
    reals result(shape.capacity);
    shape.each_sample([&](int /*ray*/, int i) {
      result[i] = grad[i] * oracle::slope(x[i], [&] { return function(i); }, 1e-8);
    });
    return result;
  }
  reals total_slope(double& s) const {
    return {oracle::slope(s, [&] { return oracle::dot(grad, values()); })};
  }
};

}  // namespace

BACKEND_TEST("NeuS alpha matches float64, and its gradients finite differences") {
  for (ray_shape shape : {mixed_shape(), long_shape(), ray_shape("no rays", {}), ray_shape::of_dense(3, 5)}) {
    INFO(shape.name);
    device_rays rays(on, shape);
    reals f = shape.random_rows(-0.5, 0.5, 3), c = shape.random_rows(-1, 0.2, 4);
    const reals grad = shape.random_rows(-0.2, 1, 5);
    double s = 30;
    const auto distances = upload_as(on, f), slopes = upload_as(on, c), upstream = upload_as(on, grad),
               sharpness = upload_as(on, {s});
    auto alpha = rays.per_sample(), by_f = rays.per_sample(), by_c = rays.per_sample(),
         by_start = rays.per_sample(), by_end = rays.per_sample(), by_s = on.template allocate<float>(1);
    auto scratch = on.template allocate<uint8_t>(mk::surface_scratch_bytes(rays.samples));
    on.run([&] {
      MARCHKIT_TRY(mk::compute_neus_alpha(on.executor, rays.samples, distances, slopes, 30.0f, alpha));
      return mk::compute_neus_alpha_backward(on.executor, rays.samples, distances, slopes, sharpness.data(),
                                             upstream, {by_f, by_c, by_s.data(), by_start, by_end}, scratch);
    });
    const auto formula = [&](int i) { return exact_neus(f[i], c[i], shape.width(i), s); };
    const per_sample<decltype(formula)> exact{shape, grad, formula};
    CHECK_CLOSE(rays.written(alpha), exact.values());
    CHECK_GRADIENT(rays.written(by_f), exact.slopes(f));
    CHECK_GRADIENT(rays.written(by_c), exact.slopes(c));
    CHECK_GRADIENT(rays.written(by_start), exact.slopes(shape.t_starts));
    CHECK_GRADIENT(rays.written(by_end), exact.slopes(shape.t_ends));
    CHECK_GRADIENT(download(by_s), exact.total_slope(s));
  }
}

BACKEND_TEST("VolSDF density matches float64, and its gradients finite differences") {
  for (const ray_shape& shape : {mixed_shape(), long_shape(), ray_shape("no samples", {0}, 2, 2)}) {
    INFO(shape.name);
    device_rays rays(on, shape);
    reals f = shape.random_rows(-0.5, 0.5, 3);
    const reals grad = shape.random_rows(-0.2, 1, 5);
    double s = 12;
    const auto distances = upload_as(on, f), upstream = upload_as(on, grad), sharpness = upload_as(on, {s});
    auto density = rays.per_sample(), by_f = rays.per_sample(), by_s = on.template allocate<float>(1);
    auto scratch = on.template allocate<uint8_t>(mk::surface_scratch_bytes(rays.samples));
    on.run([&] {
      MARCHKIT_TRY(
          mk::compute_volsdf_density(on.executor, rays.samples, distances, sharpness.data(), density));
      return mk::compute_volsdf_density_backward(on.executor, rays.samples, distances, 12.0f, upstream,
                                                 {by_f, by_s.data()}, scratch);
    });
    const auto formula = [&](int i) { return exact_volsdf(f[i], s); };
    const per_sample<decltype(formula)> exact{shape, grad, formula};
    CHECK_CLOSE(rays.written(density), exact.values());
    CHECK_GRADIENT(rays.written(by_f), exact.slopes(f));
    CHECK_GRADIENT(download(by_s), exact.total_slope(s));
  }
}

TEST_CASE("surface opacity stays finite at any distance and sharpness" * doctest::test_suite("cpu")) {
  for (const float s : {1e-3f, 1.0f, 3e3f, 1e8f}) {
    for (const float f : {-mk::infinity, -1e30f, -5.0f, -1e-3f, 0.0f, 1e-3f, 5.0f, 1e30f, mk::infinity}) {
      INFO("s: ", s, ", f: ", f);
      for (const float c : {-1.0f, 0.0f, 1.0f}) {
        const mk::neus_derivatives d = mk::differentiate_neus_alpha(f, c, 0.25f, s);
        CHECK_CLOSE(reals{mk::neus_alpha(f, c, 0.25f, s)}, reals{exact_neus(f, c, 0.25, s)});
        CHECK(std::isfinite(d.by_distance + d.by_slope + d.by_width + d.by_sharpness));
      }
      const mk::volsdf_derivatives d = mk::differentiate_volsdf_density(f, s);
      CHECK_CLOSE(reals{mk::volsdf_density(f, s)}, reals{exact_volsdf(f, s)});
      CHECK(std::isfinite(d.by_distance + d.by_sharpness));
    }
  }
  // Subtracting the sigmoids, or 1/2 from 1/2, would lose these.
  CHECK(relative_error({mk::neus_alpha(0.125f, -1.0f, 1e-5f, 8.0f)}, {exact_neus(0.125, -1, 1e-5, 8)}) <
        1e-5);
  CHECK(relative_error({mk::volsdf_density(2.0f, 16.0f)}, {8 * std::exp(-32.0)}) < 1e-5);
}

TEST_CASE("the sharpness's gradient covers millions of 16-bit samples" * doctest::test_suite("cpu")) {
  constexpr int n = 2500000;
  const mk::bfloat16 inside = mk::from_float<mk::bfloat16>(-100.0f);
  const float one = 1.0f;
  float total = 0.0f;
  mk::workspace<mk::cpu> scratch;
  mk::check(mk::compute_volsdf_density_backward(mk::cpu{}, mk::segments::dense(1, n),
                                                mk::strided(&inside, n, 0), 5.0f, mk::strided(&one, n, 0),
                                                {{}, &total}, scratch));
  CHECK(total == n);
}

BACKEND_TEST("surface opacity refuses bad arguments") {
  device_rays rays(on, tiny_shape());
  auto out = rays.per_sample();
  const auto& ex = on.executor;
  const auto& x = rays.t_starts;
  for (const float s : {0.0f, -1.0f, mk::infinity, std::nanf("")})
    CHECK(refused(mk::compute_volsdf_density(ex, rays.samples, x, s, out), "sharpness"));
  CHECK(refused(mk::compute_neus_alpha(ex, rays.samples, x, x, nullptr, out), "sharpness"));
  CHECK(refused(mk::compute_neus_alpha(ex, rays.samples, x, x.first(2), 1.0f, out), "slopes"));
  CHECK(refused(mk::compute_neus_alpha(ex, rays.samples.layout, x, x, 1.0f, out), "samples.t_starts"));
  CHECK(refused(mk::compute_neus_alpha_backward(ex, rays.samples, x, x, 1.0f, {}, {out}, {}), "grad_alpha"));
  CHECK(refused(mk::compute_volsdf_density_backward(ex, rays.samples, x, 1.0f, x, {{}, out.data()}, {}),
                "scratch"));
  CHECK(untouched(out));
}

TEST_CASE("NeuS stays finite on an endless interval" * doctest::test_suite("cpu")) {
  for (const float distance : {0.0f, 2.0f, mk::infinity}) {
    for (const float slope : {0.0f, -1.0f}) {
      const mk::neus_derivatives endless = mk::differentiate_neus_alpha(distance, slope, mk::infinity, 8.0f);
      const mk::neus_derivatives wide = mk::differentiate_neus_alpha(distance, slope, 1e6f, 8.0f);
      CHECK_CLOSE(
          reals{endless.alpha, endless.by_distance, endless.by_width, endless.by_sharpness, endless.by_slope},
          reals{wide.alpha, wide.by_distance, wide.by_width, wide.by_sharpness, 0});
    }
  }
}
