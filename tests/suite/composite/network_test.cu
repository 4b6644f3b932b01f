// Raw network outputs: activations, wide rows, padding, and the loss inside compositing.

#include <marchkit/batch/composite_loss.hpp>
#include <marchkit/batch/grid_update.hpp>
#include <marchkit/batch/pad_samples.hpp>
#include <marchkit/host/density_grid.hpp>

#include "tests/support/compositing.hpp"

namespace {

using namespace testing;

/// A function in float64, whose slopes are found by differences.
using curve = double (*)(double);
double exp_less_one(double x) { return std::exp(x - 1); }
double logistic(double x) { return 1 / (1 + std::exp(-x)); }
double faint_logistic(double x) { return logistic(x) / 64; }

struct faint_activation {
  MARCHKIT_HOST_DEVICE float operator()(float raw) const { return mk::logistic_activation{}(raw) / 64; }
  MARCHKIT_HOST_DEVICE float derivative(float raw) const {
    return mk::logistic_activation{}.derivative(raw) / 64;
  }
};

reals applied(reals raw, curve f) {
  for (double& x : raw) x = f(x);
  return raw;
}
reals chained(reals gradient, const reals& raw, curve f) {
  for (size_t i = 0; i < raw.size(); ++i)
    gradient[i] = std::isnan(raw[i]) ? 0 : gradient[i] * (f(raw[i] + 1e-6) - f(raw[i] - 1e-6)) / 2e-6;
  return gradient;
}

/// Half inputs and float gradients.
template <bool IsDensity, int Channels, class Executor, class Activation>
void check_activated(const backend<Executor>& on, const ray_shape& shape, const Activation& activation,
                     curve opacity_curve) {
  INFO(shape.name);
  composite_case test(shape, IsDensity, Channels);
  const reals raw_source = rounded_to<mk::float16>(shape.random_rows(-3, 2, 1)),
              raw_values = rounded_to<mk::float16>(shape.random_rows(-4, 4, 2, Channels));
  test.in.source = applied(raw_source, opacity_curve);
  test.in.values = applied(raw_values, logistic);
  test.upstream.weights = test.upstream.transmittance = test.upstream.alpha = reals(shape.capacity);
  device_rays rays(on, shape);
  const auto source = upload_as<mk::float16>(on, raw_source), values = upload_as<mk::float16>(on, raw_values);
  const auto background = upload_as(on, test.in.background), by_color = upload_as(on, test.upstream.color),
             by_opacity = upload_as(on, test.upstream.opacity), by_depth = upload_as(on, test.upstream.depth);
  auto color = rays.per_ray(Channels), grad_source = rays.per_sample(),
       grad_values = rays.per_sample(Channels);
  const mk::opacity_source<mk::float16, IsDensity, Activation> opacity{source, activation};
  const auto colors = mk::activated(mk::interleaved<Channels>(values), mk::logistic_activation{});
  const mk::composite_options options{mk::interleaved<Channels>(background)};
  const mk::sample_gradients<float, float> output{grad_source, mk::interleaved<Channels>(grad_values)};
  on.run([&] {
    MARCHKIT_TRY(mk::composite(on.executor, rays.samples, opacity, colors, options,
                               {mk::interleaved<Channels>(color)}, rays.scratch));
    return mk::composite_backward(on.executor, rays.samples, opacity, colors, options,
                                  {mk::interleaved<Channels>(by_color), by_opacity, by_depth}, output,
                                  rays.scratch);
  });
  const oracle::composite_slopes slopes = oracle::composite_backward(test.in, test.upstream);
  CHECK_CLOSE(color.to_host(), oracle::composite(test.in).color);
  CHECK_GRADIENT(rays.written(grad_source), chained(slopes.source, raw_source, opacity_curve));
  CHECK_GRADIENT(rays.written(grad_values, Channels), chained(slopes.values, raw_values, logistic));
}

/// Half the squared distance from a target in colour, and the same of opacity and depth from 0. It notes what
/// it saw.
template <int Channels>
struct noting_loss {
  const float* target;
  float* seen;
  int32_t* calls;

  MARCHKIT_HOST_DEVICE mk::ray_result<Channels> operator()(int ray,
                                                           const mk::ray_result<Channels>& found) const {
    mk::ray_result<Channels> gradient = found;
    for (int c = 0; c < Channels; ++c) {
      seen[ray * Channels + c] = found.color[c];
      gradient.color[c] -= target[ray * Channels + c];
    }
    ++calls[ray];
    return gradient;
  }
};

template <bool IsDensity, int Channels, class Executor>
void check_loss(const backend<Executor>& on, const composite_case& given) {
  INFO(given.shape.name);
  composite_case test = given;
  const ray_shape& shape = test.shape;
  const oracle::composite_arrays forward = oracle::composite(test.in);
  const reals target = shape.random_per_ray(0, 1, 3, Channels);
  test.upstream = {forward.color,         forward.opacity,       forward.depth,
                   test.upstream.weights, reals(shape.capacity), reals(shape.capacity)};
  for (size_t i = 0; i < target.size(); ++i) test.upstream.color[i] -= target[i];
  device_rays rays(on, shape);
  const auto source = upload_as(on, test.in.source), values = upload_as(on, test.in.values),
             targets = upload_as(on, target), background = upload_as(on, test.in.background),
             by_weights = upload_as(on, test.upstream.weights);
  auto seen = rays.per_ray(Channels), grad_source = rays.per_sample(),
       grad_values = rays.per_sample(Channels), grad_starts = rays.per_sample(),
       grad_ends = rays.per_sample();
  auto calls = on.upload(std::vector<int32_t>(shape.rays()));
  auto scratch = on.template allocate<uint8_t>(mk::composite_loss_scratch_bytes(rays.samples, Channels));
  on.run([&] {
    return mk::composite_loss(
        on.executor, rays.samples, mk::opacity_source<float, IsDensity>{source},
        mk::interleaved<Channels>(values), noting_loss<Channels>{targets.data(), seen.data(), calls.data()},
        {mk::interleaved<Channels>(background), by_weights},
        {grad_source, mk::interleaved<Channels>(grad_values), grad_starts, grad_ends}, scratch);
  });
  CHECK(calls.to_host() == std::vector<int32_t>(shape.rays(), 1));
  CHECK_CLOSE(seen.to_host(), forward.color);
  check_slopes({rays.written(grad_source), rays.written(grad_values, Channels), rays.written(grad_starts),
                rays.written(grad_ends)},
               oracle::composite_backward(test.in, test.upstream));
}

struct scaled_red {
  float scale;

  MARCHKIT_HOST_DEVICE mk::ray_result<3> operator()(int /*ray*/, const mk::ray_result<3>& /*found*/) const {
    return {{scale, 0.0f, 0.0f}};
  }
};

struct squared {
  MARCHKIT_INLINE float operator()(float x) const { return x * x; }
};
struct doubled {
  MARCHKIT_INLINE float operator()(float x) const { return 2 * x; }
};

}  // namespace

TEST_CASE("activations and their derivatives keep their digits in both tails") {
  const auto check = [](const auto& activation, const auto& value, const auto& slope) {
    for (const float x : {-60.0f, -14.5f, -3.0f, -1e-3f, 0.5f, 9.0f, 14.5f, 40.0f}) {
      CAPTURE(x);
      CHECK(relative_error({activation(x), activation.derivative(x)}, {value(double{x}), slope(double{x})}) <
            2e-6);
    }
    CHECK(std::isnan(activation(std::nanf(""))));
  };
  check(
      mk::exp_activation{0.25f}, [](double x) { return std::exp(x + 0.25); },
      [](double x) { return std::exp(std::clamp(x + 0.25, -15.0, 15.0)); });
  check(mk::logistic_activation{}, logistic, [](double x) { return logistic(x) * logistic(-x); });
  check(
      mk::softplus_activation{-1.0f}, [](double x) { return std::log1p(std::exp(x - 1)); },
      [](double x) { return logistic(x - 1); });
  check(
      mk::relu_activation{}, [](double x) { return std::fmax(x, 0); },
      [](double x) { return x > 0 ? 1.0 : 0.0; });
  check(
      mk::custom_activation{squared{}, doubled{}}, [](double x) { return x * x; },
      [](double x) { return 2 * x; });
}

BACKEND_TEST("compositing activates raw halves, and gives their gradients in float") {
  for (const ray_shape& shape : stress_shapes())
    check_activated<true, 3>(on, shape, mk::exp_activation{-1.0f}, exp_less_one);
  for (const ray_shape& shape : {mixed_shape(), long_shape()})
    check_activated<false, 9>(on, shape, faint_activation{}, faint_logistic);
}

BACKEND_TEST("composite_loss equals compositing, the loss and the backward pass") {
  for (const ray_shape& shape : stress_shapes()) check_loss<true, 3>(on, {shape, true, 3});
  check_loss<true, 3>(on, {crowded_shape(), true, 3});
  check_loss<true, 3>(on, {{"longer than a slice",
                            {40, 700000 / (Executor::group_size == 1 || gpu_present() ? 1 : 100), 2300}},
                           true,
                           3});
  check_loss<false, 6>(on, {mixed_shape(), false, 6});
  // Behind an opaque sample nothing has a gradient, and nothing is NaN.
  composite_case opaque({"opaque", {300, 20, 0}}, true, 3);
  opaque.in.source[130] = opaque.in.source[305] = HUGE_VAL;
  check_loss<true, 3>(on, opaque);
}

BACKEND_TEST("a step on 16 raw halves a sample pads its batch, and rounds the raw gradient once") {
  // Steps so short, and densities so large, that the density's own gradient is below half's normal range.
  constexpr int live = 300, capacity = 4000, columns = 16;
  constexpr float width = 0x1p-20f, raw_density = 8.0f;
  const auto padded = static_cast<int>(mk::padded_size(live, 256));
  reals starts(capacity), ends(capacity), raw(size_t{columns} * padded, 0.5);
  for (int i = 0; i < capacity; ++i) starts[i] = i * double{width}, ends[i] = (i + 1) * double{width};
  for (size_t i = 0; i < live; ++i) raw[columns * i + 3] = raw_density;
  const auto offsets = on.upload(std::vector<int32_t>{0, live});
  const auto t_starts = upload_as(on, starts), t_ends = upload_as(on, ends);
  const auto outputs = upload_as<mk::float16>(on, raw);
  auto gradients = on.template allocate<mk::float16>(outputs.size());
  auto count = on.template allocate<int32_t>(1);
  const mk::intervals all(mk::segments::packed(offsets, capacity), t_starts, t_ends);
  const auto in = mk::interleaved<columns>(outputs);
  const mk::view<mk::float16, columns> out = mk::interleaved<columns>(gradients);
  auto scratch = on.template allocate<uint8_t>(mk::composite_loss_scratch_bytes(all));
  const auto step = [&](const mk::intervals& samples, int first_color) {
    MARCHKIT_TRY(mk::composite_loss(
        on.executor, samples, mk::from_density(mk::activated(in.channel(3), mk::exp_activation{})),
        mk::activated(in.template channel_range<3>(first_color), mk::logistic_activation{}), scaled_red{0.5f},
        {}, {out.channel(3), out.channel_range(0, 3)}, scratch));
    return mk::pad_samples(on.executor, samples, {256, 0.0f, count.data()}, out);
  };
  CHECK(refused(step(all, 0), "density"));
  CHECK(refused(step(all.with_at_most(padded), 14), "values"));
  CHECK(refused(mk::pad_samples(on.executor, all, {256}, out), "array"));
  CHECK(refused(mk::pad_samples(on.executor, all, {-1}, out), "options.multiple"));
  CHECK(untouched(gradients));
  on.run([&] { return step(all.with_at_most(padded), 0); });
  CHECK(count.read(0) == 512);
  const reals found = download(gradients);
  // Every sample has the same colour, so the loss is 0.5 c (1 - exp(-sum of optical depths)).
  const double thickness = std::exp(raw_density) * width,
               expected = 0.5 * logistic(0.5) * std::exp(-live * thickness) * thickness;
  double worst = 0;
  for (size_t i = 0; i < live; ++i)
    worst = std::fmax(worst, std::fabs(found[columns * i + 3] / expected - 1));
  CHECK(worst < 0x1p-11 + 1e-4);
  CHECK(is_poison(gradients.read(4)));
  CHECK(reals(found.begin() + int64_t{columns} * live, found.end()) ==
        reals(size_t{columns} * (padded - live)));
}

BACKEND_TEST("padding runs to the next multiple or to the capacity, in any layout") {
  for (const int live : {0, 5, 8}) {
    const auto offsets = on.upload(std::vector<int32_t>{0, live});
    for (const int multiple : {0, 1, 4}) {
      auto array = on.upload(std::vector<float>(28, 1.0f));
      on.run([&] {
        return mk::pad_samples(on.executor, mk::segments::packed(offsets, 11), {multiple, 7.0f},
                               mk::planar<2>(array));
      });
      const int end = multiple == 0 ? 11 : (live + multiple - 1) / multiple * multiple;
      std::vector<float> expected(28);
      for (int i = 0; i < 28; ++i) expected[i] = i % 14 >= live && i % 14 < end ? 7.0f : 1.0f;
      CHECK(array.to_host() == expected);
    }
  }
}

BACKEND_TEST("a grid update activates its raw results") {
  mk::density_grid grid(on.executor, {{mk::vec3(0.0f), mk::vec3(1.0f)}, {2, 1, 1}}, mk::occupancy::empty);
  const auto cells = on.upload(std::vector<int32_t>{1, 0});
  const auto raw = upload_as<mk::float16>(on, {2, -9});
  auto scratch = on.template allocate<uint8_t>(mk::grid_update_scratch_bytes(grid.shape()));
  on.run([&] {
    return mk::apply_grid_values(on.executor, cells, nullptr, mk::activated(raw, mk::exp_activation{}), {},
                                 grid, scratch);
  });
  CHECK(relative_error(download(grid.values()), {std::exp(-9.0), std::exp(2.0)}) < 1e-5);
}
