// What must hold on both executors.
#pragma once

#include <doctest/doctest.h>

#include <cstdio>

#include "tests/field/harness.hpp"

namespace field_tests {

struct known_sample {
  float density, rgb[3];
};

/// A soft ball, with a colour that depends on position and direction.
MARCHKIT_HOST_DEVICE inline known_sample known_function(vec3 p, vec3 d) {
  const vec3 r = p - vec3{0.5F, 0.5F, 0.5F};
  return {0.2F + 3 * expf(-12 * dot(r, r)),
          {0.5F + 0.4F * sinf(9 * p.x), 0.5F + 0.4F * d.z, 0.5F + 0.4F * cosf(6 * p.y) * d.x}};
}

struct draw_sample {
  const int32_t* step;
  vec3 *positions, *directions;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    float u[5];
    for (int k = 0; k < 5; ++k) u[k] = marchkit::random_uniform(99, *step, 5 * i + k);
    const float z = 2 * u[3] - 1, radius = sqrtf(1 - z * z);
    positions[i] = {u[0], u[1], u[2]};
    directions[i] = {radius * cosf(6.2831853F * u[4]), radius * sinf(6.2831853F * u[4]), z};
  }
};

/// Writes the errors, which are the gradients of half their sum of squares.
struct compare_sample {
  int32_t* step;
  const vec3 *positions, *directions;
  const float *density, *rgb;
  float *density_error, *rgb_error;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const known_sample wanted = known_function(positions[i], directions[i]);
    density_error[i] = density[i] - wanted.density;
    for (int c = 0; c < 3; ++c) rgb_error[3 * i + c] = rgb[3 * i + c] - wanted.rgb[c];
    if (i == 0) ++*step;
  }
};

inline double root_mean_square(const floats& values) {
  double sum = 0;
  for (const float value : values) sum += double{value} * value;
  return std::sqrt(sum / static_cast<double>(values.size()));
}

/// Trains on fresh samples each step, so the last errors are on unseen points. `repeat(n, step)` runs n
/// steps.
template <template <class> class Field, class Executor, class Repeat>
void check_fit(const Executor& ex, const nerf::field_options& options, int32_t size, Repeat repeat) {
  Field<Executor> field(ex, options, size);
  nerf::adam<Executor> optimizer(ex, {});
  batch_on<Executor> data(ex, batch(size, size));
  marchkit::buffer<int32_t, Executor> steps(ex, std::vector<int32_t>(1));
  vec3 *positions = data.positions.data(), *directions = data.directions.data();
  float *density_error = data.grad_density.data(), *rgb_error = data.grad_rgb.data();
  const auto step = [&] {
    marchkit::check(ex.for_each(size, draw_sample{steps.data(), positions, directions}));
    data.forward(field);
    marchkit::check(ex.for_each(size, compare_sample{steps.data(), positions, directions, data.density.data(),
                                                     data.rgb.data(), density_error, rgb_error}));
    data.backward(field);
    optimizer.step(field.parameter_blocks());
  };
  repeat(300, step);
  optimizer.set_learning_rate(2e-3F);
  repeat(100, step);

  // The best constants miss by 0.6 and 0.23.
  const double density_rms = root_mean_square(fetch(ex, density_error, size));
  std::printf("fit: density is off by %.4f\n", density_rms);
  CHECK(density_rms < 0.03);
  if (field.parameter_blocks().size() == 3) {
    const double rgb_rms = root_mean_square(fetch(ex, rgb_error, 3 * int64_t{size}));
    std::printf("fit: colour is off by %.4f\n", rgb_rms);
    CHECK(rgb_rms < 0.03);
  }
}

/// `density` in chunks gives what `forward` gives at once, and writes nothing past the count.
template <class Executor>
void check_chunked_evaluation(const Executor& ex) {
  const batch samples(250, 470);
  const pass_result whole = run_pass<nerf::radiance_field>(ex, little_options(), samples);
  nerf::radiance_field<Executor> field(ex, little_options(), 100);
  roughen(ex, field);
  batch_on<Executor> probed(ex, samples);
  field.density(probed.points, probed.density);
  for_each_live(
      ex, probed.live(),
      activate<1, marchkit::exp_activation>{field.activated(probed.density), probed.density.data()});
  CHECK(relative_error(probed.density.to_host(), whole.density) < 1e-6);
  CHECK(std::count(whole.density.begin(), whole.density.end(), untouched) == 220);
  CHECK(std::count(whole.rgb.begin(), whole.rgb.end(), untouched) == 660);
}

/// Points that lie scattered over slots, and were evaluated in another order, train as packed ones do.
template <class Executor>
void check_slots(const Executor& ex) {
  const batch samples(100, 100);
  const pass_result packed = run_pass<nerf::radiance_field>(ex, little_options(), samples);
  std::vector<vec3> scattered(311, vec3(not_a_number));
  std::vector<int32_t> slots;
  for (const vec3 position : samples.positions)
    scattered[slots.emplace_back(static_cast<int32_t>(7 * slots.size() % 311))] = position;
  const marchkit::buffer<vec3, Executor> positions(ex, scattered);
  const marchkit::buffer<int32_t, Executor> in_order(ex, slots),
      reversed(ex, std::vector(slots.rbegin(), slots.rend()));
  nerf::radiance_field<Executor> field(ex, little_options(), 100, 311);
  roughen(ex, field);
  batch_on<Executor> data(ex, samples);
  field.density({positions, nullptr, reversed}, data.density);
  data.points = {positions, nullptr, in_order};
  const pass_result result = run_pass(ex, field, data);
  CHECK(result.density == packed.density);
  CHECK(result.rgb == packed.rgb);
  for (size_t b = 0; b < 3; ++b) CHECK(relative_error(result.gradients[b], packed.gradients[b]) < 1e-5);
}

template <class Executor>
void check_count_limits(const Executor& ex) {
  batch samples(70, 70);
  const pass_result exact = run_pass<nerf::radiance_field>(ex, little_options(), samples);
  for (const int32_t count : {0, -5, 1000}) {
    samples.live = count;
    const pass_result result = run_pass<nerf::radiance_field>(ex, little_options(), samples);
    CHECK(result.density == (count > 0 ? exact.density : floats(70, untouched)));
    for (size_t b = 0; b < 3; ++b) {
      if (count > 0) CHECK(relative_error(result.gradients[b], exact.gradients[b]) < 1e-5);
      if (count <= 0) CHECK(root_mean_square(result.gradients[b]) == 0);
    }
  }
}

}  // namespace field_tests
