#include <marchkit/batch/first_hit.hpp>
#include <marchkit/batch/march_cells.hpp>
#include <marchkit/batch/occupied_range.hpp>
#include <marchkit/ray/foreign_grids.hpp>

#include "tests/suite/march/march_harness.hpp"
#include "tests/suite/march/march_hostile.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using ints = std::vector<int32_t>;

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

/// Intervals with their cells and faces.
struct walked {
  packed intervals;
  ints cells, faces;

  bool operator==(const walked& other) const {
    return intervals.same_samples(other.intervals) && cells == other.cells && faces == other.faces;
  }

  walked runs() const {
    walked joined;
    for (int ray = 0; ray < intervals.rays(); ++ray) {
      for (int i = intervals.offsets[ray]; i < intervals.offsets[ray + 1]; ++i) {
        if (i == intervals.offsets[ray] || intervals.t_starts[i] != intervals.t_ends[i - 1]) {
          joined.intervals.add(intervals.t_starts[i], 0.0f);
          joined.cells.push_back(cells[i]);
          joined.faces.push_back(faces[i]);
        }
        joined.intervals.t_ends.back() = intervals.t_ends[i];
      }
      joined.intervals.end_ray();
    }
    return joined;
  }
};

template <bool Runs = false, class Executor, class Grid>
walked walk(const backend<Executor>& on, const mk::ray_batch& rays, const Grid& grid) {
  constexpr int64_t capacity = 20000;
  march_outputs<Executor> out(on, rays.size(), capacity);
  auto cells = on.template allocate<int32_t>(capacity), faces = on.template allocate<int32_t>(capacity);
  const mk::cell_writer writer{cells, faces};
  on.run([&] {
    if constexpr (Runs) {
      return mk::march_runs(on.executor, rays, grid, {}, out.samples(), writer, out.scratch);
    } else {
      return mk::march_cells(on.executor, rays, grid, {}, out.samples(), writer, out.scratch);
    }
  });
  walked result{out.to_host(), cells.to_host(), faces.to_host()};
  REQUIRE(result.intervals.report.whole_rays == rays.size());
  result.cells.resize(result.intervals.t_starts.size());
  result.faces.resize(result.cells.size());
  return result;
}

/// One thread on the host, through a grid that offers nothing to skip with.
walked walk_every_cell(const std::vector<mk::ray>& rays, const oracle::grid& grid) {
  walked result;
  for (const mk::ray& r : rays) {
    for (const mk::cell_sample& s : mk::march_ray_cells(r, mk::bool_grid_view(grid.shape, grid.cells))) {
      result.intervals.add(s.t_start, s.t_end);
      result.cells.push_back(s.cell);
      result.faces.push_back(s.face);
    }
    result.intervals.end_ray();
  }
  return result;
}

/// The first hit, any hit and the occupied range must be the ends of each ray's intervals.
template <class Executor>
void check_ends(const backend<Executor>& on, const mk::ray_batch& rays, const mk::grid_view& grid,
                const walked& whole) {
  const int64_t n = rays.size();
  auto t = on.template allocate<float>(n), t_first = on.template allocate<float>(n),
       t_last = on.template allocate<float>(n);
  auto cells = on.template allocate<int32_t>(n), faces = on.template allocate<int32_t>(n);
  auto is_hit = on.template allocate<uint8_t>(n);
  on.run([&] {
    MARCHKIT_TRY(mk::first_hit(on.executor, rays, grid, {t, cells, faces}));
    MARCHKIT_TRY(mk::any_hit(on.executor, rays, grid, is_hit));
    return mk::occupied_range(on.executor, rays, grid, mk::range_outputs{t_first, t_last});
  });
  std::vector<float> starts(n, mk::infinity), ends = starts;
  ints first_cells(n, -1), first_faces = first_cells;
  std::vector<uint8_t> hits(n);
  for (int ray = 0; ray < n; ++ray) {
    if (whole.intervals.count(ray) == 0) continue;
    const int first = whole.intervals.offsets[ray];
    starts[ray] = whole.intervals.t_starts[first];
    ends[ray] = whole.intervals.t_ends[whole.intervals.offsets[ray + 1] - 1];
    first_cells[ray] = whole.cells[first], first_faces[ray] = whole.faces[first];
    hits[ray] = 1;
  }
  CHECK((same_bits(t.to_host(), starts) && same_bits(t_first.to_host(), starts)));
  CHECK(same_bits(t_last.to_host(), ends));
  CHECK((cells.to_host() == first_cells && faces.to_host() == first_faces && is_hit.to_host() == hits));
}

/// Whether float64 finds a plane of some level at t, across the face's axis and on the face's side.
bool enters_by(const mk::ray& r, const oracle::grid& grid, float t, int face) {
  if (face < 0) return t == r.t_min;
  const int axis = face / 2, n = grid.shape.resolution[axis];
  bool on_plane = false;
  for (int i = 0; i < (n + 1) * grid.shape.levels; ++i) {
    const double plane = grid.plane(i / (n + 1), axis, static_cast<double>(i % (n + 1)) / n);
    on_plane = on_plane || std::fabs(oracle::point_at(r, t)[axis] - plane) < 1e-5;
  }
  return on_plane && t != r.t_min && (r.direction[axis] < 0) == (face % 2 == 1);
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

BACKEND_TEST("each interval names the cell and the face that float64 finds") {
  dice draw(2);
  for (const mk::grid_shape& shape :
       {mk::grid_shape{uneven_box, {13, 8, 21}}, {uneven_box, {7, 10, 5}, 3}, {uneven_box, {8, 12, 4}, 2}}) {
    INFO("resolution ", shape.resolution.x);
    const oracle::grid grid = random_grid(draw, shape, 0.7f);
    const std::vector<mk::ray> rays = random_rays(draw, 100);
    const walked found = walk(on, uploaded_rays(on, rays).batch(), uploaded_grid(on, grid).view());
    int wrong_cells = 0, wrong_faces = 0;
    for (int ray = 0; ray < 100; ++ray) {
      for (int i = found.intervals.offsets[ray]; i < found.intervals.offsets[ray + 1]; ++i) {
        const float t_start = found.intervals.t_starts[i], t_end = found.intervals.t_ends[i];
        const int cell = grid.cell_of(oracle::point_at(rays[ray], (double{t_start} + t_end) / 2));
        wrong_cells += t_end - t_start > 1e-4f && cell != found.cells[i] ? 1 : 0;
        wrong_faces += enters_by(rays[ray], grid, t_start, found.faces[i]) ? 0 : 1;
      }
    }
    CHECK(found.cells.size() > 200);
    CHECK((wrong_cells == 0 && wrong_faces == 0));
  }
}

BACKEND_TEST("a bare shape is a full grid, and a ray through it is one run") {
  const mk::grid_shape shape{unit_box, {4, 4, 4}};
  const uploaded_rays rays(on, {along_x, {{0.25f, 0.25f, 0.25f}, {0.0f, 0.0f, -1.0f}, 0.0f, 0.5f}});
  const walked found = walk(on, rays.batch(), shape);
  CHECK(found.intervals.t_ends == std::vector<float>{1.5f, 2, 2.5f, 3, 0.25f, 0.5f});
  CHECK(found.cells == ints{10, 26, 42, 58, 42, 41});
  CHECK(found.faces == ints{0, 0, 0, 0, -1, 5});
  const walked runs = walk<true>(on, rays.batch(), shape);
  CHECK((runs.intervals.t_starts == std::vector<float>{1, 0} &&
         runs.intervals.t_ends == std::vector<float>{3, 0.5f}));
  CHECK((mk::first_hit(along_x, shape).cell == 10 && mk::any_hit(along_x, mk::grid_geometry(shape))));

  dice draw(3);
  const mk::grid_shape cascade{uneven_box, {5, 8, 6}, 4};
  const std::vector<mk::ray> many = random_rays(draw, 60);
  const uploaded_rays batch(on, many);
  CHECK(walk(on, batch.batch(), cascade) == walk_every_cell(many, full_grid(cascade)));
  CHECK(walk<true>(on, batch.batch(), cascade).cells.size() == 60);
}

BACKEND_TEST("skipping changes no interval, cell or face, on any executor") {
  const char* wanted = std::getenv("MARCHKIT_PROPERTY_SCENES");
  const int scenes = wanted != nullptr ? std::stoi(wanted) : 150;
  size_t intervals = 0;
  for (int seed = 0; seed < scenes; ++seed) {
    CAPTURE(seed);
    const hostile_scene scene(seed, 48);
    if (scene.grid.shape.contraction != mk::contraction_kind::box) continue;
    const uploaded_rays rays(on, scene.rays);
    const uploaded_grid grid(on, scene.grid);
    const walked whole = walk_every_cell(scene.rays, scene.grid);
    CHECK(walk(on, rays.batch(), grid.view()) == whole);
    CHECK(walk<true>(on, rays.batch(), grid.view()) == whole.runs());
    check_ends(on, rays.batch(), grid.view(), whole);
    intervals += whole.cells.size();
  }
  CHECK(intervals > 10 * static_cast<size_t>(scenes));
}

BACKEND_TEST("a cascade far from the origin keeps the cells of its finer levels") {
  // Floats are a unit apart here, so the box around the outer level's one cell is padded to hold the inner
  // level.
  oracle::grid grid = full_grid({{vec3(1e7f), vec3(1e7f + 16.0f)}, {32, 32, 32}, 2});
  std::fill(grid.cells.begin(), grid.cells.end(), 0);
  const mk::grid_geometry geometry(grid.shape);
  const int inner = geometry.linear_index({0, {1, 2, 2}});
  grid.cells[inner] = grid.cells[geometry.linear_index({1, {24, 24, 24}})] = 1;
  const uploaded_rays rays(on, {{{1e7f - 30.0f, 1e7f + 1.0f, 1e7f + 1.0f}, {1.0f, 0.0f, 0.0f}}});
  const walked found = walk(on, rays.batch(), uploaded_grid(on, grid).view());
  CHECK((found.cells == ints{inner} && found.intervals.t_starts == std::vector<float>{30.5f}));
}

BACKEND_TEST("the calls on cells refuse bad arguments, and pass over masked rays") {
  const uploaded_rays rays(on, {along_x, along_x});
  const mk::grid_shape shape{unit_box, {4, 4, 4}},
      contracted{unit_box, {4, 4, 4}, 1, mk::contraction_kind::cube};
  march_outputs<Executor> out(on, 2, 8);
  auto cells = on.template allocate<int32_t>(7);
  auto is_hit = on.upload(std::vector<uint8_t>{0, 1});
  const Executor& ex = on.executor;
  CHECK(refused(
      mk::march_runs(ex, rays.batch(), shape, {}, out.samples(), mk::cell_writer{{}, cells}, out.scratch),
      "writer.faces"));
  CHECK(refused(mk::first_hit(ex, rays.batch(), shape, {{}, cells}), "output.cells"));
  CHECK(refused(mk::first_hit(ex, rays.batch(), contracted, {}), "grid"));
  CHECK(
      refused(mk::any_hit(ex, rays.batch(), mk::grid_shape{unit_box, {4, 0, 4}}, is_hit), "grid.resolution"));
  CHECK(refused(mk::any_hit(ex, rays.batch(), shape, {}), "is_hit"));
  CHECK((out.all_untouched() && untouched(cells)));
  mk::ray_batch masked = rays.batch();
  masked.mask = is_hit;
  on.run([&] {
    MARCHKIT_TRY(mk::any_hit(ex, {}, shape, {}));
    return mk::any_hit(ex, masked, shape, is_hit);
  });
  CHECK(is_hit.to_host() == std::vector<uint8_t>{0, 1});
}
