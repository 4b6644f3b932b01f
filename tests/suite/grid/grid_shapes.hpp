#pragma once

#include <random>

#include <marchkit/host/density_grid.hpp>

#include "tests/support/test.hpp"

namespace testing {

using bytes = std::vector<uint8_t>;

inline mk::grid_shape centered_shape(mk::ivec3 resolution, int levels = 1,
                                     mk::contraction_kind contraction = mk::contraction_kind::box) {
  return {{mk::vec3(-1.0f), mk::vec3(1.0f)}, resolution, levels, contraction};
}

inline size_t cell_count(const mk::grid_shape& shape) { return static_cast<size_t>(shape.cells()); }

inline bytes random_cells(const mk::grid_shape& shape, unsigned percent, unsigned seed = 1) {
  std::mt19937 random(seed);
  bytes cells(cell_count(shape));
  for (uint8_t& cell : cells) cell = random() % 100 < percent ? 1 : 0;
  return cells;
}

/// Takes each bit's number apart, which is the reverse of what the view does.
inline bytes morton_bits(const mk::grid_shape& shape, const bytes& cells) {
  const auto level_cells = static_cast<size_t>(shape.cells_per_level());
  bytes bits((cells.size() + 7) / 8);
  for (size_t n = 0; n < cells.size(); ++n) {
    int index[3] = {};
    for (int bit = 0; bit < 30; ++bit)
      index[bit % 3] |= static_cast<int>((n % level_cells >> bit) & 1) << (bit / 3);
    const int cell = mk::grid_geometry(shape).linear_index(
        {static_cast<int>(n / level_cells), {index[0], index[1], index[2]}});
    bits[n / 8] |= static_cast<uint8_t>(cells[static_cast<size_t>(cell)] << (n % 8));
  }
  return bits;
}

template <class Executor>
void set_cells(const backend<Executor>& on, const bytes& cells, const mk::mutable_grid_view& grid) {
  const auto uploaded = on.upload(cells);
  on.run([&] { return mk::build_grid(on.executor, uploaded, grid); });
}

template <class Executor>
mk::occupancy_grid<Executor> grid_of(const backend<Executor>& on, const mk::grid_shape& shape,
                                     const bytes& cells) {
  mk::occupancy_grid grid(on.executor, shape, mk::occupancy::empty);
  set_cells(on, cells, grid);
  return grid;
}

template <class Executor>
std::vector<uint64_t> words_of(const backend<Executor>& on, const mk::grid_view& grid) {
  std::vector<uint64_t> words(static_cast<size_t>(grid.words().size()));
  mk::check(on.executor.copy(words.data(), grid.words().data(), words.size() * sizeof(uint64_t)));
  return words;
}

/// Whether a grid is what build_grid() makes of these cells, skip structures included.
template <class Executor>
bool holds_cells(const backend<Executor>& on, const mk::grid_view& grid, const bytes& cells) {
  const auto expected = grid_of(on, grid.shape(), cells);
  return words_of(on, grid) == words_of(on, expected.view());
}

/// Rays from all around through the box [-1, 1]^3.
template <class Executor>
struct crossing_rays {
  mk::buffer<mk::vec3, Executor> origins, directions;

  crossing_rays(const backend<Executor>& on, size_t count) : origins(on.executor), directions(on.executor) {
    std::mt19937 random(static_cast<unsigned>(count));
    const auto draw = [&] { return static_cast<float>(random() % 2001) / 1000.0f - 1.0f; };
    std::vector<mk::vec3> from(count), along(count);
    for (size_t i = 0; i < count; ++i) {
      from[i] = mk::vec3{draw(), draw(), draw()} * 3.0f;
      along[i] = normalize(mk::vec3{draw(), draw(), draw()} * 1.3f - from[i]);
    }
    origins.assign(from);
    directions.assign(along);
  }

  mk::ray_batch batch() const { return {origins, directions, 0.0f, 8.0f}; }
};

}  // namespace testing
