// Building, querying and exporting occupancy grids.

#include <marchkit/host/occupancy_grid.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;
using kind = mk::contraction_kind;
using bytes = std::vector<uint8_t>;

struct right_of {
  float x;
  MARCHKIT_HOST_DEVICE bool operator()(vec3 p) const { return p.x > x; }
};

struct level_matches_z {
  MARCHKIT_HOST_DEVICE bool operator()(mk::grid_cell cell) const { return cell.index.z == cell.level; }
};

template <class Executor>
bytes exported(const backend<Executor>& on, const mk::grid_view& grid) {
  auto cells = on.template allocate<uint8_t>(grid.shape().cells());
  on.run([&] { return mk::export_grid(on.executor, grid, cells); });
  return cells.to_host();
}

template <class Executor>
bytes queried(const backend<Executor>& on, const mk::grid_view& grid, const std::vector<vec3>& host_points) {
  const auto points = on.upload(host_points);
  auto occupied = on.template allocate<uint8_t>(points.size());
  on.run([&] { return mk::query_grid(on.executor, grid, points, occupied); });
  return occupied.to_host();
}

}  // namespace

BACKEND_TEST("grids of any shape export what they were built from, and answer as float64 does") {
  dice draw(1);
  for (const mk::grid_shape& shape : {mk::grid_shape{uneven_box, {1, 1, 1}, 5},
                                      {uneven_box, {5, 3, 7}},
                                      {uneven_box, {4096, 1, 2}},
                                      {uneven_box, {17, 33, 6}, 3},
                                      {uneven_box, {9, 8, 70}, 1, kind::tanh},
                                      {uneven_box, {16, 15, 14}, 1, kind::sphere},
                                      {uneven_box, {16, 15, 14}, 1, kind::cube}}) {
    INFO("resolution ", shape.resolution.x, ", contraction ", static_cast<int>(shape.contraction));
    const oracle::grid cells = random_grid(draw, shape, 0.9f);
    const uploaded_grid grid(on, cells);
    CHECK(exported(on, grid.view()) == cells.cells);
    std::vector<vec3> points{{not_a_number, 0, 0}, {0, mk::infinity, 0}};
    bytes expected{0, 0};
    while (points.size() < 2000) {
      const vec3 p = draw.point(draw.power_of_ten(-0.3f, 1.3f));
      if (cells.doubtful(oracle::widen(p), 1e-6 * (1 + dot(p, p)))) continue;
      points.push_back(p);
      expected.push_back(cells.occupied(oracle::widen(p)) ? 1 : 0);
    }
    CHECK(queried(on, grid.view(), points) == expected);
  }
}

BACKEND_TEST("a point on a face is in the upper cell, the last cell and the finer level") {
  // Along x, level 0 covers [0, 3] in cells of 1, and level 1 covers [-1.5, 4.5] in cells of 2.
  const uploaded_grid grid(on, {{{vec3(), vec3(3.0f)}, {3, 1, 1}, 2}, {1, 0, 1, 0, 1, 0}});
  std::vector<vec3> points;
  for (const float x : {0.0f, 1.0f, 2.0f, 3.0f, -0.001f, 3.001f}) points.emplace_back(x, 3.0f, 0.0f);
  for (const float x : {0.5f, 2.5f}) points.emplace_back(x, 4.5f, -1.5f);
  points.emplace_back(1.0f, 4.501f, 0.0f);
  CHECK(queried(on, grid.view(), points) == bytes{1, 0, 1, 1, 0, 0, 1, 0, 0});
}

BACKEND_TEST("grids build from a state, values and predicates") {
  const mk::grid_shape shape{unit_box, {2, 1, 3}, 2};
  mk::occupancy_grid<Executor> grid(on.executor, shape, mk::occupancy::full);
  CHECK(exported(on, grid) == bytes(12, 1));
  on.run([&] { return mk::fill_grid(on.executor, mk::occupancy::empty, grid); });
  CHECK(exported(on, grid) == bytes(12, 0));

  const float inf = mk::infinity;
  const auto values =
      on.upload(std::vector<float>{0, 0.5f, 0.51f, not_a_number, inf, -inf, -1, 2, 2, 0, 0, 1});
  on.run([&] { return mk::build_grid(on.executor, values, 0.5f, grid); });
  CHECK(exported(on, grid) == bytes{0, 0, 1, 0, 1, 0, 0, 1, 1, 0, 0, 1});
  const auto any_nonzero = on.upload(bytes{0, 255, 2, 0, 128, 0, 0, 0, 0, 0, 0, 1});
  on.run([&] { return mk::build_grid(on.executor, any_nonzero, grid); });
  CHECK(exported(on, grid) == bytes{0, 1, 1, 0, 1, 0, 0, 0, 0, 0, 0, 1});

  on.run([&] { return mk::build_grid_where(on.executor, level_matches_z{}, grid); });
  CHECK(exported(on, grid) == bytes{1, 0, 0, 1, 0, 0, 0, 1, 0, 0, 1, 0});
  // The centres are at x = +-0.5 and +-1.
  on.run([&] { return mk::build_grid_where(on.executor, right_of{-0.75f}, grid); });
  CHECK(exported(on, grid) == bytes{1, 1, 1, 1, 1, 1, 0, 0, 0, 1, 1, 1});
  // The corner cells' centres are outside the sphere's image.
  const mk::occupancy_grid<Executor> ball(on.executor, {unit_box, {4, 4, 1}, 1, kind::sphere},
                                          right_of{-inf});
  CHECK(exported(on, ball) == bytes{0, 1, 1, 0, 1, 1, 1, 1, 1, 1, 1, 1, 0, 1, 1, 0});
}

BACKEND_TEST("any byte but 0 is occupied, wherever the array of bools starts") {
  const mk::grid_shape shape{unit_box, {7, 6, 12}, 2};
  bytes given(shape.cells() + 3);
  for (size_t i = 0; i < given.size(); ++i)
    given[i] = mk::random_bits(1, 0, i) % 3 == 0 ? 0 : 1 << (i % 7 + i / 7 % 2);
  const auto memory = on.upload(given);
  mk::occupancy_grid<Executor> grid(on.executor, shape, mk::occupancy::full);
  for (int start = 0; start < 4; ++start) {
    const mk::span<const uint8_t> cells(memory.data() + start, shape.cells());
    on.run([&] { return mk::build_grid(on.executor, cells, grid); });
    bytes expected(shape.cells());
    for (size_t i = 0; i < expected.size(); ++i) expected[i] = given[start + i] != 0 ? 1 : 0;
    CHECK(exported(on, grid) == expected);
  }
}

BACKEND_TEST("grid calls refuse bad arguments by name, and write nothing") {
  const Executor& executor = on.executor;
  const mk::grid_shape shape{unit_box, {2, 2, 2}};
  auto words = on.template allocate<uint64_t>(mk::grid_words(shape));
  auto cells = on.template allocate<uint8_t>(8);
  const auto values = on.template allocate<float>(9);
  const mk::mutable_grid_view grid(shape, words);
  CHECK(mk::grid_words({unit_box, {2, -2, 2}}) == 0);
  CHECK(refused(mk::fill_grid(executor, mk::occupancy::full, {}), "grid.bounds"));
  CHECK(refused(mk::fill_grid(executor, mk::occupancy::full, {shape, words.first(1)}), "grid.words"));
  CHECK(refused(mk::build_grid(executor, cells.first(7), grid), "cells"));
  CHECK(refused(mk::build_grid(executor, values, 0.5f, grid), "values"));
  CHECK(refused(mk::build_grid(executor, values.first(8), not_a_number, grid), "threshold"));
  CHECK(refused(mk::export_grid(executor, grid, cells.first(7)), "cells"));
  CHECK(refused(mk::query_grid(executor, grid, mk::interleaved<3>(values), cells), "occupied"));
  on.run([&] { return mk::query_grid(executor, grid, {}, {}); });
  CHECK((untouched(words) && untouched(cells)));
}
