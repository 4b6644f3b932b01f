#include <marchkit/batch/crossing.hpp>
#include <marchkit/batch/line_integral.hpp>
#include <marchkit/batch/render_backward.hpp>
#include <marchkit/batch/sort_samples.hpp>
#include <marchkit/host/occupancy_grid.hpp>
#if defined(__CUDACC__)
#include <marchkit/host/sort.cuh>
#endif

#include "tests/reference/packed_input.hpp"

namespace reference {
namespace {

mk::volume_layout layout_of(const case_folder& files, const std::string& name) {
  const std::vector<float> b = files.values("box", 6);
  const auto extent = [&](size_t axis) { return static_cast<int>(files.extent(name, axis)); };
  return {{{b[0], b[1], b[2]}, {b[3], b[4], b[5]}}, {extent(0), extent(1), extent(2)}};
}

template <class Executor>
struct bounded_rays {
  mk::buffer<float, Executor> origins, directions, t_min, t_max;

  explicit bounded_rays(const case_run<Executor>& run)
      : origins(run.input("origins")),
        directions(run.input("directions")),
        t_min(run.input("t_min")),
        t_max(run.input("t_max")) {}
  mk::ray_batch batch() const {
    return {mk::interleaved<3>(origins), mk::interleaved<3>(directions), t_min, t_max};
  }
};

template <class Executor>
void line_integral(const case_run<Executor>& run) {
  const bounded_rays<Executor> in(run);
  const mk::ray_batch rays = in.batch();
  const mk::volume_layout layout = layout_of(run.files, "volume");
  const auto voxels = run.input("volume"), grad = run.input("grad");
  auto integrals = run.output(rays.size()), grad_voxels = run.output(voxels.size()),
       grad_origins = run.output(3 * rays.size()), grad_directions = run.output(3 * rays.size());
  auto scratch = run.template output<uint8_t>(mk::scatter_scratch_bytes(voxels.size()));
  const mk::volume_view<const float> volume(layout, voxels);
  run.on.run([&] {
    const Executor& on = run.on.executor;
    MARCHKIT_TRY(mk::line_integrals(on, rays, volume, integrals));
    MARCHKIT_TRY(mk::back_project(on, rays, grad, mk::volume_view<float>(layout, grad_voxels), scratch));
    return mk::line_integrals_backward(
        on, rays, volume, grad, {mk::interleaved<3>(grad_origins), mk::interleaved<3>(grad_directions)});
  });
  run.expect("integral", integrals);
  run.expect("grad_volume", grad_voxels);
  run.expect("grad_origins", grad_origins);
  run.expect("grad_directions", grad_directions);
}

struct voxel_field {
  mk::volume_view<const float> density;
  mk::volume_view<const float, 3> rgb;

  MARCHKIT_HOST_DEVICE mk::radiance operator()(const mk::sample& s) const {
    return {density.trilinear(s.position), rgb.trilinear3(s.position)};
  }
};

struct voxel_field_backward {
  mk::volume_layout layout;
  mk::fixed_sums density, rgb;

  MARCHKIT_HOST_DEVICE void operator()(const mk::sample& s, const mk::radiance& gradient) const {
    const mk::voxel_corners corners = layout.corners_at(s.position);
    density.add_trilinear(corners, 0, gradient.density);
    for (int c = 0; c < 3; ++c) rgb.add_trilinear(corners, c, gradient.color[c]);
  }
};

template <class Executor>
void render_volume(const case_run<Executor>& run) {
  const Executor& on = run.on.executor;
  const bounded_rays<Executor> in(run);
  const mk::ray_batch rays = in.batch();
  const mk::volume_layout layout = layout_of(run.files, "density");
  mk::occupancy_grid<Executor> grid(on, layout.shape(), mk::occupancy::empty);
  const auto cells = run.template input<uint8_t>("occupancy");
  const auto density = run.input("density"), rgb = run.input("rgb"), grad_color = run.input("grad_color"),
             grad_opacity = run.input("grad_opacity"), grad_depth = run.input("grad_depth");
  const std::vector<float> background = run.files.values("background", 3);
  auto color = run.output(3 * rays.size()), opacity = run.output(rays.size()),
       depth = run.output(rays.size()), grad_density = run.output(density.size()),
       grad_rgb = run.output(rgb.size());
  auto density_words = run.template output<uint64_t>(density.size()),
       rgb_words = run.template output<uint64_t>(rgb.size());
  const voxel_field field{{layout, density}, {layout, mk::interleaved<3>(rgb)}};
  const voxel_field_backward backward{layout, {density_words, 1e4f}, {rgb_words, 1e4f, 3}};
  const mk::render_options options{
      {run.files.scalar("step")}, 0.0f, mk::vec3{background[0], background[1], background[2]}};
  run.on.run([&] {
    MARCHKIT_TRY(mk::build_grid(on, cells, grid));
    MARCHKIT_TRY(mk::render(on, rays, grid, field, options, {mk::interleaved<3>(color), opacity, depth}));
    MARCHKIT_TRY(mk::clear_sums(on, backward.density));
    MARCHKIT_TRY(mk::clear_sums(on, backward.rgb));
    MARCHKIT_TRY(mk::render_backward(on, rays, grid, field, backward, options,
                                     {mk::interleaved<3>(grad_color), grad_opacity, grad_depth}));
    MARCHKIT_TRY(mk::read_sums(on, backward.density, grad_density));
    return mk::read_sums(on, backward.rgb, mk::interleaved<3>(grad_rgb));
  });
  run.expect("color", color);
  run.expect("opacity", opacity);
  run.expect("depth", depth);
  run.expect("grad_density", grad_density);
  run.expect("grad_rgb", grad_rgb);
}

template <class Executor>
void first_crossing(const case_run<Executor>& run) {
  packed_input<Executor> packed(run);
  const auto t_starts = run.input("t_starts"), t_ends = run.input("t_ends"), values = run.input("values"),
             grad = run.input("grad");
  const mk::intervals samples(packed.layout(), t_starts, t_ends);
  const mk::crossing_options options{run.files.scalar("level")};
  auto t = run.output(packed.rays), grad_values = run.output(packed.samples);
  auto indices = run.template output<int32_t>(packed.rays);
  run.on.run([&] {
    MARCHKIT_TRY(mk::first_crossing(run.on.executor, samples, values, options, {t, indices}, packed.scratch));
    return mk::first_crossing_backward(run.on.executor, samples, values, options, indices, grad, grad_values);
  });
  run.expect("t", t);
  run.expect("index", indices);
  run.expect("grad_values", grad_values);
}

template <class Executor>
void sort_samples(const case_run<Executor>& run) {
  const auto ray_indices = run.template input<int32_t>("ray_indices");
  const auto keys = run.input("keys");
  auto offsets = run.template output<int32_t>(run.files.template scalar<int32_t>("n_rays") + 1),
       order = run.template output<int32_t>(keys.size());
  auto scratch = run.template output<uint8_t>(mk::sort_scratch_bytes(keys.size()));
  run.on.run([&] { return mk::sort_samples(run.on.executor, ray_indices, keys, offsets, order, scratch); });
  run.expect("offsets", offsets);
  run.expect("order", order);
}

}  // namespace

operation_table volume_operations() {
  return {{"line_integral", [](const auto& run) { line_integral(run); }},
          {"render_volume", [](const auto& run) { render_volume(run); }},
          {"first_crossing", [](const auto& run) { first_crossing(run); }},
          {"sort_samples", [](const auto& run) { sort_samples(run); }}};
}

}  // namespace reference
