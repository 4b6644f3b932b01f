// Instantiates each algorithm, for the GPU under a CUDA compiler and otherwise for the CPU. It is only
// compiled, so the arguments need the right types and no more. Of variants that share a kernel's source, one
// is here.
#if defined(__CUDACC__)
#include <marchkit/host/sort.cuh>
#include <marchkit/marchkit.cuh>
using backend = marchkit::checked<marchkit::gpu>;
#else
#include <marchkit/marchkit.hpp>
using backend = marchkit::checked<marchkit::cpu>;
#endif

using namespace marchkit;

struct fog {
  MARCHKIT_HOST_DEVICE float operator()(vec3 p) const { return p.x; }
  MARCHKIT_HOST_DEVICE radiance operator()(const sample& s) const { return {1.0f, s.position}; }
};

struct inside {
  MARCHKIT_HOST_DEVICE bool operator()(vec3 p) const { return p.x > 0.0f; }
};

struct arrays {
  span<float> floats;
  span<vec3> points;
  span<int32_t> ints;
  span<uint8_t> bytes;
  ray_batch rays;
  packed_samples samples;
  density_grid_view state;
  scratch_view scratch;
};

void grids(const backend& ex, const arrays& a, span<const camera> cameras) {
  const mutable_grid_view grid = a.state.grid;
  check(reset_grid(ex, occupancy::full, a.state));
  check(build_grid(ex, a.floats, 0.5f, grid));
  check(build_grid_where(ex, inside{}, grid));
  check(export_grid(ex, grid, a.bytes));
  check(query_grid(ex, grid, a.points, a.bytes));
  check(locate_points(ex, grid.shape(), a.points, a.ints));
  check(unite_grids(ex, grid, grid, grid));
  check(dilate_grid(ex, grid, 1, grid));
  check(pool_grid_levels(ex, grid, grid));
  check(export_morton_grid(ex, grid, a.bytes));
  check(update_grid(ex, fog{}, {}, a.state, a.scratch));
  check(draw_grid_points(ex, a.state, {}, {}, a.scratch));
  check(apply_grid_values(ex, a.ints, nullptr, a.floats, {}, a.state, a.scratch));
  check(mark_invisible_cells(ex, cameras, {}, a.state, a.scratch));
}

void geometry(const backend& ex, const arrays& a, const camera& eye, const contraction& map) {
  check(camera_rays(ex, eye, a.points, a.points));
  check(camera_rays(ex, orthographic_camera{}, a.points, a.points));
  check(camera_rays(ex, equirectangular_camera{}, a.points, a.points));
  check(undistort_points(ex, lens{}, {}, {}, {}, a.bytes));
  check(intersect_box(ex, a.rays, {}, {}));
  check(intersect_sphere(ex, a.rays, {}, {}));
  check(contract(ex, map, a.points, a.points));
  check(contract_backward(ex, map, a.points, a.points, a.points));
  check(contract_inverse(ex, map, a.points, a.points));
  check(sample_points(ex, a.rays, a.samples, point_arrays<float>{}));
  check(sample_points_backward(ex, a.rays, a.samples, point_arrays<const float>{}, {}, a.scratch));
}

void marching(const backend& ex, const arrays& a, const resumable_state& progress) {
  const grid_view grid = a.state.grid;
  check(march(ex, a.rays, grid, {}, a.samples, a.scratch));
  check(march_cells(ex, a.rays, grid, {}, a.samples, a.scratch));
  check(march_runs(ex, a.rays, grid.shape(), {}, a.samples, cell_writer{}, a.scratch));
  check(first_hit(ex, a.rays, grid, {}));
  check(any_hit(ex, a.rays, grid, a.bytes));
  check(carve_grid(ex, a.rays, occupancy::empty, a.state.grid));
  check(mark_grid(ex, a.points, occupancy::full, a.state.grid));
  check(occupied_range(ex, a.rays, grid, range_outputs{}));
  check(render(ex, a.rays, grid, fog{}, {}, {}));
  check(start_rays(ex, progress));
  check(march_chunk(ex, a.rays, grid, {}, progress, a.samples, a.scratch));
  check(composite_chunk(ex, a.samples, from_density(a.floats), a.points, {}, progress, a.scratch));
  check(advance_counter(ex, a.state.updates));
}

struct fog_gradient {
  fixed_sums sums;
  volume_layout layout;
  MARCHKIT_HOST_DEVICE void operator()(const sample& s, const radiance& gradient) const {
    sums.add_trilinear(layout.corners_at(s.position), 0, gradient.density);
  }
};

void volumes(const backend& ex, const arrays& a, const range_grid_view& ranges,
             const fog_gradient& backward) {
  const volume_view volume(backward.layout, a.floats);
  check(sample_volume(ex, volume, a.points, volume_filter::trilinear, {}));
  check(sample_volume_backward(ex, volume, a.points, volume_filter::trilinear, a.floats, {}, a.scratch));
  check(build_range_grid(ex, volume, ranges));
  check(build_grid_in_window(ex, ranges, value_range::above(0.0f), a.state.grid));
  check(line_integrals(ex, a.rays, volume, a.floats));
  check(line_integrals_backward(ex, a.rays, volume, a.floats, {}));
  check(back_project(ex, a.rays, a.floats, volume, a.scratch));
  check(scatter_add(ex, a.ints, a.floats, a.floats, a.scratch));
  check(scatter_add_backward(ex, a.ints, a.floats, a.floats));
  check(clear_sums(ex, backward.sums));
  check(render_backward(ex, a.rays, no_grid{}, fog{}, backward, {}, {}));
  check(read_sums(ex, backward.sums, a.floats));
}

struct plane {
  MARCHKIT_HOST_DEVICE float operator()(vec3 p) const { return p.x; }
};

void tracing(const backend& ex, const arrays& a, const majorant_grid& majorants) {
  check(first_crossing(ex, a.samples, a.floats, {}, {}, a.scratch));
  check(first_crossing_backward(ex, a.samples, a.floats, {}, a.ints, a.floats, a.floats));
  check(find_surface(ex, a.rays, no_grid{}, plane{}, {}, {}));
  check(sphere_trace(ex, a.rays, a.state.grid, plane{}, {}, {}));
  check(delta_track(ex, a.rays, majorants, plane{}, {}, {}));
  check(ratio_track(ex, a.rays, majorants, plane{}, {}, {}));
  check(march_candidates(ex, a.rays, majorants, {}, a.samples, candidate_writer{}, a.scratch));
  check(delta_track_samples(ex, a.samples, a.floats, a.floats, a.floats, {}, a.scratch));
  check(ratio_track_samples(ex, a.samples, a.floats, a.floats, {}, a.scratch));
}

void ordering(const backend& ex, const arrays& a) {
  check(sort_samples(ex, a.samples, a.floats, a.ints, a.scratch));
  check(sort_samples(ex, a.ints, a.floats, a.ints, a.ints, a.scratch));
  check(merge_samples(ex, {}, {}, a.ints, a.ints));
  check(map_rays(ex, a.rays, {}, a.points, a.points));
  check(map_rays_backward(ex, {}, a.points, a.points, a.points, a.points));
}

void segment_operations(const backend& ex, const arrays& a) {
  const segments layout = a.samples;
  check(inclusive_sum(ex, layout, a.floats, a.floats, a.scratch));
  check(reduce_rays(ex, layout, a.floats, plus{}, 0.0f, a.floats, a.scratch));
  check(exclusive_product_backward(ex, layout, a.floats, a.floats, a.floats, a.scratch));
  check(accumulate(ex, layout, a.floats, a.points, a.points, a.scratch));
  check(accumulate_backward(ex, layout, a.floats, a.points, a.points, a.floats, a.points));
  check(broadcast(ex, layout, a.points, a.points));
  check(ray_indices_from_offsets(ex, layout, a.ints));
  check(offsets_from_ray_indices(ex, a.ints, a.ints, nullptr));
  check(offsets_from_counts(ex, a.ints, 0, a.ints, nullptr, a.scratch));
  check(packed_info_from_offsets(ex, layout, view<int64_t, 2>{}));
  check(offsets_from_packed_info(ex, view<const int64_t, 2>{}, 0, a.ints, nullptr));
  check(shared_edges(ex, a.samples, {}, a.scratch));
  check(to_padded(ex, layout, a.floats, 1, 0.0f, a.floats));
  check(from_padded(ex, layout, a.floats, 1, a.floats));
}

void compositing(const backend& ex, const arrays& a) {
  const intervals samples = a.samples;
  const auto density = from_density(a.floats);
  check(composite(ex, samples, density, a.points, {}, {}, a.scratch));
  check(composite_backward(ex, samples, density, a.points, {}, {}, {}, a.scratch));
  check(compute_weights(ex, samples, from_alpha(a.floats), a.floats, a.scratch));
  check(compute_visibility(ex, samples, density, {}, a.bytes, a.scratch));
  check(prune_invisible(ex, samples, density, {}, a.samples, a.ints, a.scratch));
  check(gather_samples(ex, samples, a.ints, a.floats, a.floats));
  check(distortion_loss(ex, samples, a.floats, a.floats, a.scratch));
  check(distortion_loss_backward(ex, samples, a.floats, a.floats, a.floats, a.scratch));
  check(depth_moments(ex, samples, a.floats, {}, {}, a.scratch));
  check(depth_moments_backward(ex, samples, a.floats, {}, {}, {}, a.scratch));
  check(median_depth(ex, samples, a.floats, a.floats, a.scratch));
  check(merge_parts(ex, 2, {}, {}, {}));
  check(merge_parts_backward(ex, 2, {}, {}, {}, {}));
  check(compute_neus_alpha(ex, samples, a.floats, a.floats, 1.0f, a.floats));
  check(compute_neus_alpha_backward(ex, samples, a.floats, a.floats, 1.0f, a.floats, {}, a.scratch));
  check(compute_volsdf_density(ex, samples, a.floats, 1.0f, a.floats));
  check(compute_volsdf_density_backward(ex, samples, a.floats, 1.0f, a.floats, {}, a.scratch));
}

struct mean_color {
  MARCHKIT_HOST_DEVICE ray_result<3> operator()(int /*ray*/, const ray_result<3>& found) const {
    return found;
  }
};

void networks(const backend& ex, const arrays& a) {
  const auto density = from_density(a.floats);
  check(composite_loss(ex, a.samples, density, a.points, mean_color{}, {}, {}, a.scratch));
  check(compute_visibility(ex, a.samples, from_density(activated(a.floats, exp_activation{})), {}, a.bytes,
                           a.scratch));
  check(prune_in_rounds(
      ex, a.samples, [](const pruning_round& /*round*/) { return status{}; }, density, {}, a.samples, a.ints,
      a.scratch));
  check(pad_samples(ex, a.samples, {}, a.points));
  check(camera_radii(ex, {}, a.floats));
  check(cone_gaussians(ex, a.rays, 1.0f, a.samples, {}, {}));
  check(cone_points(ex, a.rays, 1.0f, a.samples, {}, {}));
  check(annealed_cdf(ex, {}, a.floats, {}, a.floats));
  check(blurred_interlevel_loss(ex, {}, a.floats));
}

void resampling(const backend& ex, const arrays& a, const ray_bins& bins) {
  check(resample_centers(ex, bins, a.floats, {}, bins));
  check(resample_edges(ex, bins, a.floats, {}, bins, a.scratch));
  check(resampled_offsets(ex, bins, 4, {}, a.scratch));
  check(first_proposal(ex, {}, {}, bins));
  check(next_proposal(ex, bins, a.floats, {}, {}, bins));
  check(cdf_from_weights(ex, bins.layout, a.floats, a.floats));
  check(cdf_from_weights_backward(ex, bins.layout, a.floats, a.floats));
  check(search_sorted(ex, bins, bins, a.ints, a.ints));
  check(merge_edges(ex, bins, bins, bins));
  check(merged_offsets(ex, bins, bins, {}, a.scratch));
  check(spacing_to_t(ex, bins, {}, a.floats));
  check(interlevel_loss(ex, {}, a.floats));
  check(interlevel_loss_backward(ex, {}, 1.0f, a.floats));
}
