#pragma once

// Between a ray's weights or transmittance and its CDF, with a group for each ray.

#include "bin_arguments.hpp"
#include "ray_search.hpp"

namespace marchkit::detail {

enum class cdf_step { from_weights, annealed, from_transmittance, to_weights, to_transmittance };

struct cdf_pass : without_shared_memory {
  bin_layout layout;
  view<const float> input;
  view<float> output;
  cdf_step step;
  float exponent = 1.0f, padding = 0.0f;
  const float* device_exponent = nullptr;

  MARCHKIT_INLINE bool forward() const {
    return step != cdf_step::to_weights && step != cdf_step::to_transmittance;
  }

  template <class Group>
  MARCHKIT_INLINE void operator()(const Group& group, nothing& /*shared*/, int64_t ray) const {
    const ray_rows bins(layout.bins, ray), edges(layout.edges, ray);
    if (edges.count == 0) return;
    const int n = layout.count(static_cast<int>(ray));
    const view<const float> in = (forward() ? bins : edges).of(input);
    const view<float> out = (forward() ? edges : bins).of(output);
    if (step == cdf_step::from_weights) {
      if (group.rank() == 0) out(0) = 0.0f;
      running_sums(group, n, in, [&](int i, float sum) { out(i + 1) = sum; });
    } else if (step == cdf_step::annealed) {
      const float power = device_exponent != nullptr ? saturate(*device_exponent) : exponent;
      if (group.rank() == 0) out(0) = 0.0f;
      running_sums(
          group, n, [&](int i) { return powf(greater(in(i), 0.0f), power) + padding; },
          [&](int i, float sum) { out(i + 1) = sum; });
    } else if (step == cdf_step::to_weights) {
      running_sums(
          group, n, [&](int i) { return in(n - i); }, [&](int i, float sum) { out(n - 1 - i) = sum; });
    } else if (step == cdf_step::from_transmittance) {
      for (int i = group.rank(); i <= n; i += Group::size) out(i) = i < n ? 1.0f - in(i) : 1.0f;
    } else {
      for (int i = group.rank(); i < n; i += Group::size) out(i) = -in(i);
    }
  }
};

template <class Executor>
status run_cdf_pass(const Executor& executor, const char* input, const char* output, const cdf_pass& pass) {
  const int64_t bins = pass.layout.bins.capacity(), edges = pass.layout.edges.capacity();
  arguments check(executor);
  check_bin_layout(check, pass.layout);
  check.at_least(input, pass.input, pass.forward() ? bins : edges);
  MARCHKIT_TRY(check.at_least(output, pass.output, pass.forward() ? edges : bins).result());
  return executor.for_each_group(pass.layout.bins.rays(), pass);
}

}  // namespace marchkit::detail
