// march() at its limits: known traps, the report, refusals, empty batches, two-part marching and the owners.

#include <functional>

#include <marchkit/host/occupancy_grid.hpp>
#include <marchkit/host/ray_buffer.hpp>
#include <marchkit/host/sample_buffer.hpp>

#include "tests/suite/march/march_harness.hpp"
#include "tests/suite/march/march_hostile.hpp"

using namespace testing;
using namespace testing::marching;

namespace {

const std::vector<float> eight_starts{1.0f, 1.25f, 1.5f, 1.75f, 2.0f, 2.25f, 2.5f, 2.75f};

}  // namespace

BACKEND_TEST("degenerate rays have no samples and leave the others alone") {
  const vec3 o = along_x.origin, d = along_x.direction;
  const float nan = not_a_number, inf = mk::infinity;
  const std::vector<mk::ray> rays{
      along_x,          {vec3(), vec3()}, {{nan, 0, 0}, d}, {o, {1, nan, 0}}, {{-inf, 0, 0}, d},
      {o, {inf, 0, 0}}, {o, d, nan, 5},   {o, d, 0, nan},   {o, d, 2, 2},     {o, d, 3, 1},
      {o, d, inf, inf}, {o, -d},          along_x};
  const packed result = march_scene(on, rays, full_grid(), stepping(0.25f));
  CHECK(result.offsets == std::vector<int32_t>{0, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 8, 16});
  CHECK(result.fields() == report_fields{16, 16, 13, 0, 0, 0, 7, 8});
}

BACKEND_TEST("rays along and almost along faces keep their samples") {
  for (const float y : {0.0f, 1.0f, -1.0f}) {
    for (const float slope : {0.0f, -0.0f, 1e-9f, 1e-38f, 1e-45f}) {
      INFO("y ", y, ", slope ", slope);
      const mk::ray r{{-2.0f, y, 0.25f}, {1.0f, y < 0 ? slope : -slope, 0.0f}};
      CHECK(march_scene(on, {r}, full_grid(), stepping(0.25f), 16).t_starts == eight_starts);
    }
  }
}

BACKEND_TEST("a sample needs its midpoint below t_max, and is not clipped") {
  const oracle::grid one_cell = full_grid({unit_box, {1, 1, 1}});
  const auto ends = [&](float t_max) {
    return march_scene(on, {{along_x.origin, along_x.direction, 0, t_max}}, one_cell, stepping(0.25f), 16)
        .t_ends;
  };
  CHECK(ends(1.5f) == std::vector<float>{1.25f, 1.5f});
  CHECK(ends(1.375f) == std::vector<float>{1.25f});
  CHECK(ends(std::nextafter(1.375f, 2.0f)) == std::vector<float>{1.25f, 1.5f});
}

BACKEND_TEST("emptying earlier cells does not move later cone edges") {
  oracle::grid grid = full_grid({unit_box, {8, 1, 1}});
  const packed full = march_scene(on, {along_x}, grid, stepping(0.01f, 0.03f));
  std::fill_n(grid.cells.begin(), 5, 0);
  const packed late = march_scene(on, {along_x}, grid, stepping(0.01f, 0.03f));
  REQUIRE((late.count(0) > 5 && late.count(0) < full.count(0)));
  CHECK(std::equal(late.t_starts.rbegin(), late.t_starts.rend(), full.t_starts.rbegin()));
}

BACKEND_TEST("the report says which limit ended a ray") {
  const auto distant = [&](float x, float t_min, float t_max, float step) {
    const mk::ray r{{x, 0.25f, 0.25f}, along_x.direction, t_min, t_max};
    return march_scene(on, {r}, full_grid(), stepping(step), 16).fields();
  };
  const float inf = mk::infinity, last_step = 0.25f * mk::limits::steps_per_ray, coarse = 2 * last_step;
  CHECK(distant(-40000, 0, inf, 0.001f) == report_fields{0, 0, 1, 0, 1, 0, 0});
  CHECK(distant(-40000, 39990, inf, 0.001f) == report_fields{0, 0, 1, 0, 0, 1, 0});
  CHECK(distant(-40000, 0, 100, 0.001f) == report_fields{0, 0, 1, 0, 0, 0, 0});
  CHECK(distant(-2, -inf, inf, 0.25f) == report_fields{0, 0, 1, 0, 0, 1, 0});
  // Each limit in the middle of the box, and then just beyond it.
  CHECK(distant(-last_step, 0, inf, 0.25f) == report_fields{4, 4, 1, 0, 1, 0, 0, 4});
  CHECK(distant(1 - last_step, 0, inf, 0.25f) == report_fields{8, 8, 1, 0, 0, 0, 0, 8});
  CHECK(distant(-coarse, coarse - 9, inf, 0.25f) == report_fields{4, 4, 1, 0, 0, 1, 0, 4});
  CHECK(distant(1 - coarse, coarse - 9, inf, 0.25f) == report_fields{8, 8, 1, 0, 0, 0, 0, 8});

  mk::march_options options = stepping(0.25f);
  options.max_samples_per_ray = 8;
  CHECK(march_scene(on, {along_x}, full_grid(), options).report.rays_at_sample_cap == 0);
}

BACKEND_TEST("no rays, no hits and an empty grid all succeed") {
  CHECK(march_scene(on, {}, full_grid(), stepping(0.25f), 0).fields() == report_fields{});
  CHECK(march_scene(on, {}, full_grid(), stepping(0.25f), 4).offsets == std::vector<int32_t>{0});
  const report_fields nothing{0, 0, 1, 0, 0, 0, 0};
  CHECK(march_scene(on, {{vec3(5.0f), vec3(1.0f)}}, full_grid(), stepping(0.25f), 0).fields() == nothing);
  const oracle::grid empty{full_grid().shape, std::vector<uint8_t>(64, 0)};
  CHECK(march_scene(on, {along_x}, empty, stepping(0.25f), 4).fields() == nothing);
}

BACKEND_TEST("hostile scenes give the CPU's bits, and a prefix of them") {
  const int scenes = std::is_same_v<Executor, simulated_warp> || on.captured() ? 25 : 100;
  for (int seed = 0; seed < scenes; ++seed) {
    CAPTURE(seed);
    const hostile_scene scene(1000000 + seed, 24);
    const packed whole = march_scene(on, scene.rays, scene.grid, scene.options, 20000);
    const int capacity = whole.report.samples / 2;
    if (capacity > 0)
      CHECK(march_scene(on, scene.rays, scene.grid, scene.options, capacity) == whole.prefix(capacity));
  }
}

BACKEND_TEST("march refuses bad arguments by name, and writes nothing") {
  struct call {
    mk::ray_batch rays;
    mk::grid_shape shape;
    mk::span<const uint64_t> words;
    mk::march_options options;
    mk::packed_samples output;
    mk::scratch_view scratch;
  };
  const uploaded_rays rays(on, {along_x, along_x});
  const uploaded_grid grid(on, full_grid());
  march_outputs<Executor> out(on, 2, 16);
  const auto refuses = [&](const std::string& name, const std::function<void(call&)>& spoil) {
    call c{rays.batch(), grid.shape, grid.words, stepping(0.25f), out.samples(), out.scratch};
    spoil(c);
    const mk::grid_view view(c.shape, c.words);
    CAPTURE(name);
    CHECK(refused(
        on.attempt([&] { return mk::march(on.executor, c.rays, view, c.options, c.output, c.scratch); }),
        name));
    CHECK(refused(on.attempt([&] {
      return mk::march_write(on.executor, c.rays, view, c.options, c.output, c.scratch);
    }),
                  name));
    if (name.rfind("output.", 0) == 0) return;
    CHECK(refused(on.attempt([&] {
      return mk::march_count(on.executor, c.rays, view, c.options, c.output.offsets, c.output.report,
                             c.scratch);
    }),
                  name));
  };
  for (const float bad : {0.0f, -1.0f, mk::infinity, not_a_number}) {
    refuses("options.step", [&](call& c) { c.options.step = bad; });
    refuses("grid.bounds", [&](call& c) { c.shape.bounds = {vec3(), {1.0f, bad, 1.0f}}; });
  }
  for (const float bad : {-0.1f, 17.0f, not_a_number})
    refuses("options.cone_angle", [&](call& c) { c.options.cone_angle = bad; });
  for (const float bad : {0.2f, not_a_number})
    refuses("options.max_step", [&](call& c) { c.options.max_step = bad; });
  refuses("options.max_samples_per_ray", [](call& c) { c.options.max_samples_per_ray = -1; });
  refuses("options.start_at_box", [](call& c) {
    c.options.start_at_box = true;
    c.shape.contraction = mk::contraction_kind::sphere;
  });
  for (const int bad : {0, -4, INT32_MAX}) {
    refuses("grid.resolution", [&](call& c) { c.shape.resolution.y = bad; });
    refuses("grid.levels", [&](call& c) { c.shape.levels = bad; });
  }
  refuses("grid.levels", [](call& c) { c.shape = {unit_box, {4, 4, 4}, 2, mk::contraction_kind::tanh}; });
  refuses("grid", [](call& c) { c.shape.resolution = {2048, 2048, 2048}; });
  refuses("grid.words", [](call& c) { c.words = c.words.first(c.words.size() - 1); });
  refuses("rays.origins", [](call& c) { c.rays.origins = c.rays.origins.slice(1, 2); });
  refuses("rays.origins",
          [](call& c) { c.rays.origins = {c.rays.origins.base(), mk::limits::rays + 1, 3, 0, 1}; });
  refuses("rays.directions", [](call& c) { c.rays.directions = c.rays.directions.slice(0, 1); });
  refuses("rays.t_min", [](call& c) { c.rays.t_min = c.rays.t_min.array().slice(0, 1); });
  refuses("rays.t_max", [](call& c) { c.rays.t_max = mk::view<const float>(); });
  refuses("rays.mask", [&](call& c) { c.rays.mask = out.scratch.first(3); });
  refuses("output.offsets", [](call& c) { c.output.offsets = c.output.offsets.first(2); });
  refuses("output.t_starts", [](call& c) { c.output.t_starts = {nullptr, 16}; });
  refuses("output.t_ends", [](call& c) { c.output.t_ends = c.output.t_ends.first(15); });
  refuses("output.ray_indices", [](call& c) { c.output.ray_indices = c.output.ray_indices.first(15); });
  refuses("scratch", [&](call& c) { c.scratch = out.scratch.first(out.scratch.size() - 1); });
  CHECK(out.all_untouched());
}

BACKEND_TEST("march_write completes a march whose output was too small") {
  dice draw(2);
  const oracle::grid cells = random_grid(draw, {uneven_box, {9, 8, 7}});
  const auto host_rays = random_rays(draw, 50);
  const mk::march_options options = stepping(0.02f);
  const packed whole = check_march(on, host_rays, cells, options);
  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, cells);
  march_outputs<Executor> guessed(on, 50, whole.report.samples / 2), exact(on, 50, whole.report.samples);
  on.run([&] {
    MARCHKIT_TRY(
        mk::march(on.executor, rays.batch(), grid.view(), options, guessed.samples(), guessed.scratch));
    return mk::march_write(on.executor, rays.batch(), grid.view(), options, exact.samples(), guessed.scratch);
  });
  CHECK(exact.to_host() == whole);
}

BACKEND_TEST("march_count then march_write is march") {
  dice draw(1);
  const oracle::grid cells = random_grid(draw, {uneven_box, {11, 12, 13}, 2});
  const auto host_rays = random_rays(draw, 50);
  const mk::march_options options = stepping(0.02f, 0.01f);
  const packed whole = check_march(on, host_rays, cells, options);
  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, cells);
  march_outputs<Executor> counted(on, 50, 0);
  // Scratch needs no alignment.
  auto bytes = on.template allocate<uint8_t>(mk::march_scratch_bytes(50) + 1);
  const mk::scratch_view scratch(bytes.data() + 1, bytes.size() - 1);
  on.run([&] {
    return mk::march_count(on.executor, rays.batch(), grid.view(), options, counted.offsets,
                           counted.report.data(), scratch);
  });
  CHECK(counted.offsets.to_host() == whole.offsets);
  CHECK(counted.report.read(0).samples_needed == whole.report.samples);
  for (const int capacity : {whole.report.samples, whole.report.samples / 3}) {
    march_outputs<Executor> out(on, 50, capacity);
    on.run([&] {
      return mk::march_write(on.executor, rays.batch(), grid.view(), options, out.samples(), scratch);
    });
    CHECK(out.to_host() == whole.prefix(capacity));
  }
  march_outputs<Executor> bare(on, 50, whole.report.samples);
  on.run([&] {
    return mk::march(on.executor, rays.batch(), grid.view(), options,
                     {bare.offsets, bare.t_starts, bare.t_ends}, scratch);
  });
  CHECK(bare.t_starts.to_host() == whole.t_starts);
}

BACKEND_TEST("the owners march to exactly the size needed") {
  const Executor& executor = on.executor;
  const std::vector<vec3> origins(3, along_x.origin),
      directions{along_x.direction, -along_x.direction, along_x.direction};
  const mk::ray_buffer<Executor> rays(executor, origins, directions);
  mk::occupancy_grid<Executor> grid(executor, full_grid().shape, mk::occupancy::full);
  mk::workspace<Executor> scratch(executor);
  mk::sample_buffer<Executor> samples(executor);

  CHECK_THROWS_WITH_AS(mk::march_to_fit(executor, rays, grid, stepping(0), samples, scratch),
                       "marchkit: options.step must be positive and finite", mk::error);
  CHECK(scratch.bytes() == 0);
  mk::march_to_fit(executor, rays, grid, stepping(0.25f), samples, scratch);
  CHECK(scratch.bytes() == mk::march_scratch_bytes(3));
  CHECK(samples.capacity() == 16);
  CHECK(samples.offsets().to_host() == std::vector<int32_t>{0, 8, 8, 16});
  CHECK(samples.t_starts().read(15) == 2.75f);
  CHECK(samples.ray_indices().read(8) == 2);
  CHECK_THROWS_AS(samples.t_starts().read(16), mk::error);

  on.run([&] { return mk::march(executor, rays, grid, stepping(0.2f), samples, scratch); });
  CHECK((samples.report().samples_needed == 20 && samples.report().whole_rays == 2));
  on.run([&] { return mk::fill_grid(executor, mk::occupancy::empty, grid); });
  mk::march_to_fit(executor, rays, grid, stepping(0.25f), samples, scratch);
  CHECK((samples.capacity() == 0 && samples.report().whole_rays == 3));

  CHECK_THROWS_AS(samples.resize(-1, 0), mk::error);
  CHECK_THROWS_AS(samples.resize(1, mk::limits::samples + 1), mk::error);
  CHECK_THROWS_AS(mk::occupancy_grid<Executor>(executor, {unit_box, {4, 0, 4}}, mk::occupancy::full),
                  mk::error);
  CHECK_THROWS_WITH_AS(mk::ray_buffer<Executor>(executor, mk::camera::pinhole(1 << 30, 1 << 20, 1, {})),
                       doctest::Contains("camera has too many rays"), mk::error);
}

BACKEND_TEST("a buffer keeps its elements when it shrinks or moves") {
  mk::buffer<int, Executor> first(on.executor, std::vector<int>{1, 2, 3});
  first.resize(2);
  mk::buffer<int, Executor> second(std::move(first));
  CHECK(second.to_host() == std::vector<int>{1, 2});
  second = on.upload(std::vector<int>{4});
  CHECK(refused(second.try_resize(-1), "size"));
  CHECK(refused(second.try_resize(INT64_MAX / 2), "size"));
  CHECK(second.to_host() == std::vector<int>{4});
}

BACKEND_TEST("a cone grows from the right edge, however distant the first is") {
  for (const float t_min : {-1048576.0f, -3000000.0f, -7.0f}) {
    CAPTURE(t_min);
    const mk::no_grid ahead{{{-2.0f, -1.0f, -1.0f}, {1000.0f, 1.0f, 1.0f}}};
    const uploaded_rays rays(on, {{{}, {1.0f, 0.0f, 0.0f}, t_min, 100.0f}});
    const packed result = run_march(on, rays.batch(), ahead, stepping(1.0f, 16.0f));
    CHECK_CLOSE(result.t_starts, std::vector<double>{-2, -1, 0, 1});
    CHECK_CLOSE(result.t_ends, std::vector<double>{-1, 0, 1, 17});
  }
}
