// Capturing lambdas in every place that takes a functor. nvcc compiles this file alone with
// --extended-lambda.
#if defined(__CUDACC_EXTENDED_LAMBDA__) || (defined(__clang__) && defined(__CUDA__))

#include <marchkit/marchkit.cuh>

#include "tests/support/packed_rays.hpp"

namespace lambdas {

using namespace testing;
using namespace marchkit;

/// One ray through [0, 1] of a box, in four steps, and the arrays for it.
template <class Executor>
struct rig {
  backend<Executor> on;
  Executor ex = on.executor;
  ray_buffer<Executor> rays{ex, std::vector<vec3>{{0.0f, 0.5f, 0.5f}}, std::vector<vec3>{{1.0f, 0.0f, 0.0f}}};
  grid_shape shape{{vec3(0.0f), vec3(1.0f)}, {4, 1, 1}};
  density_grid<Executor> grid{ex, shape, occupancy::full};
  sample_buffer<Executor> samples{ex, 1, 4};
  buffer<float, Executor> four{ex, 4}, other{ex, 4};
  workspace<Executor> scratch{ex};
  march_options steps{0.25f};
};

// A macro, because a lambda's execution space cannot be a template argument. Each lambda captures, and the
// larger functors hold members behind it.
#define CHECK_LAMBDAS(SPACE, r)                                                                              \
  const float two = 2.0f;                                                                                    \
  float* const out = (r).four.data();                                                                        \
  const auto wrote = [&](const reals& expected) { CHECK_CLOSE((r).four.to_host(), expected); };              \
  check((r).ex.for_each(4, [=] SPACE(int64_t i) { out[i] = two * static_cast<float>(i); }));                 \
  wrote({0, 2, 4, 6});                                                                                       \
  check(march((r).ex, (r).rays, (r).grid, (r).steps, (r).samples,                                            \
              [=] SPACE(int i, int, const sample& s) { out[i] = two * s.t_end; }, (r).scratch));             \
  wrote({0.5, 1, 1.5, 2});                                                                                   \
  check(inclusive_scan((r).ex, (r).samples, (r).four,                                                        \
                       [=] SPACE(float a, float b) { return fminf(a + b, two); }, 0.0f, (r).four,            \
                       (r).scratch));                                                                        \
  wrote({0.5, 1.5, 2, 2});                                                                                   \
  const auto field = [=] SPACE(const sample&) { return radiance{two, vec3(1.0f)}; };                         \
  const auto wide_field = [=] SPACE(const sample&, int) -> field_values<4> { return {two, {1.0f, two}}; };   \
  const double opacity = -std::expm1(-2.0), slope = 0.25 * std::exp(-2.0);                                   \
  check(render((r).ex, (r).rays, (r).grid, wide_field, {(r).steps}, {interleaved<4>((r).four)}));            \
  wrote({opacity, 2 * opacity, 0, 0});                                                                       \
  check(render((r).ex, (r).rays, (r).grid, field, {(r).steps}, {interleaved<3>((r).four.first(3))}));        \
  wrote({opacity, opacity, opacity, 0});                                                                     \
  (r).other.assign(std::vector<float>(4, 1.0f));                                                             \
  const auto backward = [=] SPACE(const sample& s, const radiance& g) {                                      \
    out[static_cast<int>(two * two * s.t_start)] = g.density;                                                \
  };                                                                                                         \
  check(                                                                                                     \
      render_backward((r).ex, (r).rays, (r).grid, field, backward, {(r).steps}, {{}, (r).other.first(1)}));  \
  wrote(reals(4, slope));                                                                                    \
  const custom_activation doubled{[=] SPACE(float x) { return two * x; }, [=] SPACE(float) { return two; }}; \
  const auto loss = [=] SPACE(int, const ray_result<1>&) { return ray_result<1>{{two}}; };                   \
  check(composite_loss((r).ex, (r).samples, from_density(activated((r).other, doubled)), (r).other, loss,    \
                       {}, {(r).four}, (r).scratch));                                                        \
  wrote(reals(4, 4 * slope));                                                                                \
  const auto wall = [=] SPACE(vec3 p) { return 0.3f * two - p.x; };                                          \
  check(find_surface((r).ex, (r).rays, (r).grid, wall, {(r).steps}, {(r).four.first(1)}));                   \
  check(sphere_trace((r).ex, (r).rays, (r).grid, wall, {}, {span<float>(out + 1, 1)}));                      \
  const auto solid = [=] SPACE(vec3, int) { return 50 * two; };                                              \
  check(ratio_track((r).ex, (r).rays, majorant_grid::uniform((r).shape.bounds, 100.0f), solid, {},           \
                    {span<float>(out + 2, 1)}));                                                             \
  wrote({0.6, 0.6, 0, 4 * slope});                                                                           \
  check(update_grid((r).ex, [=] SPACE(vec3) { return two; }, {}, (r).grid, (r).scratch));                    \
  CHECK((r).grid.values().to_host() == std::vector<float>(4, 2.0f));                                         \
  const occupancy_grid by_point((r).ex, (r).shape, [=] SPACE(vec3 p) { return two * p.x > 1.0f; });          \
  const occupancy_grid by_cell((r).ex, (r).shape,                                                            \
                               [=] SPACE(grid_cell c) { return static_cast<float>(c.index.x) > two; });      \
  check(first_hit((r).ex, (r).rays, by_point, {(r).four.first(1)}));                                         \
  check(first_hit((r).ex, (r).rays, by_cell, {span<float>(out + 1, 1)}));                                    \
  wrote({0.5, 0.75, 0, 4 * slope})

template <class Executor>
void check_marked_for_both(const backend<Executor>& on) {
  rig<Executor> r{on};
  CHECK_LAMBDAS(__host__ __device__, r);
}

void check_marked_for_the_device() {
  rig<gpu> r{gpu_backend(false)};
  CHECK_LAMBDAS(__device__, r);
}

}  // namespace lambdas

TEST_CASE("__host__ __device__ lambdas are functors on the CPU") {
  lambdas::check_marked_for_both(testing::backend<marchkit::cpu>());
}

GPU_TEST_IN("gpu", "__host__ __device__ and __device__ lambdas are functors on the GPU") {
  lambdas::check_marked_for_both(testing::gpu_backend(false));
  lambdas::check_marked_for_the_device();
}

#endif
