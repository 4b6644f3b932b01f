#include <marchkit/batch/depth.hpp>

#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

struct moments {
  reals expected, variance;
};

moments exact_moments(const oracle::packed_rays& s, const reals& w, double min_opacity) {
  reals divisor(s.rays());
  moments result{divisor, divisor};
  s.each_sample([&](int ray, int i) { divisor[ray] += w[i]; });
  for (double& z : divisor) z = std::fmax(z, min_opacity);
  s.each_sample(
      [&](int ray, int i) { result.expected[ray] += oracle::times(w[i], s.midpoint(i)) / divisor[ray]; });
  s.each_sample([&](int ray, int i) {
    const double deviation =
        std::isinf(result.expected[ray]) ? HUGE_VAL : s.midpoint(i) - result.expected[ray];
    result.variance[ray] += oracle::times(w[i], deviation * deviation) / divisor[ray];
  });
  return result;
}

reals exact_median(const oracle::packed_rays& s, const reals& w) {
  reals median(s.rays()), sum(s.rays());
  s.each_sample([&](int ray, int i) {
    if (sum[ray] >= 0.5) return;
    sum[ray] += w[i];
    median[ray] = static_cast<float>(s.midpoint(i));
  });
  return median;
}

template <class Executor>
moments run_moments(const backend<Executor>& on, const ray_shape& shape, const reals& w,
                    mk::depth_options options = {}) {
  device_rays rays(on, shape);
  const auto weights = upload_as(on, w);
  auto expected = rays.per_ray(), variance = rays.per_ray();
  on.run([&] {
    return mk::depth_moments(on.executor, rays.samples, weights, options, {expected, variance}, rays.scratch);
  });
  return {download(expected), download(variance)};
}

template <class Executor>
reals run_median(const backend<Executor>& on, const ray_shape& shape, const reals& w) {
  device_rays rays(on, shape);
  const auto weights = upload_as(on, w);
  auto median = rays.per_ray();
  on.run([&] { return mk::median_depth(on.executor, rays.samples, weights, median, rays.scratch); });
  return download(median);
}

struct moment_slopes {
  reals by_weight, by_start, by_end;
};

template <class Executor>
moment_slopes run_gradients(const backend<Executor>& on, const ray_shape& shape, const reals& w,
                            const moments& grad, mk::depth_options options = {}) {
  device_rays rays(on, shape);
  const auto weights = upload_as(on, w), by_expected = upload_as(on, grad.expected),
             by_variance = upload_as(on, grad.variance);
  auto by_weight = rays.per_sample(), by_start = rays.per_sample(), by_end = rays.per_sample();
  on.run([&] {
    return mk::depth_moments_backward(on.executor, rays.samples, weights, options, {by_expected, by_variance},
                                      {by_weight, by_start, by_end}, rays.scratch);
  });
  return {rays.written(by_weight), rays.written(by_start), rays.written(by_end)};
}

/// The moments, and the slopes of each by the quotient rule. A slope is judged by the size of its terms.
template <class Executor>
void check_by_formula(const backend<Executor>& on, const ray_shape& shape, const reals& w) {
  const double least = mk::depth_options{}.min_opacity;
  const moments exact = exact_moments(shape, w, least), result = run_moments(on, shape, w);
  CHECK_CLOSE(result.expected, exact.expected);
  // Deviations are measured from a float, which is up to a unit in its last place from the mean.
  const auto last_place = [&](size_t ray) { return 0x1p-23 * exact.expected[ray]; };
  reals squares = exact.variance;
  for (size_t ray = 0; ray < squares.size(); ++ray) squares[ray] += std::pow(last_place(ray), 2);
  CHECK_SUMS(result.variance, exact.variance, squares);

  reals opacity(shape.rays()), spread(shape.rays());
  shape.each_sample([&](int ray, int i) {
    opacity[ray] += w[i];
    spread[ray] += oracle::times(w[i], std::fabs(shape.midpoint(i) - exact.expected[ray]));
  });
  const reals zeros(w.size()), none(shape.rays()), ones(shape.rays(), 1.0);
  moment_slopes of_mean{zeros, zeros, zeros}, of_variance = of_mean;
  reals mean_size = zeros, variance_size = zeros, edge_size = zeros;
  shape.each_sample([&](int ray, int i) {
    const double mean = exact.expected[ray], z = std::fmax(opacity[ray], least),
                 variance = exact.variance[ray];
    if (std::isinf(mean)) return;
    const bool faint = opacity[ray] < least;
    const double m = shape.midpoint(i), deviation = m - mean,
                 reach = std::fabs(deviation) + spread[ray] / z + last_place(ray);
    // The sum of w (m - mean), over z. It is 0 unless z is the constant.
    const double lean = mean * (1 - opacity[ray] / z);
    of_mean.by_weight[i] = (faint ? m : deviation) / z;
    of_mean.by_start[i] = w[i] / z / 2;
    of_variance.by_weight[i] =
        std::isinf(m) ? m : (deviation * deviation - (faint ? 2 * lean * m : variance)) / z;
    of_variance.by_start[i] = oracle::times(w[i] / z, deviation - lean);
    mean_size[i] = reach / z;
    variance_size[i] = (reach * reach + (faint ? 2 * lean * m : squares[ray])) / z;
    edge_size[i] = oracle::times(w[i] / z, reach + lean);
  });
  const moment_slopes mean_slopes = run_gradients(on, shape, w, {ones, none}),
                      variance_slopes = run_gradients(on, shape, w, {none, ones});
  CHECK_SUMS(mean_slopes.by_weight, of_mean.by_weight, mean_size);
  CHECK_CLOSE(mean_slopes.by_start, of_mean.by_start);
  // Some of these are too large for a float.
  for (double& slope : of_variance.by_weight) slope = as_float(slope);
  CHECK_SUMS(variance_slopes.by_weight, of_variance.by_weight, variance_size);
  CHECK_SUMS(variance_slopes.by_end, of_variance.by_start, edge_size);
}

/// At every `stride`-th sample.
template <class Executor>
void check_gradients(const backend<Executor>& on, ray_shape shape, float min_opacity, int stride) {
  INFO(shape.name, ", min_opacity: ", min_opacity);
  reals w = shape.random_weights(3);
  const moments grad{shape.random_per_ray(-1, 1, 4), shape.random_per_ray(-1, 1, 5)};
  const moment_slopes slopes = run_gradients(on, shape, w, grad, {min_opacity});
  const auto loss = [&] {
    const moments result = exact_moments(shape, w, min_opacity);
    return oracle::dot(grad.expected, result.expected) + oracle::dot(grad.variance, result.variance);
  };
  const auto compare = [&](const reals& all, reals& inputs) {
    reals actual, expected;
    for (size_t i = 0; i < all.size(); i += stride) {
      actual.push_back(all[i]);
      expected.push_back(shape.live(i) ? oracle::slope(inputs[i], loss, 1e-5) : 0.0);
    }
    CHECK_GRADIENT(actual, expected);
  };
  compare(slopes.by_weight, w);
  compare(slopes.by_start, shape.t_starts);
  compare(slopes.by_end, shape.t_ends);
}

}  // namespace

BACKEND_TEST("depth statistics match float64 on every shape") {
  for (const ray_shape& shape : stress_shapes()) {
    INFO(shape.name);
    const reals w = shape.random_weights(3);
    const moments result = run_moments(on, shape, w),
                  exact = exact_moments(shape, w, mk::depth_options{}.min_opacity);
    CHECK_CLOSE(result.expected, exact.expected);
    CHECK_CLOSE(result.variance, exact.variance);
    CHECK(run_median(on, shape, w) == exact_median(shape, w));
  }
}

BACKEND_TEST("the depth variance is as accurate far along the ray") {
  ray_shape shape("far", {300, 40, 2100}, 0, 0, 5000);
  reals w = shape.random_weights(3);
  shape.t_starts[0] = 0, shape.t_ends[0] = 1, w[0] = static_cast<float>(1e-9);
  CHECK(relative_error(run_moments(on, shape, w).variance, exact_moments(shape, w, 1e-7).variance) < 2e-5);
}

BACKEND_TEST("faint rays are divided by the least opacity") {
  const ray_shape shape = tiny_shape();
  reals w = shape.random_weights(3);
  w[2] = w[3] = w[4] = 0;
  const moments result = run_moments(on, shape, w, {2.0f}), exact = exact_moments(shape, w, 2);
  CHECK_CLOSE(result.expected, exact.expected);
  CHECK_CLOSE(result.variance, exact.variance);
  CHECK(run_moments(on, shape, w).expected[0] == 0);
}

BACKEND_TEST("the median is the first sample to reach one half, else the last") {
  const ray_shape shape = ray_shape::of_dense(4, 4);
  const reals w{0.25,       0.25,  0, 0.5, /**/ 0.75,         -0.5, 0.5, 0,
                /**/ 0.125, 0.125, 0, 0,   /**/ std::nan(""), 0.25, 1,   0};
  CHECK_CLOSE(run_median(on, shape, w),
              reals{shape.midpoint(1), shape.midpoint(4), shape.midpoint(11), shape.midpoint(14)});
}

BACKEND_TEST("depth gradients match finite differences") {
  check_gradients(on, tiny_shape(), 1e-7f, 1);
  check_gradients(on, tiny_shape(), 2.0f, 1);
  check_gradients(on, long_shape(), 1e-7f, 37);
  check_gradients(on, {"far", {40, 9}, 0, 0, 3000}, 1e-7f, 1);
}

BACKEND_TEST("depth statistics stay within their arrays whatever the offsets hold") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const ray_shape shape = corrupt_shape(seed);
    device_rays rays(on, shape);
    const auto weights = rays.filled(shape.capacity);
    auto guarded = on.template allocate<float>(shape.rays() + 8), each = rays.per_sample();
    const mk::span<float> depth = guarded.first(shape.rays());
    on.run([&] {
      MARCHKIT_TRY(mk::median_depth(on.executor, rays.samples, weights, depth, rays.scratch));
      MARCHKIT_TRY(mk::depth_moments(on.executor, rays.samples, weights, {}, {depth}, rays.scratch));
      return mk::depth_moments_backward(on.executor, rays.samples, weights, {}, {depth}, {each},
                                        rays.scratch);
    });
    const auto host = guarded.to_host();
    CHECK(untouched(host, host.size() - 8));
  }
}

BACKEND_TEST("depth statistics refuse bad arguments") {
  device_rays rays(on, tiny_shape());
  auto out = rays.per_ray(), each = rays.per_sample();
  const auto& ex = on.executor;
  const auto& w = rays.t_starts;
  CHECK(refused(mk::depth_moments(ex, rays.samples, w, {0.0f}, {out}, {}), "options.min_opacity"));
  CHECK(refused(mk::depth_moments(ex, rays.samples, w, {}, {out, each}, {}), "output.variance"));
  CHECK(refused(mk::depth_moments_backward(ex, rays.samples, w, {}, {w}, {each}, {}), "gradients.expected"));
  CHECK(refused(mk::depth_moments_backward(ex, rays.samples, w, {}, {}, {each, out}, {}), "output.t_starts"));
  CHECK(refused(mk::median_depth(ex, rays.samples, w.first(3), out, {}), "weights"));
  CHECK(refused(mk::median_depth(ex, rays.samples, w, each, {}), "median"));
  CHECK((untouched(out) && untouched(each)));
}

BACKEND_TEST("depth statistics and their gradients match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const ray_shape shape = extreme_shape(draw);
    check_by_formula(on, shape, extreme_weights(draw, shape));
  }
  CHECK_CLOSE(run_median(on, ray_with_edges({2e38, 3e38}), {1}), reals{2.5e38});
}

BACKEND_TEST("depth statistics do not drift on the longest ray") {
  const ray_shape shape = unit_steps(long_ray_samples(on)).claiming(1024);
  const reals w = constant_rows(shape, 0.7 / shape.count(1));
  check_by_formula(on, shape, w);
  CHECK_CLOSE(run_median(on, shape, w), exact_median(shape, w));
}
