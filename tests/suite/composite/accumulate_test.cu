#include <marchkit/batch/accumulate.hpp>

#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

struct accumulation {
  ray_shape shape;
  int channels;
  reals weights = shape.random_weights(3), values = shape.random_rows(0, 1, 4, channels),
        grad = shape.random_per_ray(-1, 1, 5, channels);

  /// Calls visit(sample, its element, its ray's element) for each channel.
  template <class Visit>
  void each_element(Visit visit) const {
    shape.each_sample([&](int ray, int i) {
      for (int c = 0; c < channels; ++c) visit(i, i * channels + c, ray * channels + c);
    });
  }
  reals sums() const {
    reals result(grad.size());
    each_element(
        [&](int i, int own, int of_ray) { result[of_ray] += oracle::times(weights[i], values[own]); });
    return result;
  }
};

struct accumulated {
  reals sums, by_weight, by_value, spread;
};

template <class Executor>
accumulated run_accumulation(const backend<Executor>& on, const accumulation& test) {
  device_rays rays(on, test.shape);
  const auto rows = [&](auto& array) { return mk::interleaved(array, test.channels); };
  const auto weights = upload_as(on, test.weights), values = upload_as(on, test.values),
             grad = upload_as(on, test.grad);
  auto sums = rays.per_ray(test.channels), by_weight = rays.per_sample(),
       by_value = rays.per_sample(test.channels), spread = rays.per_sample(test.channels);
  on.run([&] {
    MARCHKIT_TRY(mk::accumulate(on.executor, rays.samples, weights, rows(values), rows(sums), rays.scratch));
    MARCHKIT_TRY(mk::broadcast(on.executor, rays.samples, rows(grad), rows(spread)));
    return mk::accumulate_backward(on.executor, rays.samples, weights, rows(values), rows(grad), by_weight,
                                   rows(by_value));
  });
  return {download(sums), rays.written(by_weight), rays.written(by_value, test.channels),
          rays.written(spread, test.channels)};
}

template <class Executor>
void check_accumulation(const backend<Executor>& on, const accumulation& test) {
  INFO(test.shape.name, ", channels: ", test.channels);
  const accumulated result = run_accumulation(on, test);
  reals by_weight(test.weights.size()), by_value(test.values.size()), spread(by_value);
  test.each_element([&](int i, int own, int of_ray) {
    spread[own] = test.grad[of_ray];
    by_weight[i] += test.values[own] * test.grad[of_ray];
    by_value[own] = test.weights[i] * test.grad[of_ray];
  });
  CHECK_CLOSE(result.sums, test.sums());
  CHECK_GRADIENT(result.by_weight, by_weight);
  CHECK_CLOSE(result.by_value, by_value);
  CHECK(result.spread == spread);
}

}  // namespace

BACKEND_TEST("accumulate and broadcast match float64 on every shape") {
  for (const ray_shape& shape : stress_shapes()) {
    for (const int channels : {2, 5}) check_accumulation(on, {shape, channels});
  }
}

BACKEND_TEST("accumulate and broadcast take any channel count") {
  for (const int channels : {1, 3, 4, 16, 70, 200}) check_accumulation(on, {mixed_shape(), channels});
}

BACKEND_TEST("accumulate's gradients match finite differences") {
  for (const int channels : {3, 6}) {
    accumulation test{tiny_shape(), channels};
    const accumulated result = run_accumulation(on, test);
    const auto loss = [&] { return oracle::dot(test.grad, test.sums()); };
    CHECK_GRADIENT(result.by_weight, oracle::slopes(test.weights, loss));
    CHECK_GRADIENT(result.by_value, oracle::slopes(test.values, loss));
  }
}

BACKEND_TEST("accumulate sums planar arrays without weights, when a group gets thousands of samples") {
  for (const int channels : {4, 8}) {
    accumulation test{crowded_shape(), channels};
    test.weights.assign(test.weights.size(), 1);
    const auto transposed = [&](const reals& rows) {
      reals planes(rows.size());
      for (size_t i = 0; i < rows.size(); ++i)
        planes[i % channels * (rows.size() / channels) + i / channels] = rows[i];
      return planes;
    };
    device_rays rays(on, test.shape);
    const auto values = upload_as(on, transposed(test.values));
    auto sums = rays.per_ray(channels);
    const few_groups<Executor> ex{on.executor, 2};
    on.run([&] {
      return mk::accumulate(ex, rays.samples, {}, mk::planar(values, channels), mk::planar(sums, channels),
                            rays.scratch);
    });
    CHECK_CLOSE(download(sums), transposed(test.sums()));
  }
}

BACKEND_TEST("accumulate and broadcast refuse bad arguments") {
  device_rays rays(on, tiny_shape());
  auto sums = rays.per_ray(), each = rays.per_sample(), pairs = rays.per_sample(2);
  const auto& ex = on.executor;
  const auto& x = rays.t_starts;
  CHECK(refused(mk::accumulate(ex, rays.samples, x.first(2), x, sums, {}), "weights"));
  CHECK(refused(mk::accumulate(ex, rays.samples, x, mk::interleaved(x, 0), sums, {}), "values"));
  CHECK(refused(mk::accumulate(ex, rays.samples, x, mk::interleaved(pairs, 2), sums, {}), "output"));
  CHECK(refused(mk::accumulate_backward(ex, rays.samples, x, x, x, each, {}), "grad_output"));
  CHECK(refused(mk::accumulate_backward(ex, rays.samples, x, x, sums, each, sums), "grad_values"));
  CHECK(refused(mk::broadcast(ex, rays.samples, x, each), "ray_values"));
  CHECK((untouched(sums) && untouched(each)));
}

BACKEND_TEST("a weight or a gradient of 0 contributes 0, even beside an infinite value") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    accumulation test{extreme_shape(draw), draw.one_of({1, 3, 4, 5, 16})};
    test.weights = extreme_weights(draw, test.shape);
    test.values = rows_from(
        test.shape,
        [&](int /*ray*/, int i) { return draw.chance(0.5f) ? test.shape.midpoint(i) : any_size(draw); },
        test.channels);
    test.grad = drawn(test.grad.size(), [&] { return draw.chance(0.6f) ? 0 : any_size(draw); });
    reals by_weight(test.weights.size());
    test.each_element([&](int i, int own, int of_ray) {
      by_weight[i] += oracle::times(test.grad[of_ray], test.values[own]);
    });
    const accumulated result = run_accumulation(on, test);
    CHECK_CLOSE(result.sums, test.sums());
    CHECK_CLOSE(result.by_weight, by_weight);
  }
}

BACKEND_TEST("accumulate does not drift on a long ray, with any number of channels") {
  const int samples = long_ray_samples(on);
  for (const auto& [channels, n] : {std::pair{1, samples}, {8, samples / 4}, {130, samples / 128}}) {
    const ray_shape shape = unit_steps(n).claiming(1024);
    const accumulation test{shape, channels, constant_rows(shape, 1e-6), constant_rows(shape, 0.3, channels)};
    CHECK(relative_error(run_accumulation(on, test).sums, test.sums()) < 2e-5);
  }
}
