#include <marchkit/batch/grid_ops.hpp>

#include "tests/suite/grid/grid_shapes.hpp"

namespace {

using namespace testing;

/// The cells of the next level that share some length with cell i of n. Both are measured from the centre, in
/// halves of a finer cell.
std::vector<int> cells_over(int i, int n) {
  std::vector<int> found;
  const int low = 2 * i - n;
  for (int j = 0; j < n; ++j) {
    const int coarse_low = 2 * (2 * j - n);
    if (std::max(low, coarse_low) < std::min(low + 2, coarse_low + 4)) found.push_back(j);
  }
  return found;
}

bytes pooled(const mk::grid_shape& shape, bytes cells) {
  const mk::grid_geometry geometry(shape);
  const mk::ivec3 n = shape.resolution;
  for (int i = 0; i < shape.cells() - shape.cells_per_level(); ++i) {
    if (cells[static_cast<size_t>(i)] == 0) continue;
    const mk::grid_cell fine = geometry.cell_at(i);
    for (const int x : cells_over(fine.index.x, n.x)) {
      for (const int y : cells_over(fine.index.y, n.y)) {
        for (const int z : cells_over(fine.index.z, n.z))
          cells[static_cast<size_t>(geometry.linear_index({fine.level + 1, {x, y, z}}))] = 1;
      }
    }
  }
  return cells;
}

}  // namespace

BACKEND_TEST("a Morton export matches a loop over bits, at any alignment") {
  for (const auto& shape :
       {centered_shape({1, 1, 1}), centered_shape({1, 1, 1}, 11), centered_shape({2, 2, 2}, 3),
        centered_shape({2, 2, 2}, 16), centered_shape({4, 4, 4}, 5), centered_shape({32, 32, 32}, 2),
        centered_shape({8, 8, 8}, 1, mk::contraction_kind::sphere)}) {
    CAPTURE(shape.resolution.x);
    CAPTURE(shape.levels);
    const bytes cells = random_cells(shape, 50), bits = morton_bits(shape, cells);
    const auto grid = grid_of(on, shape, cells);
    const auto size = static_cast<int64_t>(bits.size());
    for (const int offset : {0, 3}) {
      auto memory = on.template allocate<uint8_t>(size + 16);
      const mk::span<uint8_t> output(memory.data() + offset, size + 9);
      on.run([&] { return mk::export_morton_grid(on.executor, grid, output); });
      bytes expected(bits.size() + 16, poison);
      std::copy(bits.begin(), bits.end(), expected.begin() + offset);
      CHECK(memory.to_host() == expected);

      mk::occupancy_grid copy(on.executor, shape, mk::occupancy::full);
      on.run([&] { return mk::import_grid(on.executor, mk::morton_grid_view(shape, output), copy); });
      CHECK(holds_cells(on, copy, cells));
    }
  }
}

TEST_CASE("the Morton exporter finds every brick of the largest grid" * doctest::test_suite("cpu")) {
  for (int coordinate = 0; coordinate < 256; ++coordinate) {
    int number = 0xdb6db6;  // The bits of the other two axes.
    for (int bit = 0; bit < 8; ++bit) number |= ((coordinate >> bit) & 1) << (3 * bit);
    CHECK(mk::detail::morton_coordinate(number) == coordinate);
  }
}

BACKEND_TEST("a Morton export refuses bad input before it writes") {
  auto bits = on.template allocate<uint8_t>(256);
  for (const mk::ivec3 resolution : {mk::ivec3{6, 6, 6}, mk::ivec3{8, 4, 8}, mk::ivec3{8, 8, 4}}) {
    const mk::occupancy_grid uneven(on.executor, centered_shape(resolution), mk::occupancy::empty);
    CHECK(refused(mk::export_morton_grid(on.executor, uneven, bits), "grid.resolution"));
  }
  const mk::grid_shape shape = centered_shape({8, 8, 8}, 2);
  const bytes cells = random_cells(shape, 50);
  auto grid = grid_of(on, shape, cells);
  CHECK(refused(mk::export_morton_grid(on.executor, grid, {bits.data(), 127}), "bits"));
  CHECK(refused(mk::export_morton_grid(on.executor, grid, {}), "bits"));
  CHECK(refused(mk::export_morton_grid(on.executor, mk::grid_view(shape, {}), bits), "grid.words"));
  const mk::mutable_grid_view writable = grid;
  auto* const own_bytes = reinterpret_cast<uint8_t*>(writable.mutable_words().data());
  CHECK(refused(mk::export_morton_grid(on.executor, grid, {own_bytes + 8, 128}), "bits"));
  CHECK(untouched(bits));
  CHECK(holds_cells(on, grid, cells));
}

BACKEND_TEST("pooling matches a loop over overlapping cells") {
  // Each axis has every remainder by 8, which is how a level's bricks can lie in the next one's.
  for (const auto& shape :
       {centered_shape({16, 16, 16}, 3), centered_shape({9, 18, 11}, 3), centered_shape({10, 11, 12}, 2),
        centered_shape({11, 12, 13}, 2), centered_shape({12, 13, 14}, 2), centered_shape({13, 14, 15}, 2),
        centered_shape({14, 15, 9}, 2), centered_shape({23, 9, 10}, 2), centered_shape({1, 2, 3}, 16),
        centered_shape({3, 5, 1}, 4), centered_shape({5, 6, 7})}) {
    CAPTURE(shape.resolution.x);
    CAPTURE(shape.levels);
    // Sparse cells show each one's reach, and a full first level shows where the reach ends.
    bytes sparse = random_cells(shape, 4), first_level(sparse.size());
    sparse[0] = 1;
    std::fill_n(first_level.begin(), shape.cells_per_level(), uint8_t{1});
    for (const bytes& cells : {sparse, first_level}) {
      const bytes expected = pooled(shape, cells);
      CHECK((expected != cells) == (shape.levels > 1));
      auto source = grid_of(on, shape, cells);
      auto words = on.template allocate<uint64_t>(mk::grid_words(shape));
      const mk::mutable_grid_view output(shape, words);
      on.run([&] { return mk::pool_grid_levels(on.executor, source, output); });
      CHECK(holds_cells(on, output, expected));
      CHECK(holds_cells(on, source, cells));
      on.run([&] { return mk::pool_grid_levels(on.executor, source, source); });
      CHECK(holds_cells(on, source, expected));
    }
  }
}

BACKEND_TEST("pooling carries one cell through every level") {
  const mk::grid_shape shape = centered_shape({8, 8, 8}, 3);
  const auto at = [](size_t level, size_t x, size_t y, size_t z) { return 512 * level + 64 * x + 8 * y + z; };
  bytes cells(cell_count(shape));
  cells[at(0, 0, 3, 7)] = 1;
  auto grid = grid_of(on, shape, cells);
  on.run([&] { return mk::pool_grid_levels(on.executor, grid, grid); });
  cells[at(1, 2, 3, 5)] = cells[at(2, 3, 3, 4)] = 1;
  CHECK(holds_cells(on, grid, cells));
}

BACKEND_TEST("pooling refuses bad input before it writes") {
  const mk::grid_shape shape = centered_shape({8, 8, 8}, 2);
  const int64_t size = mk::grid_words(shape);
  auto words = on.template allocate<uint64_t>(size + 1);
  const mk::mutable_grid_view output(shape, {words.data(), size}), shifted(shape, {words.data() + 1, size}),
      cut_short(shape, {words.data(), size - 1});
  const mk::occupancy_grid source(on.executor, shape, mk::occupancy::empty),
      other(on.executor, centered_shape({8, 8, 8}, 3), mk::occupancy::empty);
  CHECK(refused(mk::pool_grid_levels(on.executor, other, output), "source"));
  CHECK(refused(mk::pool_grid_levels(on.executor, shifted, output), "source"));
  CHECK(refused(mk::pool_grid_levels(on.executor, source, cut_short), "grid.words"));
  CHECK(untouched(words));
}

BACKEND_TEST("ngp_pl's bitfield has the levels that its scale gives") {
  struct layout {
    float scale, first_half;
    int levels;
  };
  for (const layout& expected :
       {layout{0.3f, 0.3f, 1}, layout{0.5f, 0.5f, 1}, layout{1.0f, 0.5f, 2}, layout{16.0f, 0.5f, 6}}) {
    CAPTURE(expected.scale);
    const mk::grid_shape shape{
        {mk::vec3(-expected.first_half), mk::vec3(expected.first_half)}, {8, 8, 8}, expected.levels};
    const bytes cells = random_cells(shape, 30);
    const auto bits = on.upload(morton_bits(shape, cells));
    const auto foreign = mk::morton_grid_view::of_ngp_pl(bits, expected.scale, 8);
    CHECK(foreign.bounds().hi == mk::vec3(expected.scale));
    mk::occupancy_grid copy(on.executor, shape, mk::occupancy::full);
    on.run([&] { return mk::import_grid(on.executor, foreign, copy); });
    CHECK(holds_cells(on, copy, cells));
  }

  const auto bits = on.upload(bytes(128));
  mk::occupancy_grid copy(on.executor, centered_shape({8, 8, 8}), mk::occupancy::full);
  const auto with_scale = [&](float scale) {
    return mk::import_grid(on.executor, mk::morton_grid_view::of_ngp_pl(bits, scale, 8), copy);
  };
  for (const float scale : {0.75f, 3.0f, 32768.0f, mk::infinity, NAN})
    CHECK(refused(with_scale(scale), "grid.scale"));
  for (const float scale : {0.0f, -1.0f}) CHECK(refused(with_scale(scale), "grid.bounds"));
  CHECK(refused(with_scale(2.0f), "grid.bits"));
}

TEST_CASE("a bit of ngp_pl's bitfield is the cell that it means" * doctest::test_suite("cpu")) {
  // In the second level, over [-1, 1]^3: x = 127, y = 2 and z = 64.
  const size_t bit = (1u << 21) + 0b101'001'001'001'001'011'001u;
  bytes bits(3 << 18);
  bits[bit / 8] = static_cast<uint8_t>(1u << (bit % 8));
  const auto grid = mk::morton_grid_view::of_ngp_pl(bits, 2.0f);
  CHECK(grid.occupied(mk::vec3(0.99f, -0.96f, 0.01f)));
  CHECK(!grid.occupied(mk::vec3(0.01f, -0.96f, 0.99f)));
}
