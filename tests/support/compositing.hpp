#pragma once

// Runs composite() and composite_backward() on the oracle's inputs.

#include <marchkit/batch/composite_backward.hpp>

#include "tests/support/packed_rays.hpp"

namespace testing {

struct composite_case {
  ray_shape shape;
  oracle::composite_inputs in;
  oracle::composite_arrays upstream;

  /// Light reaches the end of a ray of any length, so that every sample counts.
  composite_case(const ray_shape& rays, bool is_density, int channels)
      : shape(rays),
        in{rays,
           is_density,
           channels,
           is_density ? rays.random_rows(0, 3, 5) : rays.random_weights(5),
           rays.random_rows(0, 1, 6, channels),
           rays.random_per_ray(0, 1, 7, channels)},
        upstream{rays.random_per_ray(-1, 1, 8, channels),
                 rays.random_per_ray(-1, 1, 9),
                 rays.random_per_ray(-1, 1, 10),
                 rays.random_rows(-1, 1, 11),
                 rays.random_weights(12),
                 rays.random_rows(-1, 1, 13)} {}
};

struct composite_result {
  oracle::composite_arrays forward;
  oracle::composite_slopes backward;
};

/// With every output and every gradient. T stores the source and the values; Channels may be dynamic.
template <bool IsDensity, int Channels, class T = float, class Executor>
composite_result run_composite(const backend<Executor>& on, const composite_case& test) {
  device_rays rays(on, test.shape);
  const int channels = test.in.channels;
  const auto rows = [&](auto& array) { return mk::interleaved<Channels>(array, channels); };
  const auto source = upload_as<T>(on, test.in.source), values = upload_as<T>(on, test.in.values);
  const auto background = upload_as(on, test.in.background);
  const oracle::composite_arrays& g = test.upstream;
  const auto by_color = upload_as(on, g.color), by_opacity = upload_as(on, g.opacity),
             by_depth = upload_as(on, g.depth), by_weights = upload_as(on, g.weights),
             by_transmittance = upload_as(on, g.transmittance), by_alpha = upload_as(on, g.alpha);
  auto color = rays.per_ray(channels), opacity = rays.per_ray(), depth = rays.per_ray();
  auto weights = rays.per_sample(), transmittance = rays.per_sample(), alpha = rays.per_sample();
  auto grad_source = rays.template per_sample<T>(), grad_values = rays.template per_sample<T>(channels);
  auto grad_starts = rays.per_sample(), grad_ends = rays.per_sample();
  const mk::opacity_source<T, IsDensity> input{source};
  const mk::composite_options options{rows(background)};
  on.run([&] {
    MARCHKIT_TRY(mk::composite(on.executor, rays.samples, input, rows(values), options,
                               {rows(color), opacity, depth, weights, transmittance, alpha}, rays.scratch));
    return mk::composite_backward(
        on.executor, rays.samples, input, rows(values), options,
        {rows(by_color), by_opacity, by_depth, by_weights, by_transmittance, by_alpha},
        {grad_source, rows(grad_values), grad_starts, grad_ends}, rays.scratch);
  });
  return {{download(color), download(opacity), download(depth), rays.written(weights),
           rays.written(transmittance), rays.written(alpha)},
          {rays.written(grad_source), rays.written(grad_values, channels), rays.written(grad_starts),
           rays.written(grad_ends)}};
}

inline void check_composited(const oracle::composite_arrays& actual,
                             const oracle::composite_arrays& expected) {
  CHECK_CLOSE(actual.color, expected.color);
  CHECK_CLOSE(actual.opacity, expected.opacity);
  CHECK_CLOSE(actual.depth, expected.depth);
  CHECK_CLOSE(actual.weights, expected.weights);
  CHECK_CLOSE(actual.transmittance, expected.transmittance);
  CHECK_CLOSE(actual.alpha, expected.alpha);
}

inline void check_slopes(const oracle::composite_slopes& actual, const oracle::composite_slopes& expected) {
  CHECK_GRADIENT(actual.source, expected.source);
  CHECK_GRADIENT(actual.values, expected.values);
  CHECK_GRADIENT(actual.t_starts, expected.t_starts);
  CHECK_GRADIENT(actual.t_ends, expected.t_ends);
}

template <bool IsDensity, int Channels, class Executor>
void check_composite(const backend<Executor>& on, const composite_case& test) {
  INFO(test.shape.name, ", channels: ", test.in.channels);
  const composite_result result = run_composite<IsDensity, Channels>(on, test);
  check_composited(result.forward, oracle::composite(test.in));
  check_slopes(result.backward, oracle::composite_backward(test.in, test.upstream));
}

}  // namespace testing
