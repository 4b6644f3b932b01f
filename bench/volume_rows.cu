// Sampling a volume at marched points, the sums back to its cells, and range grids.

#include <marchkit/batch/sample_volume.hpp>
#include <marchkit/host/range_grid.hpp>

#include "bench/fields.hpp"
#include "bench/rows.hpp"

namespace bench {
namespace {

struct point_and_cell_writer {
  mk::volume_layout layout;
  mk::vec3* points;
  int32_t* cells;

  MARCHKIT_HOST_DEVICE void operator()(int index, int /*ray*/, const mk::sample& s) const {
    points[index] = s.position;
    cells[index] = layout.row(layout.voxel_at(s.position));
  }
};

/// A workload's samples, with random weights.
template <class Executor>
struct sampled_scene {
  scene<Executor> in;
  mk::volume_view<const float> volume;
  mk::buffer<mk::vec3, Executor> points;
  mk::buffer<int32_t, Executor> cells;
  mk::buffer<float, Executor> weights, values, sums;

  sampled_scene(const Executor& executor, const workload& load)
      : in(executor, load),
        volume(trilinear_field(load.shape, in.density.data()).density),
        points(executor),
        cells(executor),
        weights(executor),
        values(executor),
        sums(executor, in.density.size()) {
    mk::sample_buffer samples(executor);
    mk::workspace scratch(executor);
    mk::march_to_fit(executor, in.rays, in.grid, load.options, samples, scratch);
    const int64_t n = samples.capacity();
    points.resize(n);
    cells.resize(n);
    values.resize(n);
    weights = random_buffer<float>(executor, n, 1);
    mk::check(mk::march(executor, in.rays, in.grid, load.options, samples,
                        point_and_cell_writer{volume.layout(), points.data(), cells.data()}, scratch));
    mk::check(executor.synchronize());
  }

  mk::status sample(mk::volume_filter filter) {
    return mk::sample_volume(values.executor(), volume, points, filter, {values});
  }
  void verify_values(const workload& load, mk::volume_filter filter) const {
    const mk::volume_view host(volume.layout(), load.density);
    for (const int64_t i : rows_to_check(values.size())) {
      const mk::vec3 p = points.read(i);
      expect(values.read(i) == (filter == mk::volume_filter::nearest ? host.nearest(p) : host.trilinear(p)),
             "a sampled value");
    }
  }
  /// The adjoint's identity: sums . voxels = weights . values.
  void verify_sums(mk::volume_filter filter) {
    mk::check(sample(filter));
    expect_close(dot(sums, in.density), dot(weights, values), "the sums' product with the volume");
  }
};

template <class Executor>
void add_sampling_rows(context<Executor>& shared, const workload& load) {
  constexpr auto trilinear = mk::volume_filter::trilinear, nearest = mk::volume_filter::nearest;
  const auto add = [&](const std::string& name, int sample_bytes, const auto& work, const auto& verify) {
    add_row(shared, name + "/" + load.name, [=, &load](row<Executor>& r) {
      sampled_scene<Executor> s(r.executor, load);
      r.measure(
          sample_bytes * s.values.size() + 4 * s.sums.size(), [&] { return work(r, s); }, [&] { verify(s); });
    });
  };
  using run = row<Executor>;
  using inputs = sampled_scene<Executor>;
  add(
      "sample_volume", 16, [=](run& /*r*/, inputs& s) { return s.sample(trilinear); },
      [=, &load](inputs& s) { s.verify_values(load, trilinear); });
  add(
      "sample_volume_backward", 16,
      [=](run& r, inputs& s) {
        return mk::sample_volume_backward(r.executor, s.volume, s.points, trilinear, s.weights, {s.sums},
                                          r.scratch);
      },
      [=](inputs& s) { s.verify_sums(trilinear); });
  add(
      "scatter_add", 8,
      [](run& r, inputs& s) { return mk::scatter_add(r.executor, s.cells, s.weights, s.sums, r.scratch); },
      [=](inputs& s) { s.verify_sums(nearest); });
  add(
      "scatter_add_backward", 8,
      [](run& r, inputs& s) { return mk::scatter_add_backward(r.executor, s.cells, s.in.density, s.values); },
      [=, &load](inputs& s) { s.verify_values(load, nearest); });
}

/// Either builds the range grid, or an occupancy grid from it.
template <class Executor>
void range_rows(row<Executor>& r, bool from_volume) {
  const scan& source = r.shared.volume;
  const mk::buffer voxels(r.executor, source.values);
  const mk::volume_view volume(source.layout, voxels);
  mk::range_grid ranges(r.executor, volume, 8);
  mk::occupancy_grid grid(r.executor, ranges.shape(), mk::occupancy::empty);
  const mk::value_range window{0.3f, 1.0f};
  const auto work = [&] {
    return from_volume ? mk::build_range_grid(r.executor, volume, ranges)
                       : mk::build_grid_in_window(r.executor, ranges, window, grid);
  };
  r.measure(8 * ranges.cells().size() + (from_volume ? 4 * voxels.size() : 0), work, [&] {
    auto cells = mk::make_buffer<uint8_t>(r.executor, ranges.cells().size());
    mk::check(mk::export_grid(r.executor, grid, cells));
    const mk::grid_geometry geometry(ranges.shape());
    for (const int64_t i : rows_to_check(cells.size())) {
      const float value = mk::volume_view(source.layout, source.values)
                              .trilinear(geometry.point_in(geometry.cell_at(static_cast<int>(i))).point);
      const mk::value_range range = ranges.cells().read(i);
      expect(range.low <= value && value <= range.high, "a cell's range");
      expect(from_volume || (cells.read(i) != 0) == (range.high >= window.low), "a cell of a window");
    }
  });
}

}  // namespace

template <class Executor>
void add_volume_rows(context<Executor>& shared) {
  for (const workload& load : shared.workloads) {
    if (!load.density.empty()) add_sampling_rows(shared, load);
  }
  add_row(shared, "build_range_grid/" + shared.volume.name, [](row<Executor>& r) { range_rows(r, true); });
  add_row(shared, "build_grid_in_window/" + shared.volume.name,
          [](row<Executor>& r) { range_rows(r, false); });
}

BENCH_INSTANTIATE(add_volume_rows);

}  // namespace bench
