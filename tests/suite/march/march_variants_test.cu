// Marching with other grids and outputs: cell mode, no grid, a grid per ray, a user's grid, and writers.

#include <marchkit/batch/march_cells.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

/// A user's grid: the half of the unit box with x >= 0.
struct half_box {
  MARCHKIT_HOST_DEVICE mk::box bounds() const { return {vec3(-1.0f), vec3(1.0f)}; }
  MARCHKIT_HOST_DEVICE bool occupied(vec3 p) const { return bounds().contains(p) && p.x >= 0.0f; }
  MARCHKIT_HOST_DEVICE bool may_be_occupied(vec3 a, vec3 b) const { return a.x >= 0.0f || b.x >= 0.0f; }
};

struct written {
  int ray;
  mk::sample step;
};

struct record_writer {
  written* records;
  MARCHKIT_HOST_DEVICE void operator()(int index, int ray, const mk::sample& s) const {
    records[index] = {ray, s};
  }
};

}  // namespace

BACKEND_TEST("no_grid samples every step, and feeds a position writer") {
  dice draw(2);
  const auto host_rays = random_rays(draw, 30, 3.0f, 4.0f);
  const uploaded_rays rays(on, host_rays);
  mk::march_options options = stepping(0.03f, 0.02f);
  auto positions = on.template allocate<float>(3 * 5000);
  march_outputs<Executor> out(on, 30, 5000);
  const auto attempt = [&](const mk::no_grid& grid, mk::view<float, 3> target) {
    return on.attempt([&] {
      return mk::march(on.executor, rays.batch(), grid, options, out.samples(), mk::write_positions(target),
                       out.scratch);
    });
  };
  const auto planes = mk::planar<3>(positions);
  CHECK(refused(attempt({mk::box::empty()}, planes), "grid.region"));
  CHECK(refused(attempt({}, planes.slice(0, 4999)), "writer.positions"));
  options.start_at_box = true;
  CHECK(refused(attempt({}, planes), "options.start_at_box"));
  CHECK(out.all_untouched());

  for (const bool bounded : {true, false}) {
    options.start_at_box = bounded;
    mk::check(attempt(bounded ? mk::no_grid{uneven_box} : mk::no_grid{}, planes));
    const packed result = out.to_host();
    const oracle::grid everything = full_grid(
        {uneven_box, {1, 1, 1}, 1, bounded ? mk::contraction_kind::box : mk::contraction_kind::cube});
    check_against(result, [&](int ray) { return oracle::march(host_rays[ray], everything, options, 0); });
    const std::vector<float> stored = positions.to_host();
    std::vector<double> actual, expected;
    for (int ray = 0; ray < 30; ++ray) {
      for (int i = result.offsets[ray]; i < result.offsets[ray + 1]; ++i) {
        const oracle::point x =
            oracle::point_at(host_rays[ray], (double{result.t_starts[i]} + result.t_ends[i]) / 2);
        expected.insert(expected.end(), x.begin(), x.end());
        actual.insert(actual.end(), {stored[i], stored[5000 + i], stored[10000 + i]});
      }
    }
    CHECK_CLOSE(actual, expected);
  }
}

BACKEND_TEST("a user's grid and writer, with 64-bit ray indices") {
  dice draw(3);
  const oracle::grid same{{unit_box, {2, 1, 1}}, {0, 1}};
  // The second has rays long enough to be marched again.
  for (const auto& [count, step] : {std::pair{40, 0.01f}, {4, 1e-4f}}) {
    auto host_rays = random_rays(draw, count);
    host_rays[1] = {{0.5f, -1.1f, 0.0f}, {0.1f, 1.0f, 0.0f}};
    const uploaded_rays rays(on, host_rays);
    march_outputs<Executor, int64_t> out(on, count, 90000);
    auto records = on.template allocate<written>(90000);
    const mk::march_options options = stepping(step);
    on.run([&] {
      return mk::march(on.executor, rays.batch(), half_box{}, options, out.samples(),
                       record_writer{records.data()}, out.scratch);
    });
    const packed result = out.to_host();
    CHECK(result == march_scene(backend<mk::cpu>(), host_rays, same, options, 90000));
    CHECK(result.count(1) > 1.9f / step);
    std::vector<written> expected;
    for (int ray = 0; ray < count; ++ray) {
      for (const mk::sample& s : mk::march_ray(host_rays[ray], half_box{}, options))
        expected.push_back({ray, s});
    }
    std::vector<written> actual = records.to_host();
    CHECK(untouched(actual, expected.size()));
    actual.resize(expected.size());
    CHECK(same_bits(actual, expected));
  }
}

BACKEND_TEST("grid_per_ray gives each ray its own grid") {
  dice draw(4);
  const oracle::grid cells[] = {random_grid(draw, {uneven_box, {9, 9, 9}}),
                                random_grid(draw, {unit_box, {5, 12, 6}, 2}),
                                random_grid(draw, {unit_box, {8, 8, 8}, 1, mk::contraction_kind::sphere})};
  const uploaded_grid first(on, cells[0]), second(on, cells[1]), third(on, cells[2]);
  const auto grids = on.upload(std::vector<mk::grid_view>{first.view(), second.view(), third.view()});
  // Enough rays that a group meets several grids. All but the first 100 miss.
  auto host_rays = random_rays(draw, 100, 3.0f, 6.0f);
  host_rays.resize(16384, {vec3(9.0f), vec3(1.0f)});
  std::vector<int32_t> host_indices(host_rays.size(), 0);
  for (int ray = 0; ray < 100; ++ray) host_indices[ray] = ray % 5 - 1;
  const auto indices = on.upload(host_indices);
  const uploaded_rays rays(on, host_rays);
  for (const bool start_at_box : {false, true}) {
    mk::march_options options = stepping(0.03f);
    options.start_at_box = start_at_box;
    const packed result = run_march(on, rays.batch(), mk::grid_per_ray<>{grids, indices}, options);
    check_against(result, [&](int ray) {
      const int index = host_indices[ray];
      return index < 0 || index > (start_at_box ? 1 : 2)
                 ? oracle::marched{}
                 : oracle::march(host_rays[ray], cells[index], options, 0);
    });
    CHECK(result.report.invalid_rays == (start_at_box ? 60 : 40));
  }
  march_outputs<Executor> out(on, 16384, 1);
  const auto attempt = [&](const mk::grid_per_ray<>& set) {
    return on.attempt(
        [&] { return mk::march(on.executor, rays.batch(), set, stepping(1), out.samples(), out.scratch); });
  };
  CHECK(refused(attempt({grids, indices.first(5)}), "grid.indices"));
  CHECK(refused(attempt({{}, indices}), "grid.grids"));
}
