#pragma once

#include <marchkit/batch/resample.hpp>

#include "tests/support/bins.hpp"

namespace testing {

using oracle::rows_of;

inline double offset_of(const mk::resample_options& options, int ray) {
  return options.stratified ? options.random.uniform(ray) : 0.5;
}

/// A distribution on each ray, as input to either convention.
template <class Executor>
class resampler {
 public:
  resampler(const backend<Executor>& on, const ray_shape& shape, bool by_centers, const reals& masses)
      : input(on, shape),
        on_(on),
        shape_(shape),
        by_centers_(by_centers),
        masses_(masses),
        device_masses_(upload_as(on, masses)),
        scratch_(on.template allocate<uint8_t>(mk::resample_scratch_bytes(input.samples))) {}
  resampler(const backend<Executor>& on, const ray_shape& shape, bool by_centers)
      : resampler(on, shape, by_centers,
                  by_centers ? random_ascending(shape, 5, 3, true) : shape.random_weights(5)) {}

  void run(const mk::resample_options& options, const mk::ray_bins& output) {
    on_.run([&] {
      if (by_centers_)
        return mk::resample_centers(on_.executor, {input.samples, input.t_starts}, device_masses_, options,
                                    output);
      return mk::resample_edges(on_.executor, input.samples, device_masses_, options, output, scratch_);
    });
  }

  std::vector<oracle::bins> expected(const mk::resample_options& options,
                                     const std::vector<int32_t>& counts) const {
    std::vector<oracle::bins> rays(counts.size());
    for (int ray = 0; ray < shape_.rays(); ++ray) {
      const int n = counts[ray];
      const reals starts = rows_of(shape_.t_starts, shape_.offsets, ray),
                  masses = rows_of(masses_, shape_.offsets, ray);
      if (n == 0 || starts.empty()) {
        rays[ray] = oracle::with_midpoints(reals(n + 1, 0.0));
      } else if (by_centers_) {
        rays[ray] = oracle::resample_centers(starts, masses, n, offset_of(options, ray));
      } else {
        rays[ray] = oracle::resample_edges(starts, rows_of(shape_.t_ends, shape_.offsets, ray), masses, n,
                                           offset_of(options, ray));
      }
    }
    return rays;
  }

  device_rays<Executor> input;

 private:
  backend<Executor> on_;
  ray_shape shape_;
  bool by_centers_;
  reals masses_;
  mk::buffer<float, Executor> device_masses_;
  mk::buffer<uint8_t, Executor> scratch_;
};

/// Of one ray with n = 4.
template <class Executor>
reals centers_of(const backend<Executor>& on, const reals& edges, const reals& cdf) {
  ray_shape shape = ray_shape::of_dense(1, static_cast<int>(edges.size()));
  shape.t_starts = edges;
  device_bins out(on, 1, 4);
  resampler(on, shape, true, cdf).run({}, out.dense());
  return download(out.centers);
}

}  // namespace testing
