// A first program: a grid, a march, a field and a composite. It renders a ball of orange fog.
#include <cmath>
#include <cstdio>

#if defined(__CUDACC__)
#include <marchkit/marchkit.cuh>
using backend = marchkit::gpu;
#else
#include <marchkit/marchkit.hpp>
using backend = marchkit::cpu;
#endif

// [begin]
using namespace marchkit;

struct in_ball {
  MARCHKIT_HOST_DEVICE bool operator()(vec3 p) const { return length(p) < 0.9f; }
};
struct fog {  // Your network goes here: any code that fills two arrays.
  span<vec3> position, color;
  span<float> density;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    density[i] = length(position[i]) < 0.8f ? 1.0f : 0.0f;
    color[i] = {1.0f, 0.5f, 0.1f};
  }
};

std::vector<vec3> picture(backend ex) {  // marchkit::gpu{stream} or marchkit::cpu{}
  occupancy_grid grid(ex, {{vec3(-1), vec3(1)}, {64, 64, 64}}, in_ball{});
  ray_buffer rays(ex, camera::pinhole(129, 129, 200, pose::look_at({0, 0, 3}, {0, 0, 0})));
  sample_buffer samples(ex, rays.size(), /*capacity*/ 1 << 21);
  buffer<vec3, backend> position(ex, 1 << 21), color(ex, 1 << 21), pixels(ex, rays.size());
  buffer<float, backend> density(ex, 1 << 21);
  workspace scratch(ex);

  march_options marching;
  marching.step = 0.01f;
  composite_outputs output;
  output.color = pixels;
  check(march(ex, rays, grid, marching, samples, write_positions(position), scratch));
  check(ex.for_each(samples.report().samples, fog{position, color, density}));
  check(composite(ex, samples, from_density(density), color, composite_options{}, output, scratch));
  return pixels.to_host();
}
// [end]

int main() {
#if defined(__CUDACC__)
  if (!gpu_available()) {
    std::puts("first_program needs a CUDA GPU, and none was found. Compiled as C++, it runs on the CPU.");
    return 77;
  }
#endif
  const std::vector<vec3> pixels = picture(backend{});
  const float red = pixels[pixels.size() / 2].x, expected = 1.0f - std::exp(-1.6f);
  std::printf("The middle pixel's red is %.4f. Through 1.6 of fog, it should be %.4f.\n", red, expected);
  return std::fabs(red - expected) < 1e-3f ? 0 : 1;
}
