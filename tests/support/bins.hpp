#pragma once

// Owners of ray_values and ray_bins for tests.

#include <marchkit/core/bins.hpp>

#include "tests/oracle/resampling.hpp"
#include "tests/support/packed_rays.hpp"

namespace testing {

inline void append(reals& to, const reals& more) { to.insert(to.end(), more.begin(), more.end()); }

/// From 0 to about `total` on each ray. With `plateaus`, every fifth step has no height.
inline reals random_ascending(const ray_shape& shape, unsigned seed, double total = 1,
                              bool plateaus = false) {
  reals values = shape.random_rows(0.1, 1.9, seed);
  shape.each_sample([&](int ray, int i) {
    const int k = i - shape.offsets[ray];
    const double step = plateaus && k % 5 == 3 ? 0.0 : total * values[i] / shape.count(ray);
    values[i] = k == 0 ? 0.0F : static_cast<float>(values[i - 1] + step);
  });
  return values;
}

/// A float for each row of a shape.
template <class Executor>
struct device_values {
  device_values(const backend<Executor>& on, const ray_shape& shape, const reals& host)
      : offsets(on.upload(shape.offsets)),
        values(upload_as(on, host)),
        layout(shape.dense ? mk::segments::dense(shape.rays(), shape.count(0))
                           : mk::segments::packed(offsets, shape.capacity)) {}

  operator mk::ray_values() const { return {layout, values}; }

  mk::buffer<int32_t, Executor> offsets;
  mk::buffer<float, Executor> values;
  mk::segments layout;
};

template <class Executor>
struct device_bins {
  device_bins(const backend<Executor>& on, int64_t rays, int64_t capacity)
      : offsets(on.template allocate<int32_t>(rays + 1)),
        edge_offsets(on.template allocate<int32_t>(rays + 1)),
        t_starts(on.template allocate<float>(capacity)),
        t_ends(on.template allocate<float>(capacity)),
        edges(on.template allocate<float>(capacity + rays)),
        centers(on.template allocate<float>(capacity)),
        report(on.template allocate<mk::sample_report>(1)) {}

  mk::bin_offsets packing() { return {centers.size(), offsets, edge_offsets, report.data()}; }
  mk::ray_bins packed() { return {packing(), t_starts, t_ends, edges, centers}; }
  mk::ray_bins dense() {
    const int64_t rays = offsets.size() - 1;
    return {mk::bin_layout::dense(rays, rays > 0 ? centers.size() / rays : 1), t_starts, t_ends, edges,
            centers};
  }

  /// The arrays hold these rays, end to end, and nothing after them.
  void check(const std::vector<oracle::bins>& rays) const {
    reals all_starts, all_ends, all_edges, all_centers;
    for (const oracle::bins& ray : rays) {
      if (ray.centers.empty()) continue;
      append(all_starts, {ray.edges.begin(), ray.edges.end() - 1});
      append(all_ends, {ray.edges.begin() + 1, ray.edges.end()});
      append(all_edges, ray.edges);
      append(all_centers, ray.centers);
    }
    CHECK_CLOSE(written(t_starts), all_starts);
    CHECK_CLOSE(written(t_ends), all_ends);
    CHECK_CLOSE(written(edges), all_edges);
    CHECK_CLOSE(written(centers), all_centers);
  }

  static std::vector<float> written(const mk::buffer<float, Executor>& array) {
    std::vector<float> host = array.to_host();
    while (!host.empty() && is_poison(host.back())) host.pop_back();
    return host;
  }

  mk::buffer<int32_t, Executor> offsets, edge_offsets;
  mk::buffer<float, Executor> t_starts, t_ends, edges, centers;
  mk::buffer<mk::sample_report, Executor> report;
};

}  // namespace testing
