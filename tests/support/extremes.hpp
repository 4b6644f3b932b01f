#pragma once

// Seeded inputs from all over float's range, and rays of the greatest length, for the property tests.

#include "tests/support/dice.hpp"
#include "tests/support/packed_rays.hpp"

namespace testing {

inline double as_float(double x) { return static_cast<float>(x); }

/// Zero, a denormal, or anything up to 1e10.
inline double any_size(dice& draw) {
  return draw.one_of<float>({0.0f, draw.uniform() * 1e-40f, 1e10f, draw.power_of_ten(-30, 10),
                             draw.power_of_ten(-8, 1), draw.uniform(), draw.uniform(), draw.uniform()});
}
inline double any_signed(dice& draw) { return (draw.chance(0.5f) ? -1 : 1) * any_size(draw); }

/// How many seeds a property test tries. The simulated warp is slow.
template <class Executor>
uint64_t seed_count(const backend<Executor>& /*on*/) {
  return std::is_same_v<Executor, simulated_warp> ? 12 : 60;
}

/// The most samples that a march gives a ray, or fewer where that would take minutes. Runs under a sanitizer
/// set MARCHKIT_TEST_LONG_RAY.
template <class Executor>
int long_ray_samples(const backend<Executor>& /*on*/) {
  const char* chosen = std::getenv("MARCHKIT_TEST_LONG_RAY");
  const int samples = chosen != nullptr ? std::stoi(chosen) : mk::limits::steps_per_ray;
  return std::is_same_v<Executor, simulated_warp> ? std::min(samples, 17000) : samples;
}

/// A ray of unit intervals from 0 between two short ones. Equal terms are the worst case for a float sum.
inline ray_shape unit_steps(int samples) {
  ray_shape shape("a ray of " + std::to_string(samples), {3, samples, 2}, 1, 2);
  shape.each_sample([&](int ray, int i) {
    shape.t_starts[i] = i - shape.offsets[ray];
    shape.t_ends[i] = shape.t_starts[i] + 1;
  });
  return shape;
}

/// One ray with these edges.
inline ray_shape ray_with_edges(const reals& edges) {
  ray_shape shape("one ray", {static_cast<int>(edges.size()) - 1});
  shape.t_starts.assign(edges.begin(), edges.end() - 1);
  shape.t_ends.assign(edges.begin() + 1, edges.end());
  return shape;
}

/// value(ray, row) in the rays' rows, rounded to float, and NaN outside them.
template <class Value>
reals rows_from(const ray_shape& shape, const Value& value, int channels = 1) {
  reals rows(static_cast<size_t>(shape.capacity) * channels, std::nan(""));
  shape.each_sample([&](int ray, int i) {
    for (int c = 0; c < channels; ++c) rows[i * channels + c] = as_float(value(ray, i));
  });
  return rows;
}
inline reals constant_rows(const ray_shape& shape, double value, int channels = 1) {
  return rows_from(shape, [=](int /*ray*/, int /*i*/) { return value; }, channels);
}
template <class Value>
reals drawn(size_t count, const Value& value) {
  reals values(count);
  for (double& x : values) x = as_float(value());
  return values;
}

/// Rays in order whose intervals have any width, none included, and some gaps. A third end at infinity.
inline ray_shape extreme_shape(dice& draw) {
  std::vector<int> counts(10);
  for (int& n : counts) n = draw.one_of({0, 1, 2, 2, 3, 3, 4, 6, 9, 40, 150});
  if (draw.chance(0.2f)) counts[4] = 1000 + draw.below(1400);
  ray_shape shape("extreme", counts, draw.below(4), draw.below(9));
  double t = 0;
  shape.each_sample([&](int ray, int i) {
    if (i == shape.offsets[ray]) t = any_size(draw);
    // A long ray would soon be so far away that all its intervals lose their width.
    const auto step = [&] {
      return shape.count(ray) < 10 || draw.chance(0.01f) ? any_size(draw) : draw.uniform();
    };
    shape.t_starts[i] = t = as_float(t + (draw.chance(0.2f) ? step() : 0));
    shape.t_ends[i] = t =
        i + 1 == shape.offsets[ray + 1] && draw.chance(0.33f) ? HUGE_VAL : as_float(t + step());
  });
  return draw.chance(0.3f) ? shape.claiming(8) : shape;
}

/// Weights that sum to at most 1, with zeros and denormals. An endless interval's is often 0.
inline reals extreme_weights(dice& draw, const ray_shape& shape) {
  return rows_from(shape, [&](int ray, int i) {
    return std::isinf(shape.t_ends[i]) && draw.chance(0.6f) ? 0
                                                            : std::fmin(any_size(draw), 1) / shape.count(ray);
  });
}

}  // namespace testing
