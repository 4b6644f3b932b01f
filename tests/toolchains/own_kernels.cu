// The thread and warp layers in a user's kernels. NVRTC compiles this, so it has no standard headers.
#include <marchkit/core/fixed_sums.hpp>
#include <marchkit/group/composite.hpp>
#include <marchkit/group/march.hpp>
#include <marchkit/ray/activation.hpp>
#include <marchkit/ray/camera.hpp>
#include <marchkit/ray/cone.hpp>
#include <marchkit/ray/find_surface.hpp>
#include <marchkit/ray/grid_view.hpp>
#include <marchkit/ray/march_cells.hpp>
#include <marchkit/ray/tracking.hpp>
#include <marchkit/ray/volume.hpp>

using namespace marchkit;

static_assert(infinity > 0x1.fffffep127f);

extern "C" __global__ void by_thread(const ray* rays, grid_view grid, march_options options, float* opacity) {
  float depth = 0.0f;
  for (const sample& s : march_ray(rays[threadIdx.x], grid, options)) depth += s.width();
  for (const auto& s : march_ray_cells(rays[threadIdx.x], grid)) depth += s.width();
  opacity[threadIdx.x] = attenuation::of_density(1.0f, depth).transmittance;
}

extern "C" __global__ void by_warp(const ray* rays, grid_view grid, march_options options, float* color) {
  group_compositor<1> compositor(/*early_stop_eps*/ 1e-4f);
  group_march(warp{}, rays[blockIdx.x], grid, options, [&](const lane_sample& own) {
    const float density = own.present ? 1.0f : 0.0f, white = 1.0f;
    compositor.add(warp{}, attenuation::of_density(density, own.step.width()), own.step.midpoint(), &white);
    return !compositor.saturated();
  });
  color[blockIdx.x] = group_reduce(warp_part<8>{}, compositor.result(warp{}).color[0]);
}

extern "C" __global__ void in_volume(const ray* rays, grid_view grid, volume_view<const uint16_t> volume,
                                     range_grid_view ranges, fixed_sums sums) {
  const auto field = [&](vec3 p) { return volume.trilinear(p); };
  const ray r = rays[threadIdx.x];
  const float t = fminf(find_surface(r, grid, field, {{0.1f}}).t, sphere_trace(r, grid, field, {}).t);
  const float light = ratio_track(r, ranges.majorants(), field, {}, threadIdx.x).transmittance;
  sums.add_trilinear(volume.layout().corners_at(r.at(t)), 0, light * volume.gradient(r.at(t)).x);
}
