// The two ways from rays to pixels. Each returns the number of samples that it composited.
#pragma once

#include <algorithm>
#include <marchkit/marchkit.hpp>
#include <numeric>
#include <string>

namespace viewer {

/// Stands where a batched network would: reads packed samples, and writes a density and a colour for each.
template <class Field>
struct field_pass {
  Field field;
  marchkit::ray_batch rays;
  marchkit::packed_samples samples;
  float* density;
  marchkit::vec3* color;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const marchkit::ray ray = rays[samples.ray_indices[i]];
    marchkit::sample s;
    s.t_start = samples.t_starts[i];
    s.t_end = samples.t_ends[i];
    s.direction = ray.direction;
    s.position = ray.at(s.midpoint());
    const marchkit::radiance value = field(s);
    density[i] = value.density;
    color[i] = value.color;
  }
};

/// Rays, through the grid, to packed samples, to pixels. A march keeps the leading rays that fit in
/// `capacity` samples, and the next band starts after them.
template <class Executor, class Field>
int64_t render_packed(const Executor& executor, const marchkit::ray_batch& rays,
                      const marchkit::grid_view& grid, const Field& field,
                      const marchkit::render_options& options, int capacity,
                      marchkit::span<marchkit::vec3> pixels) {
  using namespace marchkit;
  constexpr int64_t widest_band = 1 << 18;
  sample_buffer samples(executor, widest_band, capacity);
  auto density = make_buffer<float>(executor, capacity);
  auto color = make_buffer<vec3>(executor, capacity);
  workspace scratch(executor, march_scratch_bytes(widest_band));
  composite_options blending;
  blending.background = options.background;

  int64_t total = 0;
  for (int64_t first = 0, count = widest_band; first < rays.size();) {
    count = std::min({count, widest_band, rays.size() - first});
    ray_batch band;
    band.origins = rays.origins.slice(first, count);
    band.directions = rays.directions.slice(first, count);
    samples.resize(count, capacity);
    check(march(executor, band, grid, options.march, samples, scratch));
    const sample_report found = samples.report();
    if (found.whole_rays == 0)
      throw std::runtime_error("--capacity " + std::to_string(capacity) + " is too small for one ray");

    check(executor.for_each(found.samples,
                            field_pass<Field>{field, band, samples.view(), density.data(), color.data()}));
    composite_outputs output;
    output.color = pixels.subspan(first, count);
    check(composite(executor, samples, from_density(density), color, blending, output, scratch));
    total += found.samples;
    first += found.whole_rays;
    count = found.whole_rays < count ? found.whole_rays : 2 * count;
  }
  check(executor.synchronize());
  return total;
}

/// The same picture in one launch.
template <class Executor, class Field>
int64_t render_fused(const Executor& executor, const marchkit::ray_batch& rays,
                     const marchkit::grid_view& grid, const Field& field,
                     const marchkit::render_options& options, marchkit::span<marchkit::vec3> pixels) {
  auto counts = marchkit::make_buffer<int32_t>(executor, rays.size());
  marchkit::render_outputs output;
  output.color = pixels;
  output.samples = counts;
  marchkit::check(marchkit::render(executor, rays, grid, field, options, output));
  const std::vector<int32_t> each = counts.to_host();
  return std::accumulate(each.begin(), each.end(), int64_t{0});
}

}  // namespace viewer
