// Sorting and merging samples, and making and moving rays.

#include <marchkit/batch/map_rays.hpp>
#include <marchkit/batch/merge_samples.hpp>
#include <marchkit/batch/sort_samples.hpp>
#if defined(__CUDACC__)
#include <marchkit/host/sort.cuh>
#endif

#include <numeric>

#include "bench/rows.hpp"

namespace bench {
namespace {

/// `rows`, in the order of their keys and then their numbers, must be the rows of `order` from `first` on.
template <class Executor, class Key>
void expect_order(const mk::buffer<int32_t, Executor>& order, int first, std::vector<int32_t> rows,
                  const Key& key_of) {
  std::sort(rows.begin(), rows.end(),
            [&](int32_t a, int32_t b) { return std::pair(key_of(a), a) < std::pair(key_of(b), b); });
  expect(fetch(order, first, static_cast<int64_t>(rows.size())) == rows, "a ray's order");
}

std::vector<int32_t> rows_of(const checked_ray& ray) {
  std::vector<int32_t> rows(ray.count);
  std::iota(rows.begin(), rows.end(), ray.begin);
  return rows;
}

template <class Executor>
void sort(row<Executor>& r, const sample_set<Executor>& set, bool from_indices) {
  const auto keys = random_buffer<float>(r.executor, set.size(), 1);
  auto order = mk::make_buffer<int32_t>(r.executor, set.size()),
       offsets = mk::make_buffer<int32_t>(r.executor, set.rays() + 1);
  const auto work = [&] {
    return from_indices
               ? mk::sort_samples(r.executor, set.samples.ray_indices(), keys, offsets, order, r.scratch)
               : mk::sort_samples(r.executor, set.samples, keys, order, r.scratch);
  };
  r.measure(4 * set.rays() + (from_indices ? 12 : 8) * set.size(), work, [&] {
    const std::vector<float> host = keys.to_host();
    for (const checked_ray& ray : rays_to_check(set))
      expect_order(order, ray.begin, rows_of(ray), [&](int32_t i) { return host[i]; });
    expect(!from_indices || offsets.to_host() == set.samples.offsets().to_host(), "the sorted offsets");
  });
}

/// The samples' starts with their ends.
template <class Executor>
void merge(row<Executor>& r, const sample_set<Executor>& set) {
  const auto& samples = set.samples;
  const auto n = static_cast<int32_t>(set.size());
  auto order = mk::make_buffer<int32_t>(r.executor, 2 * set.size()),
       offsets = mk::make_buffer<int32_t>(r.executor, set.rays() + 1);
  const auto work = [&] {
    return mk::merge_samples(r.executor, {samples, samples.t_starts()}, {samples, samples.t_ends()}, offsets,
                             order);
  };
  r.measure(12 * set.rays() + 16 * set.size(), work, [&] {
    const std::vector<float> starts = samples.t_starts().to_host(), ends = samples.t_ends().to_host();
    for (const checked_ray& ray : rays_to_check(set)) {
      std::vector<int32_t> rows = rows_of(ray);
      for (const int32_t i : rows_of(ray)) rows.push_back(n + i);
      expect_order(order, 2 * ray.begin, rows, [&](int32_t i) { return i < n ? starts[i] : ends[i - n]; });
    }
  });
}

template <class Executor>
void map_rays(row<Executor>& r, bool backward) {
  const workload& load = r.shared.frame();
  const mk::ray_buffer rays(r.executor, load.origins, load.directions);
  mk::ray_buffer mapped(r.executor, rays.size());
  const mk::affine_map turn{{0, 2, 0}, {-2, 0, 0}, {0, 0, 1}, {1, 2, 3}};
  const auto work = [&] {
    return backward ? mk::map_rays_backward(r.executor, turn, rays.origins, rays.directions, mapped.origins,
                                            mapped.directions)
                    : mk::map_rays(r.executor, rays, turn, mapped.origins, mapped.directions);
  };
  r.measure(48 * rays.size(), work, [&] {
    const float scale = backward ? -2.0f : 2.0f;
    for (const int64_t i : rows_to_check(rays.size())) {
      const mk::vec3 d = load.directions[i];
      expect(mapped.directions.read(i) == mk::vec3{-scale * d.y, scale * d.x, d.z}, "a mapped direction");
    }
  });
}

template <class Executor, class Camera>
void camera_rays(row<Executor>& r, Camera camera) {
  camera.height = static_cast<int>(r.shared.scaled(camera.height));
  mk::ray_buffer rays(r.executor, camera.pixels());
  r.measure(
      24 * rays.size(), [&] { return mk::camera_rays(r.executor, camera, rays.origins, rays.directions); },
      [&] {
        for (const int64_t i : rows_to_check(rays.size())) {
          const int64_t line = i / camera.width;
          const mk::ray ray = camera.ray_through(static_cast<float>(i % camera.width) + 0.5f,
                                                 static_cast<float>(line) + 0.5f);
          expect(length(rays.origins.read(i) + rays.directions.read(i) - ray.at(1.0f)) < 1e-5f,
                 "a camera's ray");
        }
      });
}

}  // namespace

template <class Executor>
void add_order_rows(context<Executor>& shared) {
  using run = row<Executor>;
  add_sample_rows(shared, "sort_samples/offsets",
                  [](run& r, const sample_set<Executor>& set) { sort(r, set, false); });
  add_sample_rows(shared, "sort_samples/indices",
                  [](run& r, const sample_set<Executor>& set) { sort(r, set, true); });
  add_sample_rows(shared, "merge_samples", merge<Executor>);
  add_row(shared, "map_rays/" + shared.frame().name, [](run& r) { map_rays(r, false); });
  add_row(shared, "map_rays_backward/" + shared.frame().name, [](run& r) { map_rays(r, true); });
  add_row(shared, "camera_rays/orthographic",
          [](run& r) { camera_rays(r, mk::orthographic_camera{1024, 1024, 2e-3f, 2e-3f, {}}); });
  add_row(shared, "camera_rays/equirectangular",
          [](run& r) { camera_rays(r, mk::equirectangular_camera{2048, 1024, {}}); });
}

BENCH_INSTANTIATE(add_order_rows);

}  // namespace bench
