// Seeded properties of marching on hostile scenes. MARCHKIT_PROPERTY_SCENES sets how many there are.

#include <marchkit/batch/march_cells.hpp>

#include "tests/suite/march/march_harness.hpp"
#include "tests/suite/march/march_hostile.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

const backend<mk::cpu> host;

template <class Check>
void for_each_scene(int share, const Check& check) {
  const char* wanted = std::getenv("MARCHKIT_PROPERTY_SCENES");
  const int64_t scenes = (wanted != nullptr ? std::strtoll(wanted, nullptr, 10) : 400) / share;
  int64_t samples = 0;
  for (int64_t seed = 0; seed < scenes; ++seed) {
    CAPTURE(seed);
    const hostile_scene scene(seed, 24);
    const uploaded_grid grid(host, scene.grid);
    const uploaded_rays rays(host, scene.rays);
    const int64_t needed = run_march(host, rays.batch(), grid.view(), scene.options, 0).report.samples_needed;
    const packed whole = run_march(host, rays.batch(), grid.view(), scene.options, needed);
    check(scene, grid.view(), whole);
    samples += needed;
  }
  CHECK(samples > 100 * scenes);
}

/// Offers nothing to skip with.
struct unskippable {
  mk::grid_view grid;
  bool occupied(vec3 p) const { return grid.occupied(p); }
  mk::box bounds() const { return grid.bounds(); }
};

/// Counts the points that it is asked about.
struct watched {
  mk::grid_view grid;
  int* questions;
  bool occupied(vec3 p) const {
    ++*questions;
    return grid.occupied(p);
  }
  mk::box bounds() const { return grid.bounds(); }
  bool may_be_occupied(vec3 a, vec3 b) const { return mk::detail::may_be_occupied_closely(grid, a, b); }
};

constexpr int looped_steps = 2500;

/// Tests each of a ray's first steps with no clipping at all, and returns where it stopped.
float test_every_step(const mk::ray& r, const mk::grid_view& grid, const mk::march_options& options,
                      int index, packed& found) {
  if (!r.valid() || !(r.t_min < r.t_max)) return mk::infinity;
  const mk::detail::stepping steps(options);
  const float t_min =
      options.start_at_box ? std::fmax(r.t_min, intersect(r, grid.bounds()).t_enter) : r.t_min;
  const float t_first =
      mk::detail::fma_exact(options.jitter ? options.random.uniform(index) : 0.0f, options.step, t_min);
  if (!(std::fabs(t_first) < steps.t_limit) || -t_first >= 8388608.0f * options.step) return mk::infinity;
  const mk::detail::lattice edges(steps, t_first);
  int count = 0;
  for (int k = 0; k < looped_steps; ++k) {
    const float t = edges.midpoint(steps, k);
    if (!(t < r.t_max && t < steps.t_limit)) return mk::infinity;
    if (!grid.occupied(r.at(t))) continue;
    if (count++ == options.max_samples_per_ray) return mk::infinity;
    found.add(edges.edge(steps, static_cast<float>(k)), edges.edge(steps, static_cast<float>(k + 1)));
  }
  return edges.edge(steps, looped_steps);
}

void tally(mk::ray_end ending, packed& result) {
  mk::sample_report& report = result.report;
  result.end_ray();
  report.samples_needed = report.samples = result.offsets.back();
  report.whole_rays = result.rays();
  report.longest_ray = std::max(report.longest_ray, result.count(result.rays() - 1));
  report.rays_at_sample_cap += ending == mk::ray_end::sample_cap ? 1 : 0;
  report.rays_at_step_limit += ending == mk::ray_end::step_limit ? 1 : 0;
  report.rays_at_precision_limit += ending == mk::ray_end::precision_limit ? 1 : 0;
  report.invalid_rays += ending == mk::ray_end::invalid ? 1 : 0;
}

/// One ray through group_march(), as every lane of a group calls it.
struct group_marcher : mk::detail::without_shared_memory {
  const hostile_scene* scene;
  mk::grid_view grid;
  int ray;
  packed* result;

  template <class Group>
  void operator()(const Group& group, mk::detail::nothing& /*shared*/, int64_t /*task*/) const {
    const auto store = [&](const mk::lane_sample& found) {
      if (!found.present) return true;
      const size_t at = result->offsets.back() + found.index;
      while (result->t_starts.size() <= at) result->add(not_a_number, not_a_number);
      result->t_starts[at] = found.step.t_start;
      result->t_ends[at] = found.step.t_end;
      return true;
    };
    const mk::marched summary = mk::group_march(group, scene->rays[ray], grid, scene->options, store, ray);
    group.sync();
    if (group.rank() != 0) return;
    tally(summary.ending, *result);
    CHECK(summary.samples == result->count(ray));
  }
};

template <class Executor>
packed march_by_groups(const hostile_scene& scene, const mk::grid_view& grid) {
  packed result;
  for (int ray = 0; ray < static_cast<int>(scene.rays.size()); ++ray)
    mk::check(Executor{}.for_each_group(1, group_marcher{{}, &scene, grid, ray, &result}));
  return result;
}

/// Finite, of positive width, and in order without overlap.
bool well_formed(const packed& samples, int ray) {
  float reached = -3.4e38f;
  for (int i = samples.offsets[ray]; i < samples.offsets[ray + 1]; ++i) {
    if (!(samples.t_starts[i] >= reached && samples.t_ends[i] > samples.t_starts[i])) return false;
    reached = samples.t_ends[i];
  }
  return std::isfinite(reached);
}

}  // namespace

TEST_CASE("skipping equals testing every step" * doctest::test_suite("cpu")) {
  for_each_scene(1, [](const hostile_scene& scene, const mk::grid_view& grid, const packed& whole) {
    const uploaded_rays rays(host, scene.rays);
    CHECK(run_march(host, rays.batch(), unskippable{grid}, scene.options, whole.report.samples) == whole);
    for (int ray = 0; ray < whole.rays(); ++ray) {
      CAPTURE(ray);
      CHECK(well_formed(whole, ray));
      packed looped, marched;
      const float t_stop = test_every_step(scene.rays[ray], grid, scene.options, ray, looped);
      for (int i = whole.offsets[ray]; i < whole.offsets[ray + 1] && whole.t_starts[i] < t_stop; ++i)
        marched.add(whole.t_starts[i], whole.t_ends[i]);
      CHECK(looped.same_samples(marched));
    }
  });
}

TEST_CASE("any capacity gives a prefix, and splitting a batch changes no sample" *
          doctest::test_suite("cpu")) {
  dice draw(1);
  for_each_scene(3, [&](const hostile_scene& scene, const mk::grid_view& grid, const packed& whole) {
    const int capacity = draw.below(whole.report.samples + 2), cut = draw.below(whole.rays() + 1);
    CHECK(run_march(host, uploaded_rays(host, scene.rays).batch(), grid, scene.options, capacity) ==
          whole.prefix(capacity));
    packed joined;
    for (const auto& [first, last] : {std::pair{0, cut}, {cut, whole.rays()}}) {
      mk::march_options options = scene.options;
      options.random.first_index = first;
      const uploaded_rays part(host, {scene.rays.begin() + first, scene.rays.begin() + last});
      joined.append(run_march(host, part.batch(), grid, options, whole.report.samples), 0, last - first);
    }
    CHECK(joined.same_samples(whole));
  });
}

TEST_CASE("march_ray, group_march and march agree" * doctest::test_suite("cpu")) {
  for_each_scene(3, [](const hostile_scene& scene, const mk::grid_view& grid, const packed& whole) {
    const auto march_by_threads = [&](const auto& view) {
      packed found;
      for (int ray = 0; ray < whole.rays(); ++ray) {
        auto marcher = mk::march_ray(scene.rays[ray], view, scene.options, ray);
        for (const mk::sample& s : marcher) found.add(s.t_start, s.t_end);
        tally(marcher.ending(), found);
      }
      return found;
    };
    std::vector<uint64_t> words(grid.words().begin(), grid.words().end());
    CHECK(march_by_threads(grid) == whole);
    CHECK(march_by_threads(mk::mutable_grid_view(grid.shape(), words)) == whole);
    CHECK(march_by_groups<mk::cpu>(scene, grid) == whole);
  });
}

TEST_CASE("group_march on a warp agrees with march" * doctest::test_suite("warp")) {
  for_each_scene(10, [](const hostile_scene& scene, const mk::grid_view& grid, const packed& whole) {
    CHECK(march_by_groups<simulated_warp>(scene, grid) == whole);
  });
}

TEST_CASE("cell mode gives ordered intervals within the ray's bounds" * doctest::test_suite("cpu")) {
  for_each_scene(2, [](const hostile_scene& scene, const mk::grid_view& grid, const packed& /*stepped*/) {
    if (grid.geometry().contracted()) return;
    packed by_thread;
    for (const mk::ray& r : scene.rays) {
      auto marcher = mk::march_ray_cells(r, grid);
      for (const mk::sample& s : marcher) {
        by_thread.add(s.t_start, s.t_end);
        CHECK((s.t_start >= r.t_min && s.t_end <= r.t_max));
      }
      tally(marcher.ending(), by_thread);
      CHECK(well_formed(by_thread, by_thread.rays() - 1));
    }
    const uploaded_rays rays(host, scene.rays);
    march_outputs<mk::cpu> out(host, by_thread.rays(), by_thread.report.samples);
    mk::check(mk::march_cells(host.executor, rays.batch(), grid, {}, out.samples(), out.scratch));
    CHECK(out.to_host() == by_thread);
  });
}

TEST_CASE("every sample and cell interval lies in a cell that float64 finds occupied" *
          doctest::test_suite("cpu")) {
  for_each_scene(3, [](const hostile_scene& scene, const mk::grid_view& grid, const packed& /*whole*/) {
    if (grid.geometry().contracted()) return;
    const mk::box bounds = grid.shape().bounds;
    const auto near_occupied_cell = [&](const mk::ray& r, const mk::sample& s) {
      const oracle::point x = oracle::point_at(r, (double{s.t_start} + s.t_end) / 2);
      oracle::point error{};
      for (int a = 0; a < 3; ++a) {
        error[a] = 4e-7 * (std::fabs(x[a]) + std::fabs(r.origin[a]) + std::fabs(bounds.lo[a]) +
                           std::ldexp(bounds.size()[a], grid.shape().levels - 1));
        if (error[a] > bounds.size()[a] / (4.0 * grid.shape().resolution[a]))
          return true;  // Cells are too fine to tell.
      }
      for (int i = 0; i < 27; ++i) {
        const int side[] = {(i + 1) % 3 - 1, (i / 3 + 1) % 3 - 1, (i / 9 + 1) % 3 - 1};
        if (scene.grid.occupied(
                {x[0] + side[0] * error[0], x[1] + side[1] * error[1], x[2] + side[2] * error[2]}))
          return true;
      }
      return false;
    };
    for (const mk::ray& r : scene.rays) {
      int stray_steps = 0, stray_cells = 0;
      for (const mk::sample& s : mk::march_ray(r, grid, scene.options))
        stray_steps += near_occupied_cell(r, s) ? 0 : 1;
      for (const mk::sample& s : mk::march_ray_cells(r, grid))
        stray_cells += near_occupied_cell(r, s) ? 0 : 1;
      CHECK(stray_steps == 0);
      CHECK(stray_cells == 0);
    }
  });
}

TEST_CASE("edges follow the float64 recurrence at every scale" * doctest::test_suite("cpu")) {
  dice draw(2);
  for (int trial = 0; trial < 1000; ++trial) {
    CAPTURE(trial);
    mk::march_options options = stepping(draw.power_of_ten(-20, 10), draw.power_of_ten(-6, 1.2f));
    if (draw.chance(0.6f))
      options.max_step = options.step * draw.power_of_ten(0, draw.one_of({1e-3f, 1.0f, 9.0f}));
    options.max_samples_per_ray = 500;
    // Start a little before or after one of the two transitions, or at 0.
    const float width = draw.one_of({0.0f, options.step, std::fmin(options.max_step, 1e9f * options.step)});
    const mk::ray r{vec3(),
                    {1e-10f, 0, 0},
                    width / options.cone_angle + draw.uniform(-200, 20) * std::fmax(options.step, width)};
    if (r.t_min < -1e6f * options.step) continue;
    double t = r.t_min, worst = 0;
    int count = 0;
    for (const mk::sample& s : mk::march_ray(r, mk::no_grid{}, options)) {
      t += std::fmin(std::fmax(options.step, options.cone_angle * t), options.max_step);
      worst = std::fmax(worst, std::fabs(s.t_end - t) / (std::fabs(t) + std::fabs(r.t_min)));
      ++count;
    }
    CHECK(count > 10);
    CHECK(worst < 1e-6);
  }
}

TEST_CASE("an endless ray on a contracted grid ends once only empty cells remain" *
          doctest::test_suite("cpu")) {
  dice draw(4);
  const mk::march_options options = stepping(0.01f);
  int trimmed = 0, endless = 0;
  for (const auto kind :
       {mk::contraction_kind::sphere, mk::contraction_kind::cube, mk::contraction_kind::tanh}) {
    const oracle::grid cells = random_grid(draw, {unit_box, {16, 16, 16}, 1, kind}, 0.5f, 2);
    const uploaded_grid grid(host, cells);
    for (mk::ray r : random_rays(draw, 12)) {
      // Where the ray is for good, long before its last step.
      const bool ends_empty =
          !cells.occupied(oracle::point_at(r, 300)) && !cells.occupied(oracle::point_at(r, 4e4));
      const int steps =
          mk::detail::plan_path(r, grid.view(), mk::detail::stepping(options), false, 0.0f).steps.k_end;
      CHECK((steps < 100000) == ends_empty);
      ++(ends_empty ? trimmed : endless);
      if (ends_empty) {
        int questions = 0, samples = 0;
        for ([[maybe_unused]] const mk::sample& s :
             mk::march_ray(r, watched{grid.view(), &questions}, options))
          ++samples;
        CHECK(samples == run_march(host, uploaded_rays(host, {r}).batch(), grid.view(), options).count(0));
        CHECK(questions < 100000);
      }
      r.t_max = 500.0f;
      const uploaded_rays one(host, {r});
      CHECK(run_march(host, one.batch(), grid.view(), options) ==
            run_march(host, one.batch(), unskippable{grid.view()}, options));
    }
  }
  CHECK((trimmed > 10 && endless > 2));
}
