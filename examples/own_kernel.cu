// Marching and compositing inside your own kernels, with no sample buffers: first a thread for each ray, then
// a warp for each. Both are checked against a closed form. Without a GPU, the same functions run on the CPU.
#include <cmath>
#include <cstdio>
#include <vector>

#include "examples/common/device.hpp"

using namespace marchkit;

/// Fog that thins from the centre of the unit ball to nothing at its surface.
MARCHKIT_INLINE float fog(vec3 p) { return 2.0f * fmaxf(1.0f - dot(p, p), 0.0f); }

struct near_fog {
  MARCHKIT_INLINE bool operator()(vec3 cell_center) const { return length(cell_center) < 1.07f; }
};

/// Parallel rays, ever further from the centre.
constexpr int ray_count = 256;
MARCHKIT_INLINE ray ray_number(int i) { return {{static_cast<float>(i) / 200.0f, 0, -3}, {0, 0, 1}}; }

/// A ray at a distance b from the centre has the optical depth 8/3 (1 - b^2)^(3/2).
double exact_opacity(int i) {
  const double b = ray_number(i).origin.x;
  return -std::expm1(-8.0 / 3.0 * std::pow(std::fmax(1.0 - b * b, 0.0), 1.5));
}

MARCHKIT_INLINE float opacity_by_thread(const ray& r, const grid_view& grid, const march_options& options) {
  float optical_depth = 0.0f;
  for (const sample& s : march_ray(r, grid, options)) optical_depth += fog(s.position) * s.width();
  return 1.0f - expf(-optical_depth);
}

/// Every lane of the group passes the same ray, and gets the same answer.
template <class Group>
MARCHKIT_INLINE float opacity_by_group(const Group& group, const ray& r, const grid_view& grid,
                                       const march_options& options) {
  group_compositor<1> compositor(/*early_stop_eps*/ 1e-4f);
  group_march(group, r, grid, options, [&](const lane_sample& own) {
    const float density = own.present ? fog(own.step.position) : 0.0f, white = 1.0f;
    compositor.add(group, attenuation::of_density(density, own.step.width()), own.step.midpoint(), &white);
    return !compositor.saturated();
  });
  return compositor.result(group).color[0];
}

void launch(cpu /*executor*/, const grid_view& grid, const march_options& options, float* by_thread,
            float* by_group) {
  for (int i = 0; i < ray_count; ++i) {
    by_thread[i] = opacity_by_thread(ray_number(i), grid, options);
    by_group[i] = opacity_by_group(single_lane{}, ray_number(i), grid, options);
  }
}

#if defined(__CUDACC__)
__global__ void thread_per_ray(grid_view grid, march_options options, float* opacity) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < ray_count) opacity[i] = opacity_by_thread(ray_number(i), grid, options);
}

__global__ void warp_per_ray(grid_view grid, march_options options, float* opacity) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) / warp::size;
  if (i >= ray_count) return;  // Whole warps leave together.
  const float result = opacity_by_group(warp{}, ray_number(i), grid, options);
  if (warp{}.rank() == 0) opacity[i] = result;
}

void launch(gpu executor, const grid_view& grid, const march_options& options, float* by_thread,
            float* by_group) {
  thread_per_ray<<<ray_count / 128, 128, 0, executor.stream()>>>(grid, options, by_thread);
  warp_per_ray<<<ray_count * warp::size / 128, 128, 0, executor.stream()>>>(grid, options, by_group);
  check(cuda_status(cudaGetLastError(), "a launch"));
}
#endif

bool is_right(const char* name, const std::vector<float>& opacity) {
  double worst = 0;
  for (int i = 0; i < ray_count; ++i) {
    const double error = std::fabs(opacity[static_cast<size_t>(i)] - exact_opacity(i));
    if (std::isnan(error) || error > worst) worst = error;
  }
  std::printf("%s: the largest error over %d rays is %.1e\n", name, ray_count, worst);
  return worst < 1e-4;
}

int main() try {
  return common::on_device("", [](auto executor) {
    const occupancy_grid grid(executor, {{vec3(-1), vec3(1)}, {32, 32, 32}}, near_fog{});
    auto by_thread = make_buffer<float>(executor, ray_count);
    auto by_group = make_buffer<float>(executor, ray_count);
    march_options options;
    options.step = 0.002f;
    launch(executor, grid.view(), options, by_thread.data(), by_group.data());
    const bool threads_right = is_right("march_ray", by_thread.to_host());
    return is_right("group_march", by_group.to_host()) && threads_right ? 0 : 1;
  });
} catch (const std::exception& problem) {
  return common::report_failure("own_kernel", problem);
}
