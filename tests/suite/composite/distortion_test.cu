#include <marchkit/batch/distortion.hpp>

#include "tests/support/extremes.hpp"

namespace {

using namespace testing;

struct distortion_result {
  reals loss, grad_weights;
};

template <class Executor>
distortion_result distortion(const backend<Executor>& on, const ray_shape& shape, const reals& w,
                             const reals& grad) {
  device_rays rays(on, shape);
  const auto weights = upload_as(on, w), grad_loss = upload_as(on, grad);
  auto loss = rays.per_ray(), grad_weights = rays.per_sample();
  on.run([&] {
    MARCHKIT_TRY(mk::distortion_loss(on.executor, rays.samples, weights, loss, rays.scratch));
    return mk::distortion_loss_backward(on.executor, rays.samples, weights, grad_loss, grad_weights,
                                        rays.scratch);
  });
  return {download(loss), rays.written(grad_weights)};
}

template <class Executor>
void check_against_double_sum(const backend<Executor>& on, const ray_shape& shape, const reals& w) {
  INFO(shape.name);
  const reals grad = shape.random_per_ray(-1, 1, 4);
  const distortion_result result = distortion(on, shape, w, grad);
  reals pull = oracle::distortion_pull(shape, w), loss(shape.rays());
  shape.each_sample([&](int ray, int i) {
    loss[ray] += w[i] * pull[i];
    pull[i] *= 2 * grad[ray];
  });
  CHECK(relative_error(result.loss, loss) < 2e-5);
  CHECK(relative_error(result.grad_weights, pull) < 2e-5);
}

}  // namespace

BACKEND_TEST("the distortion loss equals the double sum on every shape") {
  for (const ray_shape& shape : stress_shapes()) check_against_double_sum(on, shape, shape.random_weights(3));
}

BACKEND_TEST("the distortion loss is as accurate far along the ray") {
  ray_shape shape("far", {300, 40, 2100}, 0, 0, 5000);
  reals w = shape.random_weights(3);
  check_against_double_sum(on, shape, w);
  // Faint samples far in front and far behind must not cost the surface its precision.
  for (const int i : {0, 299}) {
    shape.t_starts[i] = i * 300.0, shape.t_ends[i] = i * 300.0 + 1;
    w[i] = static_cast<float>(1e-8);
  }
  check_against_double_sum(on, shape, w);
}

BACKEND_TEST("the distortion loss ignores padding of weight zero") {
  ray_shape shape = ray_shape::of_dense(1, 4);
  shape.t_starts = {0, 1, 0, 0}, shape.t_ends = {1, 2, 0, 0};
  CHECK_CLOSE(distortion(on, shape, {0.5, 0.5, 0, 0}, {1}).loss, reals{2.0 / 3});
}

BACKEND_TEST("the distortion gradient matches finite differences") {
  const ray_shape shape = tiny_shape();
  reals w = shape.random_rows(-0.2, 0.5, 3);
  const reals grad = shape.random_per_ray(-1, 1, 4);
  CHECK_GRADIENT(distortion(on, shape, w, grad).grad_weights,
                 oracle::slopes(w, [&] { return oracle::dot(grad, oracle::distortion(shape, w)); }));
}

BACKEND_TEST("the distortion loss refuses bad arguments") {
  device_rays rays(on, long_shape());
  auto loss = rays.per_ray(), each = rays.per_sample();
  const auto& ex = on.executor;
  const auto& w = rays.t_starts;
  CHECK(refused(mk::distortion_loss(ex, rays.samples.layout, w, loss, rays.scratch), "samples.t_starts"));
  CHECK(refused(mk::distortion_loss(ex, rays.samples, w.first(9), loss, rays.scratch), "weights"));
  CHECK(refused(mk::distortion_loss(ex, rays.samples, w, each, rays.scratch), "loss"));
  CHECK(refused(mk::distortion_loss(ex, rays.samples, w, loss, {}), "scratch"));
  CHECK(refused(mk::distortion_loss_backward(ex, rays.samples, w, w, each, rays.scratch), "grad_loss"));
  CHECK(refused(mk::distortion_loss_backward(ex, rays.samples, w, loss, {}, rays.scratch), "grad_weights"));
  CHECK((untouched(loss) && untouched(each)));
}

BACKEND_TEST("the distortion loss and its gradient match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const ray_shape shape = extreme_shape(draw);
    const reals w = extreme_weights(draw, shape),
                grad = drawn(shape.rays(), [&] { return draw.one_of({0.0f, draw.uniform(-1, 1), 1e6f}); });
    reals pull = oracle::distortion_pull(shape, w), loss(shape.rays());
    shape.each_sample([&](int ray, int i) {
      loss[ray] += oracle::times(w[i], pull[i]);
      pull[i] = oracle::times(2 * grad[ray], pull[i]);
    });
    const distortion_result result = distortion(on, shape, w, grad);
    CHECK_CLOSE(result.loss, loss);
    CHECK_CLOSE(result.grad_weights, pull);
  }
}

BACKEND_TEST("an endless interval of no weight adds no distortion") {
  const ray_shape shape = ray_with_edges({0, 1, 2, HUGE_VAL, HUGE_VAL});
  const distortion_result result = distortion(on, shape, {0.5, 0.5, 0, 0}, {1});
  CHECK_CLOSE(result.loss, reals{2.0 / 3});
  CHECK_CLOSE(result.grad_weights, reals{4.0 / 3, 4.0 / 3, HUGE_VAL, HUGE_VAL});
}

BACKEND_TEST("the distortion loss does not drift on the longest ray") {
  const ray_shape shape = unit_steps(long_ray_samples(on));
  const double w = as_float(0.7 / shape.count(1));
  reals pull(shape.capacity), loss(3);
  shape.each_sample([&](int ray, int i) {
    const double before = i - shape.offsets[ray], after = shape.count(ray) - 1 - before;
    pull[i] = w * (before * (before + 1) + after * (after + 1) + 2.0 / 3);
    loss[ray] += w * pull[i] / 2;
  });
  for (const ray_shape& layout : {shape, shape.claiming(1024)}) {
    const distortion_result result = distortion(on, layout, constant_rows(shape, w), {1, 1, 1});
    CHECK_CLOSE(result.loss, loss);
    CHECK_CLOSE(result.grad_weights, pull);
  }
}
