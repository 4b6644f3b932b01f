// Tutorial 1: renders a field, which is a planet of gas, in one call.
#include <cstdio>
#include <marchkit/batch/render.hpp>
#include <marchkit/exec/cpu.hpp>
#include <marchkit/host/ray_buffer.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

#include "picture.hpp"

using namespace marchkit;

// A field gives the density and the colour at a sample. Put your own here.
struct planet {
  MARCHKIT_HOST_DEVICE radiance operator()(const sample& s) const {
    const vec3 p = s.position;
    const float band = 0.5f + 0.5f * sinf(15 * p.y + 4 * p.x + 1.5f * sinf(6 * p.x + 5 * p.z));
    const float sunlight = 0.15f + 1.1f * fmaxf(dot(p, {-0.55f, 0.5f, 0.67f}), 0.0f);
    radiance value;
    value.density = 60 * fmaxf(1 - dot(p, p), 0.0f);
    value.color = sunlight * (band * vec3(1.0f, 0.9f, 0.7f) + (1 - band) * vec3(0.9f, 0.35f, 0.15f));
    return value;
  }
};

// The planet's density sums to 80 (1 - b^2)^1.5 along a ray that passes its centre at a distance b.
double exact_opacity(const ray& r) {
  const double b = length(cross(r.origin, r.direction));
  return 1 - std::exp(-80 * std::pow(std::fmax(1 - b * b, 0.0), 1.5));
}

template <class Executor>
bool run(Executor ex, const char* device) {
  const int width = 480, height = 270;
  const pose eye = pose::look_at({0, 1, 4}, {0, 0, 0});
  const ray_buffer rays(ex, camera::pinhole(width, height, /*focal*/ 460, eye));
  auto color = make_buffer<vec3>(ex, rays.size());
  auto opacity = make_buffer<float>(ex, rays.size());

  no_grid everywhere;  // Every step inside this box is a sample.
  everywhere.region = {vec3(-1), vec3(1)};
  render_options options;
  options.march.step = 0.01f;
  options.background = vec3(0.05f, 0.06f, 0.11f);
  render_outputs output;
  output.color = color;
  output.opacity = opacity;
  check(render(ex, rays, everywhere, planet{}, options, output));
  write_png("first_render.png", width, height, {color.to_host()});

  const std::vector<float> found = opacity.to_host();
  const std::vector<vec3> directions = rays.directions.to_host();
  int wrong = 0;
  for (size_t i = 0; i < found.size(); ++i) {
    if (!(std::fabs(found[i] - exact_opacity({eye.position, directions[i]})) < 1e-3)) ++wrong;
  }
  std::printf("Wrote first_render.png on the %s.\n", device);
  std::printf("%d of %zu opacities differ from the closed form by 0.001 or more.\n", wrong, found.size());
  return wrong == 0;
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
