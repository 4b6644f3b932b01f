#if defined(__CUDACC__)
#include <cuda_bf16.h>
#include <cuda_fp16.h>
#endif

#include <marchkit/batch/transmittance.hpp>

#include "tests/support/compositing.hpp"

namespace {

using namespace testing;

constexpr int dynamic = mk::dynamic_channels;

template <bool IsDensity, int Channels, class Executor>
void check_finite_differences(const backend<Executor>& on, int channels) {
  composite_case test(tiny_shape(), IsDensity, channels);
  oracle::composite_inputs& in = test.in;
  const auto loss = [&] { return oracle::dot(test.upstream, oracle::composite(in)); };
  check_slopes(run_composite<IsDensity, Channels>(on, test).backward,
               {oracle::slopes(in.source, loss), oracle::slopes(in.values, loss),
                oracle::slopes(in.samples.t_starts, loss), oracle::slopes(in.samples.t_ends, loss)});
}

#if defined(__CUDACC__)
using half_storage = __half;
using bfloat_storage = __nv_bfloat16;
#else
using half_storage = mk::float16;
using bfloat_storage = mk::bfloat16;
#endif

/// Only the stored gradients are rounded, by at most `precision` of their size.
template <class T, int Channels, class Executor>
void check_16_bits(const backend<Executor>& on, int channels, double precision) {
  composite_case test(mixed_shape(), true, channels);
  test.in.source = rounded_to<T>(test.in.source);
  test.in.values = rounded_to<T>(test.in.values);
  composite_result result = run_composite<true, Channels, T>(on, test);
  check_composited(result.forward, oracle::composite(test.in));
  const oracle::composite_slopes exact = oracle::composite_backward(test.in, test.upstream);
  const auto undo_rounding = [&](reals& stored, const reals& wanted) {
    for (size_t i = 0; i < stored.size(); ++i)
      stored[i] =
          std::fabs(stored[i] - wanted[i]) <= precision * std::fabs(wanted[i]) ? wanted[i] : stored[i];
  };
  undo_rounding(result.backward.source, exact.source);
  undo_rounding(result.backward.values, exact.values);
  check_slopes(result.backward, exact);
}

/// One ray of unit intervals from `start`, with no upstream gradient yet.
composite_case one_ray(const reals& source, bool is_density, double start = 0) {
  ray_shape shape("one ray", {static_cast<int>(source.size())});
  shape.each_sample(
      [&](int /*ray*/, int i) { shape.t_starts[i] = start + i, shape.t_ends[i] = start + i + 1; });
  composite_case test(shape, is_density, 3);
  const reals zeros(source.size());
  test.in.source = source;
  test.upstream = {{0, 0, 0}, {0}, {0}, zeros, zeros, zeros};
  return test;
}

}  // namespace

BACKEND_TEST("composite matches float64 on every shape") {
  for (const ray_shape& shape : stress_shapes()) {
    check_composite<true, 3>(on, {shape, true, 3});
    check_composite<true, dynamic>(on, {shape, true, 5});
  }
  for (const ray_shape& shape : {mixed_shape(), long_shape()})
    check_composite<false, 3>(on, {shape, false, 3});
}

BACKEND_TEST("composite takes any channel count") {
  for (const int channels : {1, 2, 3, 4, 5, 16, 70, 129, 300})
    check_composite<true, dynamic>(on, {mixed_shape(), true, channels});
}

BACKEND_TEST("composite gradients match finite differences") {
  check_finite_differences<true, 3>(on, 3);
  check_finite_differences<false, 3>(on, 3);
  check_finite_differences<true, dynamic>(on, 6);
}

BACKEND_TEST("composite computes in float from 16-bit storage") {
  check_16_bits<half_storage, 3>(on, 3, 0x1p-11);
  check_16_bits<bfloat_storage, 16>(on, 16, 0x1p-8);
  const composite_case faint = one_ray(rounded_to<half_storage>({2e-4}), true);
  CHECK(relative_error(run_composite<true, 3, half_storage>(on, faint).forward.alpha,
                       {-std::expm1(-faint.in.source[0])}) < 1e-6);
}

BACKEND_TEST("an alpha of 1 keeps its gradient") {
  composite_case test = one_ray({0.3, 1, 0.5}, false);
  test.upstream.weights = {1.1, 0.7, 4};
  CHECK_CLOSE(run_composite<false, 3>(on, test).backward.source, reals{0.4, -0.91, 0});
}

BACKEND_TEST("depth has a gradient") {
  composite_case test = one_ray({1}, true, 1.5);
  test.upstream.depth = {1};
  CHECK_CLOSE(run_composite<true, 3>(on, test).backward.source, reals{2 / std::exp(1.0)});
}

BACKEND_TEST("infinite density, no width and alpha above 1 are ordinary input") {
  ray_shape shape("extremes", {6, 6, 2100});
  shape.t_ends[1] = shape.t_starts[1], shape.t_ends[2] = shape.t_starts[2];
  composite_case dense(shape, true, 3), given(shape, false, 3);
  dense.in.source[1] = dense.in.source[4] = dense.in.source[6] = dense.in.source[1000] = HUGE_VAL;
  dense.in.source[3] = 0, dense.in.source[8] = 1e30;
  given.in.source[1] = given.in.source[900] = 1.0625;
  given.in.source[6] = given.in.source[8] = 1;
  check_composite<true, 3>(on, dense);
  check_composite<false, 3>(on, given);
}

BACKEND_TEST("composite takes planar and interleaved network outputs, and every kind of background") {
  const ray_shape shape = mixed_shape();
  device_rays rays(on, shape);
  for (const int channels : {3, 8}) {
    composite_case test(shape, true, channels);
    const reals zeros(shape.capacity);
    test.upstream = {test.upstream.color, reals(shape.rays()), reals(shape.rays()), zeros, zeros, zeros};
    const auto by_color = upload_as(on, test.upstream.color),
               one_row = upload_as(on, random_reals(channels, 0, 1, 2));
    for (const bool planar : {false, true}) {
      // The density is channel 0 of the network's output, and the values follow.
      const int row_stride = planar ? 1 : channels + 1, channel_stride = planar ? shape.capacity : 1;
      const auto network = [&](const reals& first, const reals& rest) {
        reals joined(first.size() + rest.size());
        shape.each_sample([&](int /*ray*/, int i) {
          for (int c = 0; c <= channels; ++c)
            joined[i * row_stride + c * channel_stride] = c == 0 ? first[i] : rest[i * channels + c - 1];
        });
        return joined;
      };
      const auto density = [&](auto& array) { return mk::strided(array.data(), shape.capacity, row_stride); };
      const auto values = [&](auto& array) {
        return mk::view<float, dynamic>(array.data() + channel_stride, shape.capacity, channels, row_stride,
                                        channel_stride);
      };
      mk::composite_options options{mk::interleaved(one_row, channels)};
      reals behind = download(one_row);
      if (planar && channels == 3) options.background = mk::vec3(0.25f, 0.5f, 1.0f), behind = {0.25, 0.5, 1};
      if (planar && channels != 3) options.background = 0.5f, behind.assign(channels, 0.5);
      for (size_t i = 0; i < test.in.background.size(); ++i) test.in.background[i] = behind[i % channels];

      auto input = upload_as(on, network(test.in.source, test.in.values));
      auto grad = rays.filled(input.size(), 0), color = rays.per_ray(channels);
      const auto source = mk::from_density(density(input));
      on.run([&] {
        MARCHKIT_TRY(mk::composite(on.executor, rays.samples, source, values(input), options,
                                   {mk::interleaved(color, channels)}, rays.scratch));
        return mk::composite_backward(on.executor, rays.samples, source, values(input), options,
                                      {mk::interleaved(by_color, channels)}, {density(grad), values(grad)},
                                      rays.scratch);
      });
      const oracle::composite_slopes exact = oracle::composite_backward(test.in, test.upstream);
      CHECK_CLOSE(download(color), oracle::composite(test.in).color);
      CHECK_GRADIENT(download(grad), network(exact.source, exact.values));
    }
  }
}

BACKEND_TEST("weights and transmittance from alpha need no distances") {
  for (const ray_shape& shape : {tiny_shape(), ray_shape::of_dense(5, 12)}) {
    device_rays rays(on, shape);
    composite_case test(shape, false, 1);
    const reals& grad = test.upstream.weights;
    const auto alpha = upload_as(on, test.in.source), upstream = upload_as(on, grad);
    auto w = rays.per_sample(), t = rays.per_sample(), through_w = rays.per_sample(),
         through_t = rays.per_sample();
    const mk::segments layout = rays.samples;
    const auto source = mk::from_alpha(alpha);
    on.run([&] {
      MARCHKIT_TRY(mk::compute_weights(on.executor, layout, source, w, rays.scratch));
      MARCHKIT_TRY(mk::compute_transmittance(on.executor, layout, source, t, rays.scratch));
      MARCHKIT_TRY(
          mk::compute_weights_backward(on.executor, layout, source, upstream, through_w, rays.scratch));
      return mk::compute_transmittance_backward(on.executor, layout, source, upstream, through_t,
                                                rays.scratch);
    });
    const auto exact = [&] { return oracle::composite(test.in); };
    CHECK_CLOSE(rays.written(w), exact().weights);
    CHECK_CLOSE(rays.written(t), exact().transmittance);
    CHECK_GRADIENT(rays.written(through_w),
                   oracle::slopes(test.in.source, [&] { return oracle::dot(grad, exact().weights); }));
    CHECK_GRADIENT(rays.written(through_t),
                   oracle::slopes(test.in.source, [&] { return oracle::dot(grad, exact().transmittance); }));
  }
}

BACKEND_TEST("weights and transmittance give a half input's gradient in float, or rounded once to half") {
  const ray_shape shape = tiny_shape();
  device_rays rays(on, shape);
  composite_case test(shape, true, 1);
  test.in.source = rounded_to<mk::float16>(test.in.source);
  const reals grad = shape.random_rows(50, 100, 1);
  const auto density = upload_as<mk::float16>(on, test.in.source);
  const auto upstream = upload_as(on, grad);
  auto through_w = rays.per_sample(), through_t = rays.per_sample();
  auto in_half = rays.template per_sample<mk::float16>();
  const auto source = mk::from_density(density);
  on.run([&] {
    MARCHKIT_TRY(
        mk::compute_weights_backward(on.executor, rays.samples, source, upstream, through_w, rays.scratch));
    MARCHKIT_TRY(
        mk::compute_weights_backward(on.executor, rays.samples, source, upstream, in_half, rays.scratch));
    return mk::compute_transmittance_backward(on.executor, rays.samples, source, upstream, through_t,
                                              rays.scratch);
  });
  const auto exact = [&] { return oracle::composite(test.in); };
  CHECK_GRADIENT(rays.written(through_w),
                 oracle::slopes(test.in.source, [&] { return oracle::dot(grad, exact().weights); }));
  CHECK_GRADIENT(rays.written(through_t),
                 oracle::slopes(test.in.source, [&] { return oracle::dot(grad, exact().transmittance); }));
  CHECK(rays.written(in_half) == rounded_to<mk::float16>(rays.written(through_w)));
  CHECK(refused(mk::compute_weights_backward(on.executor, rays.samples, source, upstream, {}, rays.scratch),
                "grad_source"));
}

BACKEND_TEST("composite gives the same bits twice") {
  const composite_case test(long_shape(), true, 3);
  const composite_result first = run_composite<true, 3>(on, test), second = run_composite<true, 3>(on, test);
  CHECK(first.forward.color == second.forward.color);
  CHECK(first.backward.source == second.backward.source);
}

BACKEND_TEST("composite stays within its arrays whatever the offsets hold") {
  for (unsigned seed = 0; seed < 4; ++seed) {
    const ray_shape shape = corrupt_shape(seed);
    device_rays rays(on, shape);
    const int channels = seed < 2 ? 2 : 6;
    const auto values = rays.filled(int64_t{shape.capacity} * channels);
    auto color = rays.filled(int64_t{shape.rays()} * channels),
         guarded = on.template allocate<float>(values.size() + 48);
    const auto rows = [&](auto& array) { return mk::interleaved(array, channels); };
    const auto source = mk::from_density(rays.t_starts);
    on.run([&] {
      MARCHKIT_TRY(
          mk::composite(on.executor, rays.samples, source, rows(values), {}, {rows(color)}, rays.scratch));
      return mk::composite_backward(on.executor, rays.samples, source, rows(values), {}, {rows(color)},
                                    {{}, rows(guarded)}, rays.scratch);
    });
    const auto host = guarded.to_host();
    CHECK(untouched(host, host.size() - 48));
  }
}

BACKEND_TEST("composite refuses bad arguments") {
  device_rays rays(on, long_shape());
  auto color = rays.per_ray(2), each = rays.per_sample(), values = rays.per_sample(2);
  const auto source = mk::from_density(rays.t_starts);
  const auto pairs = mk::interleaved(values, 2), pixels = mk::interleaved(color, 2);
  const auto forward = [&](const mk::composite_options& options, const mk::composite_outputs& output) {
    return mk::composite(on.executor, rays.samples, source, pairs, options, output, rays.scratch);
  };
  const auto backward = [&](const mk::composite_gradients& gradients, const mk::sample_gradients<>& output) {
    return mk::composite_backward(on.executor, rays.samples, source, pairs, {}, gradients, output,
                                  rays.scratch);
  };
  CHECK(refused(forward({}, {color}), "output.color"));
  CHECK(refused(forward({}, {pixels, each}), "output.opacity"));
  CHECK(refused(forward({}, {pixels, {}, {}, color}), "output.weights"));
  CHECK(refused(forward({mk::vec3(1.0f)}, {pixels}), "options.background"));
  CHECK(refused(forward({pixels.slice(0, 2)}, {pixels}), "options.background"));
  CHECK(refused(backward({pairs}, {each}), "gradients.color"));
  CHECK(refused(backward({pixels}, {each, each}), "output.values"));
  CHECK(refused(backward({pixels}, {color}), "output.source"));
  const auto& ex = on.executor;
  const auto alpha = mk::from_alpha(rays.t_starts);
  const mk::segments layout = rays.samples;
  CHECK(refused(mk::composite(ex, layout, source, pairs, {}, {pixels}, rays.scratch), "samples.t_starts"));
  CHECK(refused(mk::composite(ex, rays.samples, source, mk::interleaved(values, 11), {}, {}, rays.scratch),
                "values"));
  CHECK(refused(mk::composite(ex, rays.samples, source, pairs, {}, {pixels}, {}), "scratch"));
  CHECK(
      refused(mk::composite(ex, layout, alpha, {{}, {}, color.first(4)}, rays.scratch), "samples.t_starts"));
  CHECK(refused(mk::composite(ex, layout, alpha, {pixels}, rays.scratch), "output.color"));
  CHECK(refused(mk::compute_weights(ex, layout, mk::from_alpha(color), each, rays.scratch), "alpha"));
  CHECK(refused(mk::compute_weights(ex, layout, alpha, {}, rays.scratch), "weights"));
  CHECK((untouched(color) && untouched(each)));
}
