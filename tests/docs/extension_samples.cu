// Runs the grid, field, group functor and executor of the manual's page on extending.

#include <cmath>
#include <marchkit/batch/render.hpp>
#include <marchkit/host/ray_buffer.hpp>
#include <marchkit/host/sample_buffer.hpp>
#include <set>
#include <thread>

#include "tests/support/test.hpp"

namespace {

using namespace marchkit;

#include "extending_1.inc"
#include "extending_2.inc"
#include "extending_3.inc"
#include "extending_4.inc"

constexpr int ray_count = 301;
constexpr float step_size = 0.002f;

/// Ray i runs along z, this far from the centre of the unit ball. The last ones miss it.
float miss_distance(int i) { return static_cast<float>(i) / 280; }
double chord(int i) { return 2 * std::sqrt(std::fmax(1 - std::pow(miss_distance(i), 2), 0.0)); }

ray_buffer<threaded> parallel_rays() {
  std::vector<vec3> origins(ray_count);
  for (int i = 0; i < ray_count; ++i) origins[i] = {miss_distance(i), 0, -2};
  return {threaded{}, origins, std::vector(ray_count, vec3(0, 0, 1))};
}

/// Marches with the manual's executor, and sums the widths with `ex`.
template <class Executor>
void check_lengths(const Executor& ex) {
  sample_buffer samples(threaded{});
  workspace scratch(threaded{});
  march_options options;
  options.step = step_size;
  march_to_fit(threaded{}, parallel_rays(), ball_grid{1.0f}, options, samples, scratch);

  const buffer offsets(ex, samples.offsets().to_host());
  const buffer t_starts(ex, samples.t_starts().to_host()), t_ends(ex, samples.t_ends().to_host());
  buffer lengths(ex, std::vector(ray_count, -1.0f));
  check(ex.for_each_group(ray_count, marched_length{offsets, t_starts, t_ends, lengths}));
  const std::vector<float> found = lengths.to_host();
  for (int i = 0; i < ray_count; ++i) CHECK(std::fabs(found[i] - chord(i)) < 1.01 * step_size);
}

struct thread_recorder {
  std::thread::id* ids;
  MARCHKIT_HOST_DEVICE radiance operator()(const sample& /*s*/, [[maybe_unused]] int ray) const {
#if !defined(__CUDA_ARCH__)
    ids[ray] = std::this_thread::get_id();
#endif
    return {};
  }
};

}  // namespace

TEST_CASE("the manual's executor marches its grid, and its group functor sums the chords") {
  check_lengths(threaded{});
  check_lengths(testing::simulated_warp{});
}

TEST_CASE("the manual's executor renders its field") {
  std::vector<float> density(ray_count), color(size_t{2} * ray_count);
  for (int i = 0; i < ray_count; ++i) density[i] = static_cast<float>(i % 3);
  render_options options;
  options.march.step = step_size;
  render_outputs output;
  output.color = interleaved<2>(color);
  check(render(threaded{}, parallel_rays(), ball_grid{1.0f}, haze{density}, options, output));
  for (int i = 0; i < ray_count; ++i) {
    const double opacity = -std::expm1(-density[i] * chord(i));
    CHECK(std::fabs(output.color(i, 0) - opacity) < 2 * step_size);
    CHECK(std::fabs(output.color(i, 1) - opacity * miss_distance(i)) < 2 * step_size);
  }
}

TEST_CASE("an algorithm's work runs on the threads of the manual's executor") {
  std::vector<std::thread::id> ids(ray_count);
  render_options options;
  options.march.step = 0.5f;
  check(render(threaded{}, parallel_rays(), ball_grid{1.5f}, thread_recorder{ids.data()}, options, {}));
  const std::set<std::thread::id> distinct(ids.begin(), ids.end());
  CHECK(distinct.size() == threaded{}.threads);
  CHECK(distinct.count(std::this_thread::get_id()) == 0);
}

GPU_TEST_IN("gpu", "the manual's group functor sums the chords on the GPU") {
  TESTING_ON_GPU(check_lengths(testing::gpu_backend(false).executor));
}
