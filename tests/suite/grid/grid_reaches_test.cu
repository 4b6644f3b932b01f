// The distance map, against a search of the cells, and the long jumps that it allows.

#include <marchkit/batch/march_cells.hpp>
#include <marchkit/ray/foreign_grids.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

/// In bricks, to the nearest occupied one that lies in the octant.
int distance_ahead(const std::vector<mk::ivec3>& occupied, mk::ivec3 from, int octant) {
  int nearest = INT32_MAX;
  for (const mk::ivec3& cell : occupied) {
    int least = 0, most = 0;
    for (int axis = 0; axis < 3; ++axis) {
      const int ahead = (cell[axis] / 4 - from[axis] / 4) * ((octant >> (2 - axis)) % 2 == 0 ? 1 : -1);
      least = std::min(least, ahead);
      most = std::max(most, ahead);
    }
    if (least == 0) nearest = std::min(nearest, most);
  }
  return nearest;
}

std::vector<int> occupied_indices(const oracle::grid& grid) {
  std::vector<int> indices;
  for (int i = 0; i < grid.shape.cells(); ++i) {
    if (grid.cells[i] != 0) indices.push_back(i);
  }
  return indices;
}

template <class Marcher>
std::vector<float> edges_of(Marcher marcher) {
  std::vector<float> edges;
  for (const mk::sample& s : marcher) edges.insert(edges.end(), {s.t_start, s.t_end});
  return edges;
}

struct is_set {
  mk::bool_grid_view grid;
  MARCHKIT_HOST_DEVICE bool operator()(mk::grid_cell cell) const { return grid.occupied(cell); }
};

}  // namespace

BACKEND_TEST("a reach holds no occupied cell, and goes most of the way to the nearest") {
  dice draw(1);
  for (const mk::ivec3 size : {mk::ivec3{75, 9, 22}, {6, 81, 13}, {10, 5, 90}, {1, 1, 1}}) {
    const oracle::grid cells = sparse_grid(draw, {unit_box, size}, 2);
    const mk::grid_geometry geometry(cells.shape);
    std::vector<mk::ivec3> occupied;
    for (const int i : occupied_indices(cells)) occupied.push_back(geometry.cell_at(i).index);
    const std::vector<uint64_t> words = uploaded_grid(on, cells).words.to_host();
    // The padded world box, which comes first, is not rounded alike on every machine.
    const std::vector<uint64_t> on_host = uploaded_grid(backend<mk::cpu>(), cells).words.to_host();
    constexpr int first_exact = mk::detail::cell_range_start;
    CHECK(std::equal(words.begin() + first_exact, words.end(), on_host.begin() + first_exact));
    const mk::grid_view grid(cells.shape, words);
    int too_far = 0, too_near = 0;
    for (int i = 0; i < cells.shape.cells(); i += 3) {
      for (int octant = 0; octant < 8; ++octant) {
        const int nearest = std::min(distance_ahead(occupied, geometry.cell_at(i).index, octant), 16);
        const int bricks =
            (mk::detail::grid_access::outlook(grid, geometry.cell_at(i), octant).reach + 3) / 4;
        too_far += bricks > nearest ? 1 : 0;
        too_near += 3 * bricks < 2 * nearest ? 1 : 0;
      }
    }
    CHECK((too_far == 0 && too_near == 0));
  }
}

BACKEND_TEST(
    "a build without the distance map clears the old one, and leaves all else as a full build does") {
  dice draw(3);
  for (const mk::grid_shape& shape : {mk::grid_shape{unit_box, {75, 9, 17}}, {uneven_box, {12, 20, 8}, 3}}) {
    const oracle::grid cells = sparse_grid(draw, shape, 5);
    std::vector<uint64_t> expected = uploaded_grid(on, cells).words.to_host();
    std::fill(expected.begin() + mk::detail::grid_storage(shape).reaches_start, expected.end(), 0);
    const auto bools = on.upload(cells.cells);
    const auto values = on.upload(std::vector<float>(cells.cells.begin(), cells.cells.end()));
    const auto check_build = [&](const auto& build) {
      uploaded_grid grid(on, sparse_grid(draw, shape, 1));
      on.run([&] { return build(grid.writable()); });
      CHECK(grid.words.to_host() == expected);
    };
    check_build([&](const auto& grid) { return mk::build_grid(on.executor, bools, grid, {false}); });
    check_build([&](const auto& grid) { return mk::build_grid(on.executor, values, 0.5f, grid, {false}); });
    check_build([&](const auto& grid) {
      return mk::build_grid_where(on.executor, is_set{mk::bool_grid_view(shape, bools)}, grid, {false});
    });
  }
}

TEST_CASE("long jumps change no sample and no interval" * doctest::test_suite("cpu")) {
  dice draw(2);
  size_t edges = 0;
  const mk::box far_box{vec3(5000.0f), {5002.0f, 5001.0f, 5003.0f}};
  for (const mk::grid_shape& shape : {mk::grid_shape{uneven_box, {150, 97, 130}},
                                      {far_box, {128, 128, 128}},
                                      {uneven_box, {64, 64, 64}, 4},
                                      {unit_box, {75, 50, 91}, 3}}) {
    const oracle::grid cells = sparse_grid(draw, shape, 12 * shape.levels);
    const uploaded_grid grid(backend<mk::cpu>(), cells), no_map(backend<mk::cpu>(), cells, {false});
    const mk::bool_grid_view unskipped(shape, cells.cells);
    const std::vector<int> targets = occupied_indices(cells);
    const mk::grid_geometry geometry(shape);
    for (int i = 0; i < 400; ++i) {
      // Through a corner, edge, face or the inside of an occupied cell, from outside the grid or within it.
      const auto fraction = [&] { return draw.one_of({0.0f, 1.0f, draw.uniform()}); };
      const auto component = [&] {
        return draw.one_of({0.0f, 1.0f, -1.0f, draw.uniform(-1, 1), draw.uniform(-1, 1)});
      };
      const mk::grid_cell cell = geometry.cell_at(targets[draw.below(static_cast<int>(targets.size()))]);
      const vec3 direction{component(), component(), component()};
      const float distance = draw.one_of({0.5f, 3.0f, 20.0f, 3000.0f});
      const mk::ray r{
          geometry.point_in(cell, {fraction(), fraction(), fraction()}).point - direction * distance,
          direction, 0.0f, distance + 30.0f};
      const mk::march_options options = stepping(
          draw.one_of({0.002f, 0.0078125f}), draw.one_of({0.0f, 0.002f}), draw.one_of({0.02f, mk::infinity}));
      const std::vector<float> samples = edges_of(mk::march_ray(r, unskipped, options));
      const std::vector<float> intervals = edges_of(mk::march_ray_cells(r, unskipped));
      for (const mk::grid_view& skipped : {grid.view(), no_map.view()}) {
        CHECK(edges_of(mk::march_ray(r, skipped, options)) == samples);
        CHECK(edges_of(mk::march_ray_cells(r, skipped)) == intervals);
      }
      edges += samples.size();
    }
  }
  CHECK(edges > 20000);
}

TEST_CASE("a grid takes less than half a byte for each cell" * doctest::test_suite("cpu")) {
  for (const mk::grid_shape& shape :
       {mk::grid_shape{unit_box, {128, 128, 128}, 4}, {unit_box, {64, 256, 32}}})
    CHECK(16 * mk::grid_words(shape) < shape.cells());
}
