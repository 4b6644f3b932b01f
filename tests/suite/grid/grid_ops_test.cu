#include <marchkit/batch/grid_ops.hpp>
#include <marchkit/batch/march_cells.hpp>
#include <marchkit/batch/occupied_range.hpp>
#include <marchkit/host/sample_buffer.hpp>

#include "tests/suite/grid/grid_shapes.hpp"

namespace {

using namespace testing;

bytes dilated(const mk::grid_shape& shape, const bytes& cells, int radius) {
  const mk::grid_geometry geometry(shape);
  bytes grown(cells.size());
  for (size_t from = 0; from < cells.size(); ++from) {
    for (size_t to = 0; cells[from] != 0 && to < cells.size(); ++to) {
      const mk::grid_cell a = geometry.cell_at(static_cast<int>(from)),
                          b = geometry.cell_at(static_cast<int>(to));
      const int distance = std::max({std::abs(a.index.x - b.index.x), std::abs(a.index.y - b.index.y),
                                     std::abs(a.index.z - b.index.z)});
      if (a.level == b.level && distance <= radius) grown[to] = 1;
    }
  }
  return grown;
}

/// Where each ray's samples start and end.
struct ends {
  std::vector<float> first, last;

  template <class Samples>
  explicit ends(const Samples& samples) {
    const auto offsets = samples.offsets().to_host();
    const auto starts = samples.t_starts().to_host(), stops = samples.t_ends().to_host();
    for (size_t ray = 0; ray + 1 < offsets.size(); ++ray) {
      const auto begin = static_cast<size_t>(offsets[ray]), end = static_cast<size_t>(offsets[ray + 1]);
      first.push_back(begin < end ? starts[begin] : mk::infinity);
      last.push_back(begin < end ? stops[end - 1] : mk::infinity);
    }
  }
};

/// The starts of all samples, and then of all intervals of cell mode.
template <class Executor, class Grid>
std::vector<float> marched(const backend<Executor>& on, const Grid& grid) {
  const crossing_rays rays(on, 40);
  mk::sample_buffer samples(on.executor, 40, 8000);
  auto scratch = on.template allocate<uint8_t>(mk::march_scratch_bytes(40));
  std::vector<float> found;
  for (const bool by_cells : {false, true}) {
    on.run([&] {
      return by_cells ? mk::march_cells(on.executor, rays.batch(), grid, {}, samples, scratch)
                      : mk::march(on.executor, rays.batch(), grid, {0.05f}, samples, scratch);
    });
    REQUIRE(samples.report().samples > 100);
    const auto starts = samples.t_starts().to_host();
    found.insert(found.end(), starts.begin(), starts.begin() + samples.report().samples);
  }
  return found;
}

}  // namespace

BACKEND_TEST("dilation, AND and OR match a loop over cells") {
  const mk::grid_shape shape = centered_shape({13, 18, 15}, 2);
  bytes sparse(cell_count(shape));
  for (size_t i = 0; i < sparse.size(); i += 877) sparse[i] = 1;
  sparse.back() = 1;
  auto source = grid_of(on, shape, sparse), output = grid_of(on, shape, bytes(sparse.size(), 1));
  for (int radius = 0; radius <= 4; ++radius) {
    on.run([&] { return mk::dilate_grid(on.executor, source, radius, output); });
    CHECK(holds_cells(on, output, dilated(shape, sparse, radius)));
  }

  const bytes a = random_cells(shape, 30, 1), b = random_cells(shape, 30, 2);
  bytes both(a.size()), either(a.size());
  for (size_t i = 0; i < a.size(); ++i) {
    both[i] = a[i] & b[i];
    either[i] = a[i] | b[i];
  }
  auto first = grid_of(on, shape, a), second = grid_of(on, shape, b);
  on.run([&] { return mk::intersect_grids(on.executor, first, second, output); });
  CHECK(holds_cells(on, output, both));
  on.run([&] { return mk::unite_grids(on.executor, first, second, second); });
  CHECK(holds_cells(on, second, either));

  mk::occupancy_grid other(on.executor, centered_shape({13, 18, 15}), mk::occupancy::full);
  CHECK(refused(mk::unite_grids(on.executor, first, other, output), "b"));
  CHECK(refused(mk::dilate_grid(on.executor, source, 1, source), "source"));
  CHECK(refused(mk::dilate_grid(on.executor, source, 5, output), "radius"));
}

BACKEND_TEST("other libraries' grids march and import as ours") {
  const mk::grid_shape shape = centered_shape({16, 16, 16}, 2);
  const bytes cells = random_cells(shape, 30);
  const auto bools = on.upload(cells), bits = on.upload(morton_bits(shape, cells));
  const mk::bool_grid_view nerfacc(shape, bools);
  const auto torch_ngp = mk::morton_grid_view::of_torch_ngp(bits, 2.0f, 16);
  const auto own = grid_of(on, shape, cells);
  const std::vector<float> expected = marched(on, own);
  CHECK(marched(on, nerfacc) == expected);
  CHECK(marched(on, torch_ngp) == expected);

  mk::occupancy_grid copy(on.executor, shape, mk::occupancy::full),
      second(on.executor, shape, mk::occupancy::full);
  on.run([&] { return mk::import_grid(on.executor, torch_ngp, copy); });
  on.run([&] { return mk::import_grid(on.executor, nerfacc, second); });
  CHECK(holds_cells(on, copy, cells));
  CHECK(holds_cells(on, second, cells));

  using morton = mk::morton_grid_view;
  const auto import = [&](const auto& source) { return mk::import_grid(on.executor, source, copy); };
  CHECK(refused(import(morton::of_torch_ngp(bits, 1.5f, 16)), "grid.scale"));
  CHECK(refused(import(morton::of_torch_ngp(bits, 4.0f, 16)), "grid.bits"));
  CHECK(refused(import(morton::of_torch_ngp(bits, 2.0f, 12)), "grid.resolution"));
  CHECK(refused(import(morton::of_instant_ngp(bits, 2, 16)), "source"));
  CHECK(refused(import(mk::bool_grid_view(shape, bools.first(9))), "grid.cells"));
}

TEST_CASE("a bit of instant-ngp's bitfield is the cell that it means" * doctest::test_suite("cpu")) {
  // In the second level, over [-0.5, 1.5]^3: x = 127, y = 2 and z = 64.
  const size_t bit = (1u << 21) + 0b101'001'001'001'001'011'001u;
  bytes bits(8 << 18);
  bits[bit / 8] = static_cast<uint8_t>(1u << (bit % 8));
  const auto grid = mk::morton_grid_view::of_instant_ngp(bits, 4);
  CHECK(grid.bounds().hi == mk::vec3(2.5f));
  CHECK(grid.occupied(mk::vec3(1.49f, -0.46f, 0.51f)));
  CHECK(!grid.occupied(mk::vec3(0.51f, -0.46f, 1.49f)));
}

BACKEND_TEST("the occupied range is where a ray's samples start and end") {
  const crossing_rays rays(on, 70);
  auto first = on.template allocate<float>(70), last = on.template allocate<float>(70);
  auto scratch = on.template allocate<uint8_t>(mk::march_scratch_bytes(70));
  mk::sample_buffer samples(on.executor, 70, 20000);
  for (const auto& shape :
       {centered_shape({9, 12, 10}, 2), centered_shape({12, 12, 12}, 1, mk::contraction_kind::sphere)}) {
    const auto grid = grid_of(on, shape, random_cells(shape, 8));
    const auto agrees = [&] {
      const ends expected(samples);
      const auto misses = std::count(expected.first.begin(), expected.first.end(), mk::infinity);
      return misses > 0 && misses < 60 && first.to_host() == expected.first &&
             last.to_host() == expected.last;
    };
    on.run([&] { return mk::march(on.executor, rays.batch(), grid, {0.02f, 0.01f}, samples, scratch); });
    on.run(
        [&] { return mk::occupied_range(on.executor, rays.batch(), grid, {0.02f, 0.01f}, {first, last}); });
    CHECK(agrees());
    const mk::status by_cells =
        on.attempt([&] { return mk::occupied_range(on.executor, rays.batch(), grid, {first, last}); });
    CHECK(refused(by_cells, "grid") == (shape.levels == 1));
    if (!by_cells.ok()) continue;
    on.run([&] { return mk::march_cells(on.executor, rays.batch(), grid, {}, samples, scratch); });
    CHECK(agrees());
  }
}
