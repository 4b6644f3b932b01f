#include <marchkit/batch/carve.hpp>

#include "tests/suite/grid/grid_shapes.hpp"
#include "tests/suite/march/march_harness.hpp"

using namespace testing;
using namespace testing::marching;

BACKEND_TEST("carving and marking change the cells that float64 finds, and no others") {
  dice draw(1);
  for (const mk::grid_shape& shape :
       {mk::grid_shape{uneven_box, {21, 13, 18}}, {uneven_box, {9, 8, 10}, 3}}) {
    for (const mk::occupancy state : {mk::occupancy::empty, mk::occupancy::full}) {
      const oracle::grid all = full_grid(shape);
      const uint8_t value = state == mk::occupancy::full ? 1 : 0;
      const bytes before = random_cells(shape, 50);
      bytes expected = before;
      // A scan: many rays from one place, so that their threads meet in the same words.
      std::vector<mk::ray> rays;
      std::vector<vec3> ends{vec3(not_a_number), vec3(1e9f)};
      while (rays.size() < 300) {
        const mk::ray r{{0.1f, 0.2f, -0.3f}, normalize(draw.point(1.0f)), 0.0f, draw.uniform(0.05f, 3.0f)};
        const oracle::marched crossed = oracle::march_cells(r, all);
        if (crossed.doubtful) continue;
        for (const oracle::span_of_t& s : crossed.samples)
          expected[all.cell_of(oracle::point_at(r, (s.start + s.end) / 2))] = value;
        rays.push_back(r);
        ends.push_back(r.at(r.t_max));
      }
      rays.push_back({vec3(not_a_number), {1.0f, 0.0f, 0.0f}});

      auto grid = grid_of(on, shape, before);
      const uploaded_rays scan(on, rays);
      on.run([&] { return mk::carve_grid(on.executor, scan.batch(), state, grid); });
      CHECK(expected != before);
      CHECK(holds_cells(on, grid, expected));

      for (size_t i = 2; i < ends.size(); ++i) {
        const int cell = all.cell_of(oracle::widen(ends[i]));
        if (cell >= 0) expected[cell] = 1 - value;
      }
      const auto points = on.upload(ends);
      on.run([&] {
        return mk::mark_grid(on.executor, points, value != 0 ? mk::occupancy::empty : mk::occupancy::full,
                             grid);
      });
      CHECK(holds_cells(on, grid, expected));
    }
  }
}

BACKEND_TEST("a contracted grid can be marked but not carved, and masked rays carve nothing") {
  const mk::grid_shape shape = centered_shape({4, 4, 4}, 1, mk::contraction_kind::cube);
  mk::occupancy_grid contracted(on.executor, shape, mk::occupancy::empty),
      plain(on.executor, centered_shape({4, 4, 4}), mk::occupancy::empty);
  const uploaded_rays rays(on, {along_x});
  const auto far_away = on.upload(std::vector<vec3>{vec3(1e6f)});
  const auto mask = on.upload(bytes{0});
  mk::ray_batch masked = rays.batch();
  masked.mask = mask;
  CHECK(refused(mk::carve_grid(on.executor, rays.batch(), mk::occupancy::full, contracted), "grid"));
  CHECK(refused(mk::mark_grid(on.executor, {nullptr, 1, 3, 3, 1}, mk::occupancy::full, plain), "points"));
  on.run([&] {
    MARCHKIT_TRY(mk::carve_grid(on.executor, masked, mk::occupancy::full, plain));
    MARCHKIT_TRY(mk::carve_grid(on.executor, {}, mk::occupancy::full, plain));
    return mk::mark_grid(on.executor, far_away, mk::occupancy::full, contracted);
  });
  bytes expected(64);
  CHECK(holds_cells(on, plain, expected));
  expected.back() = 1;
  CHECK(holds_cells(on, contracted, expected));
}
