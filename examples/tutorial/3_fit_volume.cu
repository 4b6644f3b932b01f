// Tutorial 3: fits a volume of density and colour to pictures of a toadstool, by gradient descent.
#include <cstdio>
#include <marchkit/batch/render_backward.hpp>
#include <marchkit/batch/scatter.hpp>
#include <marchkit/exec/cpu.hpp>
#include <marchkit/host/ray_buffer.hpp>
#include <marchkit/ray/volume.hpp>
#if defined(__CUDACC__)
#include <marchkit/exec/gpu.cuh>
#endif

#include "picture.hpp"

using namespace marchkit;

// What the pictures show. The fit never reads this field.
struct toadstool {
  MARCHKIT_HOST_DEVICE radiance operator()(const sample& s) const {
    const vec3 p = s.position;
    const float cap = fminf(1 - length(p / vec3(0.9f, 0.8f, 0.9f)), 0.5f * p.y);
    const float stem = 0.4f * (1 - length((p + vec3(0, 0.3f, 0)) / vec3(0.36f, 0.62f, 0.36f)));
    const float spot =
        fminf(fmaxf(3 * cosf(7 * p.x) * cosf(7 * p.y - 2.5f) * cosf(7 * p.z) - 0.8f, 0.0f), 1.0f);
    radiance value;
    value.density = 250 * fminf(fmaxf(fmaxf(cap, stem), 0.0f), 0.1f);
    value.color =
        cap > stem ? vec3(0.9f, 0.15f, 0.1f) + spot * vec3(0.1f, 0.8f, 0.8f) : vec3(0.9f, 0.8f, 0.6f);
    value.color *= 0.85f - 0.3f * p.x;
    return value;
  }
};

// The model has four numbers from 0 to 1 in each voxel: red, green, blue, and a share of this density.
constexpr float full_density = 25;

struct model {
  volume_view<const float, 4> voxels;
  MARCHKIT_HOST_DEVICE radiance operator()(const sample& s) const {
    radiance value;
    value.color = voxels.trilinear3(s.position);
    value.density = full_density * voxels.trilinear(s.position, 3);
    return value;
  }
};

// The chain rule through `model`: hands a sample's gradient to the eight voxels that the sample read.
struct model_backward {
  volume_layout layout;
  fixed_sums sums;
  MARCHKIT_HOST_DEVICE void operator()(const sample& s, const radiance& gradient) const {
    const voxel_corners corners = layout.corners_at(s.position);
    for (int c = 0; c < 3; ++c) sums.add_trilinear(corners, c, gradient.color[c]);
    sums.add_trilinear(corners, 3, full_density * gradient.density);
  }
};

// The loss is half the squared error of each pixel's colour and opacity. This turns them into its gradient.
struct loss_gradient {
  span<vec3> color, wanted_color;
  span<float> opacity, wanted_opacity;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    color[i] -= wanted_color[i];
    opacity[i] -= wanted_opacity[i];
  }
};

// AdaGrad: each number moves against its gradient, by less as its gradients add up.
struct descend {
  span<float> values, squares;
  fixed_sums sums;
  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const float gradient = sums.total(static_cast<int>(i / 4), static_cast<int>(i % 4));
    squares[i] += gradient * gradient;
    const float rate = i % 4 == 3 ? 0.12f : 0.3f;
    values[i] = fminf(fmaxf(values[i] - rate * gradient / sqrtf(squares[i] + 1e-6f), 0.0f), 1.0f);
  }
};

camera looking_from(float azimuth, float height, int side) {
  const vec3 eye = 4 * normalize({sinf(azimuth), height, cosf(azimuth)});
  return camera::pinhole(side, side, 2.0f * static_cast<float>(side), pose::look_at(eye, {0, 0, 0}));
}

double psnr(const picture& a, const picture& b) {
  double squares = 0;
  for (size_t i = 0; i < a.size(); ++i) squares += dot(a[i] - b[i], a[i] - b[i]);
  return -10 * std::log10(squares / (3 * static_cast<double>(a.size())));
}

template <class Executor>
bool run(Executor ex, const char* device) {
  const int steps = 80, training_side = 28, test_side = 160;
  no_grid everywhere;
  everywhere.region = {vec3(-1), vec3(1)};
  const volume_layout layout(everywhere.region, {20, 20, 20});
  buffer values(ex, std::vector<float>(4 * layout.voxels(), 0.02f));
  buffer squares(ex, std::vector<float>(4 * layout.voxels(), 0.0f));
  auto words = make_buffer<uint64_t>(ex, values.size());
  const fixed_sums sums(words, /*bound*/ 1e6f, /*channels*/ 4);

  model field;
  field.voxels = volume_view(layout, interleaved<4>(values));
  model_backward backward;
  backward.layout = layout;
  backward.sums = sums;
  descend update;
  update.values = values;
  update.squares = squares;
  update.sums = sums;

  render_options options;
  options.march.step = 0.08f;
  options.early_stop_eps = 0.01f;
  options.background = vec3(0.05f, 0.06f, 0.11f);
  const auto draw = [&](const ray_batch& rays, const auto& subject, span<vec3> color, span<float> opacity) {
    render_outputs output;
    output.color = color;
    output.opacity = opacity;
    check(render(ex, rays, everywhere, subject, options, output));
  };

  // The fit is scored from a place where no training camera stands.
  const ray_buffer test_rays(ex, looking_from(0.5f, 0.35f, test_side));
  auto test_color = make_buffer<vec3>(ex, test_rays.size());
  draw(test_rays, toadstool{}, test_color, {});
  const picture truth = test_color.to_host();
  std::vector<picture> panels;

  ray_buffer rays(ex, int64_t{training_side} * training_side);
  auto color = make_buffer<vec3>(ex, rays.size()), wanted_color = make_buffer<vec3>(ex, rays.size());
  auto opacity = make_buffer<float>(ex, rays.size()), wanted_opacity = make_buffer<float>(ex, rays.size());
  loss_gradient loss;
  loss.color = color;
  loss.wanted_color = wanted_color;
  loss.opacity = opacity;
  loss.wanted_opacity = wanted_opacity;
  render_gradients gradients;
  gradients.color = color;
  gradients.opacity = opacity;

  for (int step = 1; step <= steps; ++step) {
    const float turn = 2.4f * static_cast<float>(step);
    const camera view = looking_from(turn, 1.2f * sinf(0.7f * turn), training_side);
    check(camera_rays(ex, view, rays.origins, rays.directions));
    draw(rays, toadstool{}, wanted_color, wanted_opacity);  // This stands in for a photograph.

    draw(rays, field, color, opacity);
    check(ex.for_each(rays.size(), loss));
    check(clear_sums(ex, sums));
    check(render_backward(ex, rays, everywhere, field, backward, options, gradients));
    check(ex.for_each(values.size(), update));

    if (step == 3 || step == 12 || step == steps) {
      draw(test_rays, field, test_color, {});
      panels.push_back(test_color.to_host());
      std::printf("After %3d steps the test view scores %.1f dB.\n", step, psnr(panels.back(), truth));
    }
  }
  const bool fits = psnr(panels.back(), truth) > 27;
  panels.push_back(truth);
  write_png("fit_volume.png", test_side, test_side, panels);
  std::printf("Wrote fit_volume.png on the %s.\n", device);
  return fits;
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
