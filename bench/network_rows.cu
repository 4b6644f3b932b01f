// The calls that stand between a network's passes.

#include <marchkit/batch/composite_loss.hpp>
#include <marchkit/batch/pad_samples.hpp>

#include "bench/compositing.hpp"

namespace bench {
namespace {

struct squared_error {
  const float* target;
  float* color;

  MARCHKIT_HOST_DEVICE mk::ray_result<3> operator()(int64_t ray, const mk::ray_result<3>& found) const {
    mk::ray_result<3> gradient;
    for (int c = 0; c < 3; ++c) {
      color[3 * ray + c] = found.color[c];
      gradient.color[c] = 2.0f * (found.color[c] - target[3 * ray + c]);
    }
    return gradient;
  }
};

/// With `Logistic`, the colours are raw halves.
template <class T, bool Logistic, class Executor>
void composite_loss(row<Executor>& r, const sample_set<Executor>& set) {
  compositing<T, 3, Executor> arrays{r, set};
  const auto target = random_buffer<float>(r.executor, 3 * set.rays(), 6);
  auto grad_values = mk::make_buffer<T>(r.executor, 3 * set.size());
  const mk::sample_gradients<float, T> output{arrays.per_sample, mk::interleaved<3>(grad_values)};
  const std::conditional_t<Logistic, mk::logistic_activation, mk::identity_activation> activation;
  const auto work = [&] {
    return mk::composite_loss(r.executor, set.samples, mk::from_density(set.density),
                              mk::activated(mk::interleaved<3>(arrays.values), activation),
                              squared_error{target.data(), arrays.color.data()}, {}, output, r.scratch);
  };
  const auto verify = [&](const checked_ray& ray) {
    const auto raw = arrays.rows_of(arrays.values, ray), grad_raw = arrays.rows_of(grad_values, ray);
    const auto grad_density = fetch(arrays.per_sample, ray.begin, ray.count);
    const auto value = [&](int i, int c) {
      const double x = mk::to_float(raw[3 * i + c]);
      return Logistic ? 1.0 / (1.0 + std::exp(-x)) : x;
    };
    double upstream[3], behind = 0.0;
    for (int c = 0; c < 3; ++c) {
      double sum = 0.0;
      for (int i = 0; i < ray.count; ++i) sum += ray.weights[i] * value(i, c);
      expect_close(arrays.color.read(3 * int64_t{ray.index} + c), sum, "colour");
      upstream[c] = 2.0 * (sum - target.read(3 * int64_t{ray.index} + c));
    }
    for (int i = ray.count - 1; i >= 0; --i) {
      double slope = 0.0;
      for (int c = 0; c < 3; ++c) {
        const double v = value(i, c);
        slope += upstream[c] * v;
        expect_close(mk::to_float(grad_raw[3 * i + c]),
                     ray.weights[i] * upstream[c] * (Logistic ? v * (1.0 - v) : 1.0), "a value's gradient",
                     0.0, sizeof(T) == 2 ? 1e-3 : 1e-4);
      }
      expect_close(grad_density[i],
                   ray.widths[i] * ((ray.transmittance[i] - ray.weights[i]) * slope - behind),
                   "a density's gradient", ray.widths[i] * slope);
      behind += ray.weights[i] * slope;
    }
  };
  r.measure((16 + 6 * sizeof(T)) * set.size() + 28 * set.rays(), work, [&] {
    for (const checked_ray& ray : rays_to_check(set)) verify(ray);
  });
}

/// 16 columns, as a network's gradients have.
template <class Executor>
void pad_samples(row<Executor>& r, const sample_set<Executor>& set) {
  const int64_t rows = mk::padded_size(set.size(), 256), tail = 16 * (rows - set.size());
  auto array = random_buffer<float>(r.executor, 16 * rows, 1);
  r.measure(
      4 * tail,
      [&] { return mk::pad_samples(r.executor, set.samples, {256, -1.0f}, mk::interleaved<16>(array)); },
      [&] {
        expect(fetch(array, 16 * set.size(), tail) == std::vector<float>(tail, -1.0f), "the padding");
        expect(set.size() == 0 || array.read(16 * set.size() - 1) >= 0.0f, "the last live row");
      });
}

}  // namespace

template <class Executor>
void add_network_rows(context<Executor>& shared) {
  add_sample_rows(shared, "composite_loss", composite_loss<float, false, Executor>);
  add_sample_rows(shared, "activated_half/composite_loss", composite_loss<mk::float16, true, Executor>);
  add_shape_rows(shared, "composite_loss", composite_loss<float, false, Executor>);
  add_sample_rows(shared, "pad_samples", pad_samples<Executor>);
}

BENCH_INSTANTIATE(add_network_rows);

}  // namespace bench
