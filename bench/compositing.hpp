#pragma once

// The rows that weigh per-sample values, for any storage type and channel count.

#include <marchkit/batch/accumulate.hpp>
#include <marchkit/batch/composite_backward.hpp>

#include "bench/rows.hpp"

namespace bench {

template <class T, int Channels, class Executor>
struct compositing {
  row<Executor>& r;
  const sample_set<Executor>& set;
  const mk::intervals samples = set.samples;
  const int64_t n = set.size(), rays = set.rays();
  static constexpr int64_t value_bytes = Channels * sizeof(T), pixel_bytes = Channels * sizeof(float);

  // Inputs or outputs, as the row needs.
  mk::buffer<T, Executor> values = random_buffer<T>(r.executor, n* Channels, 1);
  mk::buffer<float, Executor> per_sample = random_buffer<float>(r.executor, n, 2);
  mk::buffer<float, Executor> color = random_buffer<float>(r.executor, rays* Channels, 3);
  mk::buffer<float, Executor> opacity = random_buffer<float>(r.executor, rays, 4),
                              depth = random_buffer<float>(r.executor, rays, 5);

  void forward() {
    mk::composite_outputs output;
    output.color = mk::interleaved<Channels>(color);
    output.opacity = opacity;
    output.depth = depth;
    output.weights = per_sample;
    forward([&] {
      return mk::composite(r.executor, samples, mk::from_density(set.density),
                           mk::interleaved<Channels>(values), {}, output, r.scratch);
    });
  }

  /// Any call that fills in the weights, colour, opacity and depth.
  void forward(const call& work) {
    r.measure((16 + value_bytes) * n + (12 + pixel_bytes) * rays, work, [&] {
      for (const checked_ray& ray : rays_to_check(set)) {
        const auto weights = fetch(per_sample, ray.begin, ray.count);
        for (int i = 0; i < ray.count; ++i) expect_close(weights[i], ray.weights[i], "a weight");
        expect_close(opacity.read(ray.index), ray.opacity, "opacity");
        expect_close(depth.read(ray.index), ray.depth, "depth");
        verify_color(ray, ray.weights);
      }
    });
  }

  void accumulate() {
    r.measure((4 + value_bytes) * n + (4 + pixel_bytes) * rays,
              [&] {
                return mk::accumulate(r.executor, samples, per_sample, mk::interleaved<Channels>(values),
                                      mk::interleaved<Channels>(color), r.scratch);
              },
              [&] {
                for (const checked_ray& ray : rays_to_check(set))
                  verify_color(ray, fetch(per_sample, ray.begin, ray.count));
              });
  }

  void backward() {
    auto grad_values = mk::make_buffer<T>(r.executor, n * Channels);
    mk::composite_gradients upstream;
    upstream.color = mk::interleaved<Channels>(color);
    upstream.opacity = opacity;
    upstream.depth = depth;
    mk::sample_gradients<float, T> output;
    output.source = per_sample;
    output.values = mk::interleaved<Channels>(grad_values);
    r.measure((16 + 2 * value_bytes) * n + (12 + pixel_bytes) * rays,
              [&] {
                return mk::composite_backward(r.executor, samples, mk::from_density(set.density),
                                              mk::interleaved<Channels>(values), {}, upstream, output,
                                              r.scratch);
              },
              [&] {
                for (const checked_ray& ray : rays_to_check(set)) verify_gradients(ray, grad_values);
              });
  }

  static std::vector<T> rows_of(const mk::buffer<T, Executor>& array, const checked_ray& ray) {
    return fetch(array, int64_t{ray.begin} * Channels, int64_t{ray.count} * Channels);
  }

  template <class Weight>
  void verify_color(const checked_ray& ray, const std::vector<Weight>& weights) const {
    const auto rows = rows_of(values, ray);
    const auto pixel = fetch(color, int64_t{ray.index} * Channels, Channels);
    for (int c = 0; c < Channels; ++c) {
      double sum = 0.0;
      for (int i = 0; i < ray.count; ++i) sum += double{weights[i]} * mk::to_float(rows[i * Channels + c]);
      expect_close(pixel[c], sum, "colour");
    }
  }

  void verify_gradients(const checked_ray& ray, const mk::buffer<T, Executor>& grad_values) const {
    const auto rows = rows_of(values, ray), grad_rows = rows_of(grad_values, ray);
    const auto grad_color = fetch(color, int64_t{ray.index} * Channels, Channels),
               grad_density = fetch(per_sample, ray.begin, ray.count);
    const double grad_opacity = opacity.read(ray.index), grad_depth = depth.read(ray.index);
    double behind = 0.0;
    for (int i = ray.count - 1; i >= 0; --i) {
      double slope = grad_opacity + grad_depth * ray.midpoints[i];
      for (int c = 0; c < Channels; ++c) {
        slope += double{grad_color[c]} * mk::to_float(rows[i * Channels + c]);
        expect_close(mk::to_float(grad_rows[i * Channels + c]), ray.weights[i] * grad_color[c],
                     "a value's gradient", 0.0, sizeof(T) == 2 ? 1e-3 : 1e-4);
      }
      expect_close(grad_density[i],
                   ray.widths[i] * ((ray.transmittance[i] - ray.weights[i]) * slope - behind),
                   "a density's gradient", ray.widths[i] * slope);
      behind += ray.weights[i] * slope;
    }
  }
};

}  // namespace bench
