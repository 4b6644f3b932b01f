#include <marchkit/host/resumable_batch.hpp>

#include "tests/suite/grid/grid_shapes.hpp"

namespace {

using namespace testing;
using edges = std::vector<std::vector<std::pair<float, float>>>;

constexpr int ray_count = 150;
constexpr mk::vec3 sky{0.2f, 0.5f, 0.9f};

/// Stands in for a network, with a density of scale * t and the colour (t, 1, ray).
struct shader {
  float* density;
  mk::vec3* color;
  float scale;

  MARCHKIT_HOST_DEVICE void operator()(int index, int ray, const mk::sample& s) const {
    density[index] = scale * s.t_start;
    color[index] = {s.t_start, 1.0f, static_cast<float>(ray)};
  }
};

template <class Samples>
void append(const Samples& samples, edges& by_ray) {
  const auto rays = samples.ray_indices().to_host();
  const auto starts = samples.t_starts().to_host(), ends = samples.t_ends().to_host();
  const auto count = static_cast<size_t>(samples.report().samples);
  for (size_t i = 0; i < count; ++i) by_ray.at(static_cast<size_t>(rays[i])).emplace_back(starts[i], ends[i]);
}

struct picture {
  std::vector<double> color, opacity, depth;

  /// In float64, ending a ray after the chunk that makes it opaque.
  picture(edges& by_ray, double scale, size_t chunk, double early_stop_eps) {
    for (size_t ray = 0; ray < by_ray.size(); ++ray) {
      double through = 1.0, red = 0.0, distance = 0.0;
      for (size_t i = 0; i < by_ray[ray].size(); ++i) {
        const double start = by_ray[ray][i].first, end = by_ray[ray][i].second;
        const double weight = -through * std::expm1(-scale * start * (end - start));
        red += weight * start;
        distance += weight * 0.5 * (start + end);
        through -= weight;
        if ((i + 1) % chunk == 0 && through < early_stop_eps) by_ray[ray].resize(i + 1);
      }
      color.insert(color.end(), {red + through * sky.x, 1.0 - through + through * sky.y,
                                 (1.0 - through) * static_cast<double>(ray) + through * sky.z});
      opacity.push_back(1.0 - through);
      depth.push_back(distance);
    }
  }
};

struct scenario {
  int chunk, capacity, slots;  ///< With no slots given, they follow the live count.
  float scale, early_stop_eps, cone_angle;
};

}  // namespace

BACKEND_TEST("chunks give the one-shot samples and picture") {
  const mk::grid_shape shape = centered_shape({8, 8, 8}, 2);
  const auto grid = grid_of(on, shape, random_cells(shape, 15));
  const crossing_rays rays(on, ray_count);
  for (const scenario& s :
       {scenario{8, 1200, 0, 0.5f, 0.0f, 0.0f}, scenario{5, 90, ray_count, 0.5f, 0.0f, 0.02f},
        scenario{40, 2000, 37, 90.0f, 0.0f, 0.0f}, scenario{4, 600, 0, 4.0f, 1e-2f, 0.0f}}) {
    CAPTURE(s.chunk);
    mk::march_options options{0.05f, s.cone_angle};
    options.jitter = true;
    auto scratch = on.template allocate<uint8_t>(mk::resumable_scratch_bytes(ray_count, s.capacity));
    auto density = on.template allocate<float>(8000);
    auto color = on.template allocate<mk::vec3>(8000);
    const shader network{density.data(), color.data(), s.scale};

    const backend<mk::cpu> host;
    const crossing_rays host_rays(host, ray_count);
    mk::sample_buffer whole(host.executor);
    mk::workspace space(host.executor);
    mk::march_to_fit(host.executor, host_rays.batch(), grid_of(host, shape, random_cells(shape, 15)), options,
                     whole, space);
    edges expected(ray_count), found(ray_count);
    append(whole, expected);
    const picture reference(expected, s.scale, static_cast<size_t>(s.chunk), s.early_stop_eps);

    options.max_samples_per_ray = s.chunk;
    mk::resumable_batch batch(on.executor, ray_count, s.capacity);
    int rounds = 0, overflows = 0;
    int64_t marched = 0;
    // The last round has no live rays, and must change nothing.
    for (int64_t live = ray_count; live > 0; ++rounds) {
      REQUIRE(rounds < 100);
      live = batch.shrink_to_live();
      if (s.slots > 0) batch.samples().resize(s.slots, s.capacity);
      on.run([&] {
        MARCHKIT_TRY(mk::march_chunk(on.executor, rays.batch(), grid, options, batch, batch.samples(),
                                     network, scratch));
        return mk::composite_chunk(on.executor, batch.samples(), mk::from_density(density), color,
                                   {s.early_stop_eps, sky}, batch, scratch);
      });
      append(batch.samples(), found);
      overflows += batch.samples().report().samples_needed > s.capacity ? 1 : 0;
      marched += batch.samples().report().samples;
    }
    CHECK(rounds > 3);
    CHECK((overflows > 0) == (s.capacity == 90));
    CHECK((marched < whole.capacity()) == (s.early_stop_eps > 0.0f));
    CHECK(found == expected);
    CHECK_CLOSE(batch.color().to_host(), reference.color);
    CHECK_CLOSE(batch.opacity().to_host(), reference.opacity);
    CHECK_CLOSE(batch.depth().to_host(), reference.depth);
  }
}

TEST_CASE("a batch without colour or a report renders, and again after a restart" *
          doctest::test_suite("cpu")) {
  const mk::cpu ex;
  const std::vector<mk::vec3> origins{{-2.0f, 0.25f, 0.25f}, {NAN, 0.0f, 0.0f}},
      directions(2, {1.0f, 0.0f, 0.0f});
  const mk::occupancy_grid grid(ex, centered_shape({4, 4, 4}), mk::occupancy::full);
  mk::resumable_batch batch(ex, 2, 3, 0);
  mk::workspace scratch(ex);
  mk::march_options options{0.25f};
  options.max_samples_per_ray = 3;
  const std::vector<float> alpha(3, 0.5f);
  for (int pass = 0; pass < 2; ++pass, batch.restart()) {
    std::vector<int64_t> live;
    while (live.size() < 3) {
      mk::packed_samples samples = batch.samples().view();
      samples.report = nullptr;
      mk::check(mk::march_chunk(ex, {origins, directions}, grid, options, batch, samples, scratch));
      mk::check(mk::composite_chunk(ex, samples, mk::from_alpha(alpha), {}, batch, scratch));
      live.push_back(batch.shrink_to_live());
    }
    CHECK(live == std::vector<int64_t>{1, 1, 0});
    CHECK(batch.opacity().to_host() == std::vector<float>{255.0f / 256.0f, 0.0f});
  }
}

BACKEND_TEST("resumable marching takes no rays, and refuses bad arguments") {
  const mk::occupancy_grid grid(on.executor, centered_shape({4, 4, 4}), mk::occupancy::full);
  auto scratch = on.template allocate<uint8_t>(mk::resumable_scratch_bytes(4, 16));
  auto density = on.template allocate<float>(16);
  auto color = on.template allocate<mk::vec3>(16);
  mk::resumable_batch none(on.executor, 0, 0), four(on.executor, 4, 16), gray(on.executor, 4, 16, 1);
  const auto march = [&](const mk::ray_batch& rays, auto& batch, int chunk) {
    mk::march_options options{0.25f};
    options.max_samples_per_ray = chunk;
    return mk::march_chunk(on.executor, rays, grid, options, batch, batch.samples(),
                           shader{density.data(), color.data(), 1.0f}, scratch);
  };
  const auto composite = [&](auto& batch, float eps) {
    return mk::composite_chunk(on.executor, batch.samples(), mk::from_density(density), color, {eps}, batch,
                               scratch);
  };
  on.run([&] { return march({}, none, 4); });
  on.run([&] { return composite(none, 0.0f); });
  CHECK(none.shrink_to_live() == 0);

  const crossing_rays rays(on, 4);
  CHECK(refused(march(rays.batch(), four, 17), "options.max_samples_per_ray"));
  CHECK(refused(march(rays.batch(), four, 0), "options.max_samples_per_ray"));
  CHECK(refused(march(rays.batch(), none, 4), "rays.origins"));
  CHECK(refused(composite(four, NAN), "options.early_stop_eps"));
  CHECK(refused(composite(gray, 0.0f), "state.color"));
  four.samples().resize(5, 16);
  CHECK(refused(march(rays.batch(), four, 4), "samples.offsets"));
}
