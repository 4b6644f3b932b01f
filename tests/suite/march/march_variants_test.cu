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

template <class Executor>
packed cells_of(const backend<Executor>& on, const std::vector<mk::ray>& host_rays, const oracle::grid& cells,
                const mk::march_cells_options& options = {}, int64_t capacity = 5000) {
  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, cells);
  march_outputs<Executor> out(on, rays.batch().size(), capacity);
  on.run([&] {
    return mk::march_cells(on.executor, rays.batch(), grid.view(), options, out.samples(), out.scratch);
  });
  packed result = out.to_host();
  if constexpr (!std::is_same_v<Executor, mk::cpu>)
    CHECK(result == cells_of(backend<mk::cpu>(), host_rays, cells, options, capacity));
  return result;
}

}  // namespace

BACKEND_TEST("march_cells matches float64, through cascades too") {
  dice draw(1);
  for (const mk::grid_shape& shape : {mk::grid_shape{uneven_box, {13, 8, 21}},
                                      {uneven_box, {1, 1, 1}, 4},
                                      {uneven_box, {7, 10, 5}, 3},
                                      {uneven_box, {8, 12, 4}, 3}}) {
    INFO("resolution ", shape.resolution.x, ", levels ", shape.levels);
    oracle::grid grid = random_grid(draw, shape, 0.9f);
    grid.cells.back() = 1;
    auto rays = random_rays(draw, 100, 4.0f);
    for (int i = 0; i < 100; i += 2) {
      rays[i].t_min = draw.uniform(-2.0f, 3.0f);
      rays[i].t_max = rays[i].t_min + draw.uniform(0.1f, 5.0f);
    }
    const packed whole = cells_of(on, rays, grid);
    check_against(whole, [&](int ray) { return oracle::march_cells(rays[ray], grid); });
    CHECK(cells_of(on, rays, grid, {}, 37) == whole.prefix(37));

    packed firsts;
    int over = 0;
    for (int ray = 0; ray < 100; ++ray) {
      if (whole.count(ray) > 0)
        firsts.add(whole.t_starts[whole.offsets[ray]], whole.t_ends[whole.offsets[ray]]);
      firsts.end_ray();
      over += whole.count(ray) > 1 ? 1 : 0;
    }
    const packed capped = cells_of(on, rays, grid, {1});
    CHECK(capped.same_samples(firsts));
    CHECK(capped.report.rays_at_sample_cap == over);
  }
}

BACKEND_TEST("march_cells follows faces and diagonals, and refuses a contracted grid") {
  const std::vector<mk::ray> rays{{{-2, 1, -1}, {1, 0, -0.0f}},
                                  {{-2, 0, 0}, {1, -1e-9f, 1e-45f}},
                                  {vec3(2.0f), vec3(-1.0f)},
                                  {vec3(), vec3()}};
  const packed result = cells_of(on, rays, full_grid());
  CHECK(result.t_ends == std::vector<float>{1.5f, 2, 2.5f, 3, 1.5f, 2, 2.5f, 3, 1.5f, 2, 2.5f, 3});
  CHECK(result.fields() == report_fields{12, 12, 4, 0, 0, 0, 1, 4});
  CHECK(cells_of(on, {}, full_grid()).fields() == report_fields{});

  const uploaded_rays batch(on, rays);
  const uploaded_grid plain(on, full_grid()),
      contracted(on, full_grid({unit_box, {4, 4, 4}, 1, mk::contraction_kind::cube}));
  march_outputs<Executor> out(on, 4, 16);
  const auto attempt = [&](const mk::grid_view& grid, int cap) {
    return on.attempt(
        [&] { return mk::march_cells(on.executor, batch.batch(), grid, {cap}, out.samples(), out.scratch); });
  };
  CHECK(refused(attempt(contracted.view(), 9), "grid"));
  CHECK(refused(attempt(plain.view(), -1), "options.max_samples_per_ray"));
  CHECK(out.all_untouched());
}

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
