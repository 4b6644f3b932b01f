// Runs a field on either executor, from and to host vectors.
#pragma once

#include <algorithm>
#include <cmath>
#include <limits>
#include <random>
#include <vector>

#include "examples/train_nerf/field/adam.hpp"
#include "examples/train_nerf/field/density_field.hpp"
#include "examples/train_nerf/field/radiance_field.hpp"

namespace field_tests {

using marchkit::vec3;
using floats = std::vector<float>;

constexpr float not_a_number = std::numeric_limits<float>::quiet_NaN();
constexpr float untouched = -7;
constexpr const char* block_names[] = {"hash table", "density network", "colour network"};

template <class Executor>
floats fetch(const Executor& ex, const float* data, int64_t size) {
  floats result(size);
  marchkit::check(ex.copy(result.data(), data, result.size() * sizeof(float)));
  return result;
}

/// Runs of 24 samples along rays, as marching gives them. Everything past `live` is NaN.
struct batch {
  int32_t live, capacity;
  std::vector<vec3> positions, directions;
  floats grad_density, grad_rgb;

  batch(int32_t live_samples, int32_t all_samples, float gradient_scale = 1)
      : live(live_samples),
        capacity(all_samples),
        positions(capacity, vec3{not_a_number, not_a_number, not_a_number}),
        directions(positions),
        grad_density(capacity, not_a_number),
        grad_rgb(3 * positions.size(), not_a_number) {
    std::mt19937 random(1);
    std::uniform_real_distribution<float> inside(0.05F, 0.95F);
    std::normal_distribution<float> normal;
    vec3 p{}, d{};
    for (int32_t i = 0; i < live; ++i) {
      if (i % 24 == 0) {
        p = {inside(random), inside(random), inside(random)};
        d = marchkit::normalize({normal(random), normal(random), normal(random)});
      }
      positions[i] = p + d * (0.0017F * static_cast<float>(i % 24));
      directions[i] = d;
      grad_density[i] = gradient_scale * normal(random);
      for (int c = 0; c < 3; ++c) grad_rgb[3 * i + c] = gradient_scale * normal(random);
    }
  }
};

/// The field leaves its activations to marchkit's calls. These apply them, and the chain rule, to `out`.
template <int Channels, class Activation>
struct activate {
  marchkit::activated_view<float, Channels, Activation> in;
  float* out;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    for (int c = 0; c < Channels; ++c) out[Channels * i + c] = in.activation(in.raw(i, c));
  }
};

template <int Channels, class Activation>
struct chain {
  marchkit::activated_view<float, Channels, Activation> in;
  const float* grad_out;
  marchkit::view<float, marchkit::dynamic_channels> grad_raw;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    for (int c = 0; c < Channels; ++c)
      grad_raw(i, c) = grad_out[Channels * i + c] * in.activation.derivative(in.raw(i, c));
  }
};

template <class Executor>
struct batch_on {
  using exp = marchkit::exp_activation;
  using logistic = marchkit::logistic_activation;

  Executor executor;
  marchkit::buffer<int32_t, Executor> count;
  marchkit::buffer<vec3, Executor> positions, directions;
  marchkit::buffer<float, Executor> grad_density, grad_rgb, density, rgb;
  nerf::point_list points{positions, count.data()};
  nerf::raw_radiance raw = {};

  batch_on(const Executor& ex, const batch& host)
      : executor(ex),
        count(ex, std::vector{host.live}),
        positions(ex, host.positions),
        directions(ex, host.directions),
        grad_density(ex, host.grad_density),
        grad_rgb(ex, host.grad_rgb),
        density(ex, floats(host.grad_density.size(), untouched)),
        rgb(ex, floats(host.grad_rgb.size(), untouched)) {}

  nerf::live_count live() const { return {count.data(), static_cast<int32_t>(points.size())}; }

  void forward(nerf::radiance_field<Executor>& field) {
    raw = field.forward(points, directions);
    for_each_live(executor, live(), activate<1, exp>{raw.density, density.data()});
    for_each_live(executor, live(), activate<3, logistic>{raw.color, rgb.data()});
  }
  void forward(nerf::density_field<Executor>& field) {
    raw.density = field.forward(points);
    for_each_live(executor, live(), activate<1, exp>{raw.density, density.data()});
  }
  void backward(nerf::radiance_field<Executor>& field) {
    for_each_live(executor, live(),
                  chain<1, exp>{raw.density, grad_density.data(), field.gradients().source});
    for_each_live(executor, live(), chain<3, logistic>{raw.color, grad_rgb.data(), field.gradients().values});
    field.backward(points);
  }
  void backward(nerf::density_field<Executor>& field) {
    for_each_live(executor, live(), chain<1, exp>{raw.density, grad_density.data(), field.gradient()});
    field.backward(points);
  }
};

/// A new table is nearly zero, which would hide most mistakes.
template <class Executor, class Field>
void roughen(const Executor& ex, Field& field) {
  const nerf::parameter_view table = field.parameter_blocks()[0];
  floats values = fetch(ex, table.values, table.size);
  for (float& value : values) value *= 1e4F;
  marchkit::check(ex.copy(table.values, values.data(), values.size() * sizeof(float)));
}

struct pass_result {
  floats density, rgb;
  std::vector<floats> values, gradients;  // by parameter block
};

template <class Field, class Executor>
pass_result run_pass(const Executor& ex, Field& field, batch_on<Executor>& data) {
  data.forward(field);
  data.backward(field);
  pass_result result;
  result.density = data.density.to_host();
  result.rgb = data.rgb.to_host();
  for (const nerf::parameter_view& block : field.parameter_blocks()) {
    result.values.push_back(fetch(ex, block.values, block.size));
    result.gradients.push_back(fetch(ex, block.gradients, block.size));
  }
  return result;
}

/// One forward and backward pass.
template <template <class> class Field, class Executor>
pass_result run_pass(const Executor& ex, const nerf::field_options& options, const batch& samples) {
  Field<Executor> field(ex, options, samples.capacity);
  roughen(ex, field);
  batch_on<Executor> data(ex, samples);
  return run_pass(ex, field, data);
}

/// |actual - expected| / |expected| over the first `count` elements; NaN if there is a NaN or nothing to
/// compare.
inline double relative_error(const floats& actual, const floats& expected, size_t count = SIZE_MAX) {
  double difference = 0, magnitude = 0;
  for (size_t i = 0; i < std::min(count, expected.size()); ++i) {
    difference += std::pow(double{actual.at(i)} - expected[i], 2);
    magnitude += std::pow(double{expected[i]}, 2);
  }
  return std::sqrt(difference / magnitude);
}

/// Two dense levels and two hashed ones.
inline nerf::field_options little_options() { return {{4, 11, 4, 32}, 16}; }

}  // namespace field_tests
