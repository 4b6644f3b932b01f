// Grid updates with values from all over float's range, and in boxes far from the origin.

#include <cfloat>

#include "tests/suite/grid/update_rig.hpp"
#include "tests/support/extremes.hpp"

namespace {

using namespace testing;
using namespace testing::updates;

/// What a product counts as, once it is rounded to float.
double counted(double x, float threshold) {
  if (as_float(x) == HUGE_VAL) return std::fmin(std::fmax(1, 2.0 * threshold), FLT_MAX);
  return as_float(x) >= FLT_MIN ? as_float(x) : 0;
}

/// In float64, along one axis of a grid that is not contracted.
double cells_from_face(const mk::grid_shape& shape, int level, int axis, double x) {
  const double lo = shape.bounds.lo[axis], hi = shape.bounds.hi[axis];
  return ((x - (lo + hi) / 2) / std::ldexp(hi - lo, level) + 0.5) * shape.resolution[axis];
}

}  // namespace

BACKEND_TEST("one infinite result does not empty the grid") {
  rig r(on, centered_shape({16, 16, 16}));
  std::vector<int32_t> all(4096);
  std::iota(all.begin(), all.end(), 0);
  floats results(4096);
  std::fill_n(results.begin(), 2048, 0.005f);
  bytes expected(4096);
  std::fill_n(expected.begin(), 2048, uint8_t{1});
  results.back() = mk::infinity;
  expected.back() = 1;
  r.apply(all, results);
  CHECK(r.grid.values().read(4095) == 1.0f);
  CHECK(r.grid.checkpoint().occupied == expected);

  // Nor does one that an earlier release stored, in a cell that is not visited.
  mk::grid_checkpoint saved = r.grid.checkpoint();
  saved.values.back() = saved.mean = mk::infinity;
  r.grid.restore(saved);
  r.apply({0}, {0.005f});
  CHECK(r.grid.checkpoint().occupied == expected);
}

BACKEND_TEST("a decaying value reaches 0, and its cell empties") {
  rig r(on, centered_shape({4, 4, 4}));
  r.update({1.05f * FLT_MIN, 0.0f});
  CHECK(holds_cells(on, r.grid, bytes(64, 1)));
  r.update({0.0f, 0.0f});
  CHECK(r.grid.values().to_host() == floats(64, 0.0f));
  CHECK(holds_cells(on, r.grid, bytes(64, 0)));
}

BACKEND_TEST("both routes of a grid update match float64 across float's range") {
  for (uint64_t seed = 0; seed < seed_count(on); ++seed) {
    CAPTURE(seed);
    dice draw(seed);
    const mk::grid_shape shape =
        centered_shape({1 + draw.below(6), 1 + draw.below(6), 1 + draw.below(9)}, 1 + draw.below(2));
    const auto any_result = [&] {
      return draw.chance(0.7f)
                 ? static_cast<float>(any_size(draw))
                 : draw.one_of<float>({mk::infinity, -mk::infinity, NAN, -1.0f, FLT_MAX, FLT_MIN});
    };
    rig r(on, shape, draw.one_of({0, 256}));
    r.options.decay = draw.one_of({0.0f, 0.5f, 0.95f, 1.0f});
    r.options.threshold = draw.one_of({0.0f, 0.01f, 7.0f, 3e38f});
    r.options.scale = draw.one_of({1.0f, 1e-20f, 1e30f});
    reals expected(cell_count(shape));
    for (int round = 0; round < 4; ++round) {
      r.draw();
      floats results;
      const ramp field{any_result(), static_cast<float>(any_size(draw))};
      const bool fused = round % 2 == 0;
      for (size_t i = 0; i < r.cells.size(); ++i) {
        results.push_back(fused ? field(r.points[i]) : any_result());
        double& value = expected[r.cells[i]];
        value = std::fmax(counted(value * r.options.decay, r.options.threshold),
                          counted(double{results[i]} * r.options.scale, r.options.threshold));
      }
      fused ? r.update(field) : r.apply(r.cells, results);
      const mk::grid_checkpoint state = r.grid.checkpoint();
      CHECK(reals(state.values.begin(), state.values.end()) == expected);
      check_threshold(state, r.options.threshold);
    }
  }
}

BACKEND_TEST("an update's points lie in their cells, wherever a cell holds a float") {
  const mk::box survey{{500000, 4649776, 0}, {500100, 4649876, 100}};
  for (const mk::grid_shape& shape : {mk::grid_shape{survey, {3, 128, 5}},
                                      {survey, {3, 200, 2}},
                                      {survey, {4, 150, 4}, 3},
                                      {survey, {4, 64, 4}, 1, kind::cube},
                                      {survey, {4, 64, 4}, 1, kind::tanh},
                                      {{mk::vec3(-3.3f), mk::vec3(0.1f)}, {4096, 2, 2}}}) {
    INFO(shape.resolution.y, " cells, levels: ", shape.levels);
    rig r(on, shape);
    r.draw();
    REQUIRE(r.cells.size() == cell_count(shape));
    const mk::grid_geometry geometry(shape);
    int misplaced = 0;
    for (size_t i = 0; i < r.cells.size(); ++i) {
      const mk::grid_cell cell = geometry.cell_at(r.cells[i]), found = geometry.locate(r.points[i]);
      misplaced +=
          found.level > cell.level || (found.level == cell.level && found.index != cell.index) ? 1 : 0;
      for (int axis = 0; axis < 3 && !geometry.contracted(); ++axis) {
        const double from_face =
            cells_from_face(shape, cell.level, axis, r.points[i][axis]) - cell.index[axis];
        misplaced += from_face < -1e-3 || from_face > 1 + 1e-3 ? 1 : 0;
      }
    }
    CHECK(misplaced == 0);
    // The fused route evaluates the same points.
    r.update({0.0f, 1.0f});
    const floats values = r.grid.values().to_host();
    int different = 0;
    for (size_t i = 0; i < r.cells.size(); ++i)
      different += values[r.cells[i]] != std::fmax(r.points[i].x, 0.0f) ? 1 : 0;
    CHECK(different == 0);
  }
}
