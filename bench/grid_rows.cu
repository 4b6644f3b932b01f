#include <marchkit/batch/grid_ops.hpp>

#include "bench/rows.hpp"

namespace bench {
namespace {

bool has_morton_order(const mk::grid_shape& shape) {
  const mk::ivec3 n = shape.resolution;
  return n.x == n.y && n.x == n.z && (n.x & (n.x - 1)) == 0;
}

template <class Executor>
void expect_cells(const Executor& executor, const mk::grid_view& grid, const std::vector<uint8_t>& expected) {
  auto cells = mk::make_buffer<uint8_t>(executor, grid.shape().cells());
  mk::check(mk::export_grid(executor, grid, cells));
  expect(cells.to_host() == expected, "the grid's cells");
}

template <class Executor>
void build(row<Executor>& r, const workload& load, const mk::grid_build_options& options) {
  const mk::buffer<uint8_t, Executor> cells(r.executor, load.occupancy);
  mk::occupancy_grid grid(r.executor, load.shape, mk::occupancy::empty);
  r.measure(
      load.shape.cells() + 8 * mk::grid_words(load.shape),
      [&] { return mk::build_grid(r.executor, cells, grid, options); },
      [&] { expect_cells(r.executor, grid, load.occupancy); });
}

template <class Executor>
void export_morton(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  auto bits = mk::make_buffer<uint8_t>(r.executor, (load.shape.cells() + 7) / 8);
  r.measure(
      2 * bits.size(), [&] { return mk::export_morton_grid(r.executor, in.grid, bits); },
      [&] {
        const std::vector<uint8_t> host = bits.to_host();
        const mk::morton_grid_view exported(load.shape, host);
        bool same = true;
        for (int i = 0; i < load.shape.cells(); ++i)
          same = same && exported.occupied(exported.geometry().cell_at(i)) == (load.occupancy[i] != 0);
        expect(same, "the bitfield");
      });
}

/// Each occupied cell marks the cells of the next level that hold the centres of its eight octants.
std::vector<uint8_t> pooled_cells(const workload& load) {
  const mk::grid_geometry geometry(load.shape);
  const mk::ivec3 n = load.shape.resolution;
  std::vector<uint8_t> cells = load.occupancy;
  for (int i = 0; i < load.shape.cells(); ++i) {
    if (cells[i] == 0) continue;
    cells[i] = 1;
    const mk::grid_cell fine = geometry.cell_at(i);
    for (int octant = 0; octant < 8 && fine.level + 1 < load.shape.levels; ++octant) {
      const auto coarse = [&](int axis) {
        return (n[axis] + 2 * fine.index[axis] + ((octant >> axis) & 1)) / 4;
      };
      cells[geometry.linear_index({fine.level + 1, {coarse(0), coarse(1), coarse(2)}})] = 1;
    }
  }
  return cells;
}

/// Into a second grid, so that every call does the same work.
template <class Executor>
void pool_levels(row<Executor>& r, const workload& load) {
  const scene<Executor> in(r.executor, load);
  mk::occupancy_grid pooled(r.executor, load.shape, mk::occupancy::empty);
  r.measure(
      load.shape.cells() / 4, [&] { return mk::pool_grid_levels(r.executor, in.grid, pooled); },
      [&] { expect_cells(r.executor, pooled, pooled_cells(load)); });
}

}  // namespace

template <class Executor>
void add_grid_exchange_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    add_row(shared, "build_grid/" + load.name, [&load](row<Executor>& r) { build(r, load, {}); });
    add_row(shared, "no_distance_map/build_grid/" + load.name,
            [&load](row<Executor>& r) { build(r, load, {false}); });
    if (has_morton_order(load.shape))
      add_row(shared, "export_morton/" + load.name, [&load](row<Executor>& r) { export_morton(r, load); });
    if (load.shape.levels > 1)
      add_row(shared, "pool_levels/" + load.name, [&load](row<Executor>& r) { pool_levels(r, load); });
  }
}

BENCH_INSTANTIATE(add_grid_exchange_rows);

}  // namespace bench
