// The calls that choose their method by the size of the batch give the same results at every size.

#include <marchkit/batch/first_hit.hpp>
#include <marchkit/batch/march_cells.hpp>

#include "tests/suite/march/march_harness.hpp"

namespace {

using namespace testing;
using namespace testing::marching;

/// One for each method. The simulated warp takes too long over more than one large batch.
template <class Executor>
std::vector<int> batch_sizes(int on_simulated_warp) {
  if (std::is_same_v<Executor, simulated_warp>) return {on_simulated_warp};
  return {9000, 20000, 40000, 70000, 131073};
}

/// Patches of rays at the start, the middle and the end, among rays that miss.
std::vector<mk::ray> padded(const std::vector<mk::ray>& patch, int size) {
  std::vector<mk::ray> rays(size, {vec3(99.0f), vec3(1.0f), 0.0f, 0.0f});
  for (const int first : {0, size / 2 + 3, size - static_cast<int>(patch.size())})
    std::copy(patch.begin(), patch.end(), rays.begin() + first);
  return rays;
}

std::vector<mk::ray> patch_of_rays(dice& draw) {
  std::vector<mk::ray> rays = random_rays(draw, 70, 3.0f, 9.0f);
  rays[5] = along_x;
  rays[6].direction = vec3();
  return rays;
}

struct listed {
  packed intervals;
  std::vector<int32_t> cells, faces;

  bool operator==(const listed& other) const {
    return intervals == other.intervals && cells == other.cells && faces == other.faces;
  }
};

template <class Executor>
listed list(const backend<Executor>& on, const std::vector<mk::ray>& host_rays, const oracle::grid& host_grid,
            bool runs, int cap, int64_t capacity) {
  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, host_grid);
  march_outputs<Executor> out(on, rays.batch().size(), capacity);
  auto cells = on.template allocate<int32_t>(capacity), faces = on.template allocate<int32_t>(capacity);
  const mk::cell_writer writer{cells, faces};
  on.run([&] {
    return runs ? mk::march_runs(on.executor, rays.batch(), grid.view(), {cap}, out.samples(), writer,
                                 out.scratch)
                : mk::march_cells(on.executor, rays.batch(), grid.view(), {cap}, out.samples(), writer,
                                  out.scratch);
  });
  return {out.to_host(), cells.to_host(), faces.to_host()};
}

template <class Executor>
std::vector<int32_t> first_cells(const backend<Executor>& on, const std::vector<mk::ray>& host_rays,
                                 const oracle::grid& host_grid) {
  const uploaded_rays rays(on, host_rays);
  const uploaded_grid grid(on, host_grid);
  auto cells = on.template allocate<int32_t>(rays.batch().size());
  on.run([&] { return mk::first_hit(on.executor, rays.batch(), grid.view(), {{}, cells}); });
  return cells.to_host();
}

}  // namespace

// The CPU gives each ray one lane at any size, and other tests compare it with float64.

BACKEND_TEST("cells, runs and hits do not depend on the lanes that share a ray") {
  dice draw(1);
  const backend<mk::cpu> host;
  const std::vector<mk::ray> patch = patch_of_rays(draw);
  const oracle::grid plain = random_grid(draw, {uneven_box, {40, 33, 47}}, 0.7f, 6);
  oracle::grid cascade = full_grid({uneven_box, {12, 16, 9}, 3});
  for (int i = 0; i < 200; ++i) cascade.cells[draw.below(static_cast<int>(cascade.cells.size()))] = 0;
  for (const int size : batch_sizes<Executor>(70000)) {
    CAPTURE(size);
    const std::vector<mk::ray> rays = padded(patch, size);
    const listed whole = list(host, rays, plain, false, INT32_MAX, 9000);
    REQUIRE((whole.intervals.report.whole_rays == size && whole.intervals.report.samples > 2000));
    CHECK(list(on, rays, plain, false, INT32_MAX, 9000) == whole);
    CHECK(list(on, rays, cascade, false, 19, 2500) == list(host, rays, cascade, false, 19, 2500));
    CHECK(list(on, rays, cascade, true, 2, 9000) == list(host, rays, cascade, true, 2, 9000));
    CHECK(first_cells(on, rays, plain) == first_cells(host, rays, plain));
  }
}

BACKEND_TEST("a march whose tasks are shared among groups gives the same samples") {
  dice draw(2);
  constexpr int size = 131073, least_shared_capacity = 8 * size;
  const std::vector<mk::ray> rays = padded(random_rays(draw, 4500, 3.0f, 9.0f), size);
  const oracle::grid grid = random_grid(draw, {uneven_box, {20, 13, 17}}, 0.9f);
  const packed whole = march_scene(on, rays, grid, stepping(0.004f), 2 * int64_t{least_shared_capacity});
  REQUIRE((whole.report.whole_rays == size && whole.report.samples > least_shared_capacity + 1000));
  CHECK(march_scene(on, rays, grid, stepping(0.004f), least_shared_capacity) ==
        whole.prefix(least_shared_capacity));
}
