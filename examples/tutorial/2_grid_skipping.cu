// Tutorial 2: renders two linked rings from stored samples, through a full grid and through a tight one.
#include <cstdio>
#include <marchkit/batch/composite.hpp>
#include <marchkit/exec/cpu.hpp>
#include <marchkit/host/occupancy_grid.hpp>
#include <marchkit/host/ray_buffer.hpp>
#include <marchkit/host/sample_buffer.hpp>
#include <marchkit/host/workspace.hpp>
#include <numeric>
#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

#include "picture.hpp"

using namespace marchkit;

constexpr int side = 256;  // Of the picture, in pixels.
constexpr float pixel_size = 2.1f / side, step_size = 0.02f;
constexpr float ring_radius = 0.5f, tube_radius = 0.2f, peak_density = 80;

// To p from the nearest point of a circle about the z axis.
MARCHKIT_HOST_DEVICE vec3 from_circle(vec3 p) {
  return p - vec3(p.x, p.y, 0) * (ring_radius / fmaxf(sqrtf(p.x * p.x + p.y * p.y), 1e-9f));
}

// To p from the middle of the nearer ring's tube.
struct nearest_ring {
  vec3 offset;
  bool is_left;
  MARCHKIT_HOST_DEVICE explicit nearest_ring(vec3 p) {
    const vec3 a = from_circle({p.x + 0.25f, p.y, p.z}), b = from_circle({p.x - 0.25f, p.z, p.y});
    is_left = dot(a, a) < dot(b, b);
    offset = is_left ? a : vec3(b.x, b.z, b.y);
  }
};

// The grid asks this about each cell's centre. The margin is the distance from there to the cell's corners.
struct touches_rings {
  float margin;
  MARCHKIT_HOST_DEVICE bool operator()(vec3 center) const {
    return length(nearest_ring(center).offset) < tube_radius + margin;
  }
};

// The field is a launch of its own, as a network would be. It fills row i of two arrays.
struct rings {
  span<vec3> position, color;
  span<float> density;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const nearest_ring ring(position[i]);
    const vec3 q = ring.offset / tube_radius;
    density[i] = peak_density * fmaxf(1 - dot(q, q), 0.0f);
    const float light = 0.55f + 0.6f * dot(q, {-0.2f, 0.8f, 0.55f});
    color[i] = light * (ring.is_left ? vec3(1.0f, 0.72f, 0.25f) : vec3(0.3f, 0.8f, 0.95f));
  }
};

struct frame {
  picture color, cost;  // The cost of a pixel is its number of samples.
  int samples = 0;
  double mass = 0;  // The density, summed over the space that the samples stand for.
};

template <class Executor>
frame draw(Executor ex, const ray_batch& rays, const grid_view& grid) {
  const int64_t capacity = 64 * rays.size();
  sample_buffer samples(ex, rays.size(), capacity);
  auto position = make_buffer<vec3>(ex, capacity), color = make_buffer<vec3>(ex, capacity);
  auto density = make_buffer<float>(ex, capacity);
  auto pixels = make_buffer<vec3>(ex, rays.size());
  workspace scratch(ex);

  march_options marching;
  marching.step = step_size;
  check(march(ex, rays, grid, marching, samples, write_positions(position), scratch));
  const sample_report report = samples.report();  // Waits for the march.
  if (report.samples_needed > capacity) throw std::runtime_error("the capacity is too small");

  rings field;
  field.position = position;
  field.color = color;
  field.density = density;
  check(ex.for_each(report.samples, field));

  composite_options blending;
  blending.background = vec3(0.05f, 0.06f, 0.11f);
  composite_outputs output;
  output.color = pixels;
  check(composite(ex, samples, from_density(density), color, blending, output, scratch));

  frame result;
  result.color = pixels.to_host();
  result.samples = report.samples;
  const std::vector<int32_t> offsets = samples.offsets().to_host();
  for (int r = 0; r < rays.size(); ++r) {
    const float heat = static_cast<float>(offsets[r + 1] - offsets[r]) / 110;
    result.cost.push_back(vec3(0.05f, 0.06f, 0.11f) + vec3(1.6f, heat, 0.5f - 0.3f * heat) * heat);
  }
  const std::vector<float> values = density.to_host();
  const double sum = std::accumulate(values.begin(), values.begin() + report.samples, 0.0);
  result.mass = sum * step_size * pixel_size * pixel_size;
  return result;
}

template <class Executor>
bool run(Executor ex, const char* device) {
  orthographic_camera view;
  view.width = view.height = side;
  view.pixel_width = view.pixel_height = pixel_size;
  view.to_world = pose::look_at({0.8f, 2, 2.6f}, {0, 0, 0});
  const ray_buffer rays(ex, view);

  grid_shape shape;
  shape.bounds = {{-1, -0.75f, -0.75f}, {1, 0.75f, 0.75f}};
  shape.resolution = {64, 48, 48};
  touches_rings predicate;
  predicate.margin = length(vec3(1.0f / 64));
  const occupancy_grid full_grid(ex, shape, occupancy::full), tight_grid(ex, shape, predicate);
  const frame full = draw(ex, rays, full_grid), tight = draw(ex, rays, tight_grid);
  write_png("grid_skipping.png", side, side, {tight.color, full.cost, tight.cost});

  int changed = 0;
  for (size_t i = 0; i < full.color.size(); ++i) {
    if (!(length(full.color[i] - tight.color[i]) < 1e-4f)) ++changed;
  }
  // Each ring is its circumference, 2 pi R, times a cross-section with the mass peak * pi r^2 / 2.
  const double exact_mass = 2 * ring_radius * peak_density * std::pow(std::acos(-1.0) * tube_radius, 2);
  std::printf("Wrote grid_skipping.png on the %s.\n", device);
  std::printf("The tight grid keeps %d of %d samples, and changes %d pixels.\n", tight.samples, full.samples,
              changed);
  std::printf("Its samples hold a mass of %.3f, and the rings have %.3f.\n", tight.mass, exact_mass);
  return changed == 0 && tight.samples < full.samples / 3 && std::fabs(tight.mass / exact_mass - 1) < 1e-3;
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
