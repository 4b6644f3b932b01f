// Runs the manual's training step, twice, with a stand-in for the network.

#include <marchkit/marchkit.hpp>

#include "tests/support/packed_rays.hpp"

namespace {

using namespace marchkit;
using testing::reals;

#include "networks_2.inc"

constexpr int64_t capacity = 1024;
constexpr int steps_per_ray = 50;
constexpr float step_size = 1.0f / steps_per_ray;

/// Its outputs are its parameters, and it records what it is given.
template <class Executor>
struct stand_in {
  Executor ex;
  reals parameters = testing::random_reals(16 * capacity, -1, 2, 1), gradients = {};
  std::vector<vec3> inputs = {};

  void forward(const vec3* positions, int64_t rows, float16* raw) {
    CHECK(rows % 256 == 0);
    inputs.resize(rows);
    check(ex.copy(inputs.data(), positions, rows * sizeof(vec3)));
    std::vector<float16> halves;
    for (double& value : parameters)
      value = to_float(halves.emplace_back(from_float<float16>(static_cast<float>(value))));
    check(ex.copy(raw, halves.data(), 16 * rows * sizeof(float16)));
  }
  void backward(const vec3* /*positions*/, int64_t rows, const float16* grad_raw) {
    std::vector<float16> halves(16 * rows);
    check(ex.copy(halves.data(), grad_raw, halves.size() * sizeof(float16)));
    gradients.clear();
    for (const float16 value : halves) gradients.push_back(to_float(value));
  }
  void update(float loss_scale) {
    for (double& value : gradients) value /= loss_scale;
  }
};

double error_of_ray(const double* rows, vec3 target) {
  double light = 1, color[3] = {};
  for (int i = 0; i < steps_per_ray; ++i, rows += 16) {
    const double weight = -light * std::expm1(-std::exp(rows[3]) / steps_per_ray);
    for (int c = 0; c < 3; ++c) color[c] += weight / (1 + std::exp(-rows[c]));
    light -= weight;
  }
  return std::pow(color[0] - target.x, 2) + std::pow(color[1] - target.y, 2) +
         std::pow(color[2] - target.z, 2);
}

template <class Executor>
void check_steps(const Executor& ex) {
  const vec3 wanted{0.1f, 0.9f, 0.2f};
  const no_grid grid{{vec3(0.0f), vec3(1.0f)}};
  const march_options marching{step_size};
  buffer<vec3, Executor> position_memory(ex, capacity);
  buffer<float16, Executor> raw_memory(ex, 16 * capacity),
      gradient_memory(ex, std::vector<float16>(16 * capacity));
  const span<vec3> positions = position_memory;
  const span<float16> raw = raw_memory, grad_raw = gradient_memory;
  workspace scratch(ex);
  stand_in<Executor> network{ex};
  // The second step has fewer samples, so its padding covers rows that the first one wrote.
  for (const int count : {10, 6}) {
    const ray_buffer rays(ex, std::vector(count, vec3{0.0f, 0.5f, 0.5f}),
                          std::vector(count, vec3{1.0f, 0.0f, 0.0f}));
    const buffer target(ex, std::vector(count, wanted));
    sample_buffer samples(ex, count, capacity);
#include "networks_3.inc"

    REQUIRE(samples.report().samples == count * steps_per_ray);
    REQUIRE(rows == 512);
    CHECK(network.inputs.back() == vec3());
    for (size_t i = 0; i < network.gradients.size(); ++i) {
      const size_t ray = i / 16 / steps_per_ray;
      double expected = 0;
      for (const double shift : {1e-5, -1e-5}) {
        network.parameters[i] += shift;
        if (ray < static_cast<size_t>(count))
          expected +=
              error_of_ray(&network.parameters[ray * 16 * steps_per_ray], wanted) / (2 * shift * count);
        network.parameters[i] -= shift;
      }
      // A half has 11 bits.
      CHECK(std::fabs(network.gradients[i] - expected) <= 1e-3 * std::fabs(expected) + 1e-8);
    }
  }
}

}  // namespace

TEST_CASE("the manual's training step gives the loss's gradients") { check_steps(cpu{}); }

GPU_TEST_IN("gpu", "the manual's training step gives the loss's gradients on the GPU") {
  TESTING_ON_GPU(check_steps(testing::gpu_backend(false).executor));
}
