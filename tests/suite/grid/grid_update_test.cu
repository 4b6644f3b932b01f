#include <numeric>

#include <marchkit/batch/random.hpp>
#include <marchkit/batch/transmittance.hpp>

#include "tests/suite/grid/update_rig.hpp"

using namespace testing;
using namespace testing::updates;

BACKEND_TEST("both routes of a grid update follow the formulas, with the same bits") {
  for (const mk::grid_shape& shape :
       {centered_shape({8, 8, 12}, 2), centered_shape({5, 7, 9}, 3),
        centered_shape({11, 12, 12}, 1, kind::sphere), centered_shape({6, 6, 4}, 1, kind::tanh),
        centered_shape({7, 4, 1}, 1, kind::cube)}) {
    rig fused(on, shape, 17), split(on, shape, 17);
    const bytes invisible = random_cells(shape, 20);
    fused.mark(invisible);
    split.mark(invisible);
    fused.options.scale = split.options.scale = 0.5f;
    const mk::grid_geometry geometry(shape);
    floats expected(cell_count(shape));
    for (int round = 0; round < 4; ++round) {
      const ramp field{0.004f, round % 2 == 0 ? 0.03f : -0.02f};
      split.draw();
      floats results;
      int misplaced = 0;
      for (size_t i = 0; i < split.cells.size(); ++i) {
        const auto cell = static_cast<size_t>(split.cells[i]);
        const mk::grid_cell at = geometry.cell_at(split.cells[i]);
        const mk::vec3 p = split.points[i];
        const mk::ivec3 found =
            geometry.contracted() ? geometry.locate(p).index : geometry.cell_in_level(p, at.level);
        misplaced += found != at.index || invisible[cell] != 0 ? 1 : 0;
        results.push_back(field(p));
        expected[cell] = std::fmax(0.95f * expected[cell], 0.5f * results.back());
      }
      CHECK(misplaced == 0);
      if (shape.contraction != kind::sphere) {
        const auto visible = static_cast<size_t>(std::count(invisible.begin(), invisible.end(), 0));
        CHECK((split.cells.size() == visible) == (round < 2));
      }
      split.apply(split.cells, results);
      fused.update(field);
      const mk::grid_checkpoint state = fused.grid.checkpoint();
      CHECK(same(state, split.grid.checkpoint()));
      CHECK(state.values == expected);
      CHECK(state.updates == static_cast<uint64_t>(round) + 1);
      check_threshold(state, 0.01f);
      CHECK(holds_cells(on, fused.grid, state.occupied));
    }
  }
}

BACKEND_TEST("after warm-up each level draws a quarter of its cells and up to as many occupied ones") {
  const mk::grid_shape shape = centered_shape({8, 8, 8}, 2);
  constexpr int level_cells = 512, rounds = 48;
  bytes occupied = random_cells(shape, 10);
  std::fill(occupied.begin() + level_cells, occupied.end(), uint8_t{1});
  rig r(on, shape, 0);
  set_cells(on, occupied, r.grid);
  std::vector<int> visits(occupied.size());
  mk::vec3 mean_fraction;
  for (int round = 0; round < rounds; ++round) {
    r.draw();
    int in_full_level = 0;
    for (size_t i = 0; i < r.cells.size(); ++i) {
      ++visits[static_cast<size_t>(r.cells[i])];
      in_full_level += r.cells[i] >= level_cells ? 1 : 0;
      const mk::vec3 c = r.points[i] * 4.0f;
      mean_fraction += (c - mk::vec3(std::floor(c.x), std::floor(c.y), std::floor(c.z))) /
                       static_cast<float>(rounds * r.cells.size());
    }
    CHECK(in_full_level > level_cells / 4);
    CHECK(in_full_level <= level_cells / 2);
    on.run([&] { return mk::advance_counter(on.executor, r.grid.state().updates); });
  }
  CHECK(length(mean_fraction - mk::vec3(0.5f)) < 0.02f);
  // The bounds are 5 standard deviations about 1/4 and 1 - (3/4)^2 of the rounds.
  int unfair = 0;
  double empty_visits = 0.0, empty_cells = 0.0;
  for (size_t i = 0; i < visits.size(); ++i) {
    if (i >= level_cells) {
      unfair += std::abs(visits[i] - 21) > 17 ? 1 : 0;
    } else if (occupied[i] != 0) {
      unfair += visits[i] != rounds ? 1 : 0;
    } else {
      unfair += visits[i] < 1 || visits[i] > 27 ? 1 : 0;
      empty_visits += visits[i];
      empty_cells += rounds;
    }
  }
  CHECK(unfair == 0);
  CHECK(std::fabs(empty_visits / empty_cells - 0.25) < 0.01);
}

BACKEND_TEST("a level of many parts thins its occupied cells as the CPU does") {
  const mk::grid_shape shape = centered_shape({36, 36, 32}, 2);
  const backend<mk::cpu> host;
  rig r(on, shape, 0);
  rig reference(host, shape, 0);
  const bytes occupied = random_cells(shape, 60);
  set_cells(on, occupied, r.grid);
  set_cells(host, occupied, reference.grid);
  r.draw();
  reference.draw();
  CHECK(r.cells == reference.cells);
  CHECK(r.points == reference.points);
  // A quarter, and the three quarters of another quarter that it does not hold already.
  CHECK(std::fabs(static_cast<double>(r.cells.size()) / static_cast<double>(shape.cells()) - 7.0 / 16.0) <
        0.005);
}

BACKEND_TEST("a new grid is full or empty as chosen, and a uniform faint field fills it") {
  const mk::grid_shape shape = centered_shape({13, 11, 10}, 2);
  rig r(on, shape);
  CHECK(holds_cells(on, r.grid, bytes(cell_count(shape), 1)));
  for (const float value : {1e-3f, 7.7e-3f, 3e-30f}) {
    on.run([&] { return mk::reset_grid(on.executor, mk::occupancy::empty, r.grid); });
    CHECK(holds_cells(on, r.grid, bytes(cell_count(shape), 0)));
    r.update({value, 0.0f});
    CHECK(r.grid.checkpoint().mean == value);
    CHECK(holds_cells(on, r.grid, bytes(cell_count(shape), 1)));
  }
}

BACKEND_TEST("a NaN counts as 0, and a cell listed twice decays once") {
  rig r(on, centered_shape({1, 1, 4}));
  r.apply({0, 1, 2, 3}, {0.5f, 0.5f, 0.5f, 0.5f});
  r.apply({0, 1}, {NAN, 0.5f});
  CHECK(r.grid.values().to_host() == floats{0.475f, 0.5f, 0.5f, 0.5f});
  r.mark({0, 0, 0, 1});
  r.apply({1, 2, 1, 2, 2, 3, -1, 4, 0}, {0.1f, 0.6f, -NAN, 0.9f, 0.7f, 5.0f, 5.0f, 5.0f, 5.0f}, 8);
  CHECK(r.grid.values().to_host() == floats{0.475f, 0.475f, 0.9f, 0.5f});
  floats crowd(3000);
  std::iota(crowd.begin(), crowd.end(), 1.0f);
  r.apply(std::vector<int32_t>(crowd.size(), 0), crowd);
  r.apply({}, {});
  r.update({NAN, 0.0f});
  CHECK(r.grid.values().to_host() == floats{0.95f * 3000.0f, 0.95f * 0.475f, 0.95f * 0.9f, 0.5f});
  CHECK(r.grid.checkpoint().updates == 6);
}

BACKEND_TEST("edited values are thresholded again, in unaligned and uninitialised memory") {
  const mk::grid_shape shape = centered_shape({1, 2, 4});
  auto values = on.upload(floats{9.0f, -1.0f, NAN, 0.001f, 0.004f, 0.003f, 0.0f, 0.0f, 0.008f});
  auto words = on.template allocate<uint64_t>(mk::grid_words(shape));
  auto updates = on.upload(std::vector<uint64_t>{7});
  auto mean = on.template allocate<float>(1);
  auto scratch = on.template allocate<uint8_t>(mk::grid_update_scratch_bytes(shape));
  const mk::density_grid_view state{{shape, words}, {values.data() + 1, 8}, {}, updates.data(), mean.data()};
  on.run([&] { return mk::threshold_grid(on.executor, {}, state, scratch); });
  CHECK(values.to_host() == floats{9.0f, 0.0f, 0.0f, 0.001f, 0.004f, 0.003f, 0.0f, 0.0f, 0.008f});
  CHECK(mean.read(0) == doctest::Approx(0.002).scale(0));
  CHECK(holds_cells(on, state.grid, {0, 0, 0, 1, 1, 0, 0, 1}));
  CHECK(updates.read(0) == 7);
}

BACKEND_TEST("a checkpoint resumes exactly, and another seed does not") {
  const mk::grid_shape shape = centered_shape({8, 6, 8}, 2);
  rig first(on, shape, 16), second(on, shape, 16), reseeded(on, shape, 16);
  first.mark(random_cells(shape, 10));
  first.update({0.0f, 0.02f});
  set_cells(on, random_cells(shape, 40, 2), first.grid);
  mk::grid_checkpoint saved = first.grid.checkpoint();
  second.grid.restore(saved);
  reseeded.grid.restore(saved);
  reseeded.options.seed = 1;
  for (auto* r : {&first, &second, &reseeded}) r->update({0.01f, -0.02f});
  CHECK(same(first.grid.checkpoint(), second.grid.checkpoint()));
  CHECK(!same(first.grid.checkpoint(), reseeded.grid.checkpoint()));

  saved.values[3] = -1.0f;
  CHECK_THROWS_WITH(second.grid.restore(saved), doctest::Contains("checkpoint.values"));
  saved.shape.levels = 1;
  CHECK_THROWS_WITH(second.grid.restore(saved), doctest::Contains("checkpoint.shape"));
  saved.version = 2;
  CHECK_THROWS_WITH(second.grid.restore(saved), doctest::Contains("checkpoint.version"));
  CHECK(same(first.grid.checkpoint(), second.grid.checkpoint()));
}

TEST_CASE("the grid's mean keeps a faint field from being pruned away" * doctest::test_suite("cpu")) {
  const backend<mk::cpu> on;
  rig r(on, centered_shape({8, 8, 8}));
  r.options.scale = 0.005f;
  r.update({0.5f, 0.5f});
  floats alpha(1000);
  for (size_t i = 0; i < alpha.size(); ++i) alpha[i] = -std::expm1(-0.005f * static_cast<float>(i) / 1000.0f);
  bytes visible(alpha.size());
  const auto survivors = [&](const float* cap) {
    mk::check(mk::compute_visibility(on.executor, mk::segments::dense(10, 100), mk::from_alpha(alpha),
                                     {1e-4f, 0.01f, cap}, visible, r.scratch));
    return std::count(visible.begin(), visible.end(), 1);
  };
  CHECK(survivors(nullptr) == 0);
  CHECK(std::abs(survivors(r.grid.mean()) - 500) < 20);
}

BACKEND_TEST("a grid update refuses bad arguments and changes nothing") {
  rig r(on, centered_shape({4, 4, 4}));
  const mk::grid_checkpoint before = r.grid.checkpoint();
  const auto update = [&](const mk::grid_update_options& options, const mk::density_grid_view& state) {
    return mk::update_grid(on.executor, ramp{1.0f, 0.0f}, options, state, r.scratch);
  };
  CHECK(refused(update({1.5f}, r.grid), "options.decay"));
  CHECK(refused(update({0.9f, NAN}, r.grid), "options.threshold"));
  CHECK(refused(update({0.9f, 0.1f, 0.0f}, r.grid), "options.scale"));
  CHECK(refused(update({0.9f, 0.1f, 1.0f, 0}, r.grid), "options.interval"));
  CHECK(refused(update({0.9f, 0.1f, 1.0f, 1, -1}, r.grid), "options.warmup_steps"));
  mk::density_grid_view state = r.grid;
  state.updates = nullptr;
  CHECK(refused(update({}, state), "state.updates"));
  state.values = state.values.first(63);
  CHECK(refused(update({}, state), "state.values"));
  CHECK(refused(mk::threshold_grid(on.executor, {}, r.grid, r.scratch.first(64)), "scratch"));
  CHECK(refused(mk::draw_grid_points(on.executor, r.grid, {}, {}, r.scratch), "points.positions"));
  CHECK(refused(mk::advance_counter(on.executor, nullptr), "counter"));
  CHECK(same(before, r.grid.checkpoint()));
  CHECK((mk::grid_update_due(0) && !mk::grid_update_due(15) && mk::grid_update_due(32)));
}
