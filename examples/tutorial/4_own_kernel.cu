// Tutorial 4: marches inside your own kernels. Threads cast shadows on a floor, and warps draw fog over it.
#include <cstdio>
#include <marchkit/exec/cpu.hpp>
#include <marchkit/group/composite.hpp>
#include <marchkit/group/march.hpp>
#include <marchkit/host/occupancy_grid.hpp>
#include <marchkit/ray/camera.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

#include "picture.hpp"

using namespace marchkit;

constexpr int width = 480, height = 270, pixel_count = width * height;
constexpr float radius = 0.45f, peak_density = 5;

// Three balls of fog float over the floor y = 0. Each thins to nothing at its surface.
MARCHKIT_HOST_DEVICE vec3 ball_center(int k) {
  return {static_cast<float>(k - 1), k == 1 ? 0.85f : 0.55f, 0};
}
MARCHKIT_HOST_DEVICE int nearest_ball(vec3 p) { return p.x < -0.5f ? 0 : (p.x < 0.5f ? 1 : 2); }
MARCHKIT_HOST_DEVICE vec3 towards_sun() { return normalize({-0.5f, 1, -0.1f}); }

MARCHKIT_HOST_DEVICE radiance fog(vec3 p) {
  const int k = nearest_ball(p);
  const vec3 q = (p - ball_center(k)) / radius;
  const vec3 tints[] = {{1.0f, 0.35f, 0.3f}, {1.0f, 0.8f, 0.3f}, {0.3f, 0.65f, 1.0f}};
  radiance value;
  value.density = peak_density * fmaxf(1 - dot(q, q), 0.0f);
  value.color = tints[k] * (0.8f + 0.45f * dot(q, towards_sun()));
  return value;
}

struct touches_fog {
  MARCHKIT_HOST_DEVICE bool operator()(vec3 center) const {
    return length(center - ball_center(nearest_ball(center))) < radius + 0.05f;
  }
};

struct pixel {
  vec3 color;
  float shadow, opacity;  // The share of light that fog takes from the sun's ray, and from the camera's.
};

// Kernels take all this by value. It holds the grid's view, and not the owner of its memory.
struct scene {
  camera view;
  grid_view grid;
  march_options options;
  span<pixel> pixels;

  MARCHKIT_HOST_DEVICE ray camera_ray(int i) const {
    const int row = i / width, column = i % width;
    return view.ray_through(static_cast<float>(column) + 0.5f, static_cast<float>(row) + 0.5f);
  }
  // From the point of the floor that pixel i sees.
  MARCHKIT_HOST_DEVICE ray sun_ray(int i) const {
    ray r = camera_ray(i);
    r.origin -= r.direction * (r.origin.y / r.direction.y);
    r.direction = towards_sun();
    return r;
  }
};

// One thread marches one ray.
MARCHKIT_HOST_DEVICE void light_floor(const scene& s, int i) {
  const ray r = s.sun_ray(i);
  float optical_depth = 0;
  for (const sample& step : march_ray(r, s.grid, s.options)) {
    optical_depth += fog(step.position).density * step.width();
  }
  const float sunlight = expf(-optical_depth), spotlight = expf(-0.12f * dot(r.origin, r.origin));
  s.pixels[i].shadow = 1 - sunlight;
  s.pixels[i].color =
      vec3(0.05f, 0.06f, 0.11f) + vec3(0.6f, 0.6f, 0.62f) * spotlight * (0.3f + 0.7f * sunlight);
}

// All lanes of a group march one ray together, with a step for each lane in each round.
template <class Group>
MARCHKIT_HOST_DEVICE void add_fog(const Group& group, const scene& s, int i) {
  group_compositor<3> compositor(/*early_stop_eps*/ 1e-4f);
  group_march(group, s.camera_ray(i), s.grid, s.options, [&](const lane_sample& own) {
    const radiance value = own.present ? fog(own.step.position) : radiance{};
    const float rgb[] = {value.color.x, value.color.y, value.color.z};
    compositor.add(group, attenuation::of_density(value.density, own.step.width()), own.step.midpoint(), rgb);
    return !compositor.saturated();
  });
  const composited<3> sums = compositor.result(group);
  if (group.rank() != 0) return;
  pixel& p = s.pixels[i];
  p.color = vec3(sums.color[0], sums.color[1], sums.color[2]) + sums.light.transmittance * p.color;
  p.opacity = sums.light.opacity;
}

#if defined(__CUDACC__)
__global__ void floor_kernel(scene s) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x);
  if (i < pixel_count) light_floor(s, i);
}

__global__ void fog_kernel(scene s) {
  const int i = static_cast<int>(blockIdx.x * blockDim.x + threadIdx.x) / warp::size;
  if (i < pixel_count) add_fog(warp{}, s, i);  // A warp's lanes all go in, or none does.
}

void launch(gpu ex, const scene& s) {
  floor_kernel<<<(pixel_count + 127) / 128, 128, 0, ex.stream()>>>(s);
  fog_kernel<<<(pixel_count * warp::size + 127) / 128, 128, 0, ex.stream()>>>(s);
  check(cuda_status(cudaGetLastError(), "a launch"));
}
#endif

void launch(cpu /*ex*/, const scene& s) {
  for (int i = 0; i < pixel_count; ++i) {
    light_floor(s, i);
    add_fog(single_lane{}, s, i);
  }
}

// A ball's density sums to 4/3 peak radius (1 - b^2)^1.5 along a ray that passes its centre at b radii.
double exact_opacity(const ray& r) {
  double optical_depth = 0;
  for (int k = 0; k < 3; ++k) {
    const double b = length(cross(r.origin - ball_center(k), r.direction)) / radius;
    optical_depth += 4.0 / 3 * peak_density * radius * std::pow(std::fmax(1 - b * b, 0.0), 1.5);
  }
  return 1 - std::exp(-optical_depth);
}

template <class Executor>
bool run(Executor ex, const char* device) {
  grid_shape shape;
  shape.bounds = {{-1.5f, 0, -0.5f}, {1.5f, 1.5f, 0.5f}};
  shape.resolution = {60, 30, 20};
  const occupancy_grid grid(ex, shape, touches_fog{});
  auto pixels = make_buffer<pixel>(ex, pixel_count);

  scene s;
  s.view = camera::pinhole(width, height, /*focal*/ 600, pose::look_at({0.6f, 2.4f, 4.4f}, {0.1f, 0.5f, 0}));
  s.grid = grid.view();
  s.options.step = 0.01f;
  s.pixels = pixels;
  launch(ex, s);

  const std::vector<pixel> found = pixels.to_host();
  picture colors;
  int wrong_shadows = 0, wrong_opacities = 0;
  for (int i = 0; i < pixel_count; ++i) {
    colors.push_back(found[i].color);
    if (!(std::fabs(found[i].shadow - exact_opacity(s.sun_ray(i))) < 1e-3)) ++wrong_shadows;
    if (!(std::fabs(found[i].opacity - exact_opacity(s.camera_ray(i))) < 1e-3)) ++wrong_opacities;
  }
  write_png("own_kernel.png", width, height, {colors});
  std::printf("Wrote own_kernel.png on the %s.\n", device);
  std::printf("Of %d pixels, %d shadows and %d opacities differ from the closed form by 0.001 or more.\n",
              pixel_count, wrong_shadows, wrong_opacities);
  return wrong_shadows == 0 && wrong_opacities == 0;
}

int main() try {
#if defined(__CUDACC__)
  if (gpu_available()) return run(gpu{}, "GPU") ? 0 : 1;
#endif
  return run(cpu{}, "CPU") ? 0 : 1;
} catch (const std::exception& problem) {
  std::fprintf(stderr, "%s\n", problem.what());
  return 1;
}
