// Surfaces: of a volume, of a signed distance, and among packed samples.

#include <marchkit/batch/crossing.hpp>
#include <marchkit/batch/find_surface.hpp>

#include "bench/viewed_scan.hpp"

namespace bench {
namespace {

template <class Executor>
void isosurface(row<Executor>& r) {
  viewed_scan<Executor> s(r.shared);
  constexpr float level = 0.2f;
  mk::occupancy_grid grid(r.executor, s.ranges.shape(), mk::occupancy::empty);
  mk::check(mk::build_grid_in_window(r.executor, s.ranges, {level, level}, grid));
  const mk::surface_options options{{0.5f / s.volume.layout().voxels_per_unit().x}, {level}};
  auto t = mk::make_buffer<float>(r.executor, s.rays.size());
  const auto work = [&] {
    return mk::find_surface(r.executor, s.rays, grid, scaled_volume{s.volume, 1.0f}, options, {t});
  };
  r.measure(s.bytes(), work, [&] {
    const scaled_volume host{{r.shared.volume.layout, r.shared.volume.values}, 1.0f};
    for (const int64_t i : rows_to_check(t.size())) {
      const float found = t.read(i);
      expect(found <= mk::find_surface(s.ray(i), mk::no_grid{s.volume.bounds()}, host, options).t +
                          options.march.step,
             "a surface's place");
      if (found < mk::infinity)
        expect_close(host(s.ray(i).at(found)), level, "the value at a surface", 0, 0.01);
    }
  });
}

/// Balls on a lattice, cut to a larger ball.
struct beads {
  MARCHKIT_HOST_DEVICE float operator()(mk::vec3 p) const {
    const auto wrapped = [](float x) { return x - 0.25f * rintf(4.0f * x); };
    return fmaxf(length(mk::vec3{wrapped(p.x), wrapped(p.y), wrapped(p.z)}) - 0.06f, length(p) - 0.95f);
  }
};

struct near_beads {
  MARCHKIT_HOST_DEVICE bool operator()(mk::vec3 p) const { return beads{}(p) < 0.028f; }
};

template <class Executor>
void sphere_trace(row<Executor>& r, bool jumps) {
  const viewed_scan<Executor> s(r.shared);
  const mk::box bounds{mk::vec3(-1.0f), mk::vec3(1.0f)};
  const mk::occupancy_grid grid(r.executor, {bounds, {64, 64, 64}}, near_beads{});
  auto t = mk::make_buffer<float>(r.executor, s.rays.size());
  r.measure(
      28 * t.size(),
      [&] {
        return jumps ? mk::sphere_trace(r.executor, s.rays, grid, beads{}, {}, {t})
                     : mk::sphere_trace(r.executor, s.rays, mk::no_grid{bounds}, beads{}, {}, {t});
      },
      [&] {
        int differing = 0;  // A ray that grazes a bead may go either way.
        for (const int64_t i : rows_to_check(t.size())) {
          const float expected = mk::sphere_trace(s.ray(i), mk::no_grid{bounds}, beads{}, {}).t,
                      found = t.read(i);
          differing += found == expected || std::fabs(found - expected) < 2e-3f ? 0 : 1;
        }
        expect(differing <= 2, "the traced surface");
      });
}

template <class Executor>
void first_crossing(row<Executor>& r, const sample_set<Executor>& set, bool backward) {
  const mk::crossing_options options{10.0f};
  auto t = mk::make_buffer<float>(r.executor, set.rays()),
       grad_values = mk::make_buffer<float>(r.executor, set.size());
  auto indices = mk::make_buffer<int32_t>(r.executor, set.rays());
  const auto grad_t = random_buffer<float>(r.executor, set.rays(), 1);
  const call find = [&] {
    return mk::first_crossing(r.executor, set.samples, set.density, options, {t, indices}, r.scratch);
  };
  const call differentiate = [&] {
    return mk::first_crossing_backward(r.executor, set.samples, set.density, options, indices, grad_t,
                                       grad_values);
  };
  mk::check(find());
  r.measure(12 * set.rays() + 4 * set.size(), backward ? differentiate : find, [&] {
    for (const checked_ray& ray : rays_to_check(set)) {
      const std::vector<float> values = fetch(set.density, ray.begin, ray.count);
      const auto pair = std::adjacent_find(values.begin(), values.end(), [&](float a, float b) {
        return (a > options.level) != (b > options.level);
      });
      const int first = static_cast<int>(pair - values.begin());
      expect(indices.read(ray.index) == (pair == values.end() ? -1 : ray.begin + first),
             "a crossing's index");
      if (!backward) continue;
      // Scaling both values about the level does not move the crossing.
      const std::vector<float> slopes = fetch(grad_values, ray.begin, ray.count);
      double moved = 0;
      for (int i = 0; i < ray.count; ++i) moved += slopes[i] * (values[i] - options.level);
      expect_close(moved, 0, "a crossing's gradient");
    }
  });
}

}  // namespace

template <class Executor>
void add_surface_rows(context<Executor>& shared) {
  add_row(shared, "find_surface/" + shared.volume.name, isosurface<Executor>);
  add_row(shared, "sphere_trace/grid", [](row<Executor>& r) { sphere_trace(r, true); });
  add_row(shared, "sphere_trace/no_grid", [](row<Executor>& r) { sphere_trace(r, false); });
  for (const bool backward : {false, true}) {
    add_sample_rows(
        shared, backward ? "first_crossing_backward" : "first_crossing",
        [=](row<Executor>& r, const sample_set<Executor>& set) { first_crossing(r, set, backward); });
  }
}

BENCH_INSTANTIATE(add_surface_rows);

}  // namespace bench
