// Compiles the manual's samples. Each function declares what its sample takes for granted; none is called.

#if defined(__CUDACC__)
#include <marchkit/marchkit.cuh>
#else
#include <marchkit/marchkit.hpp>
#endif

namespace manual {

using namespace marchkit;
using floats = span<float>;
using points = span<vec3>;

void my_network(points positions, const int32_t* count, floats density, points rgb = {});

void my_loss(points color, points grad_color);
void my_network_backward(const int32_t* count, floats grad_density, points grad_rgb);

void plain_training(cpu ex, const ray_batch& rays, uint64_t steps, points positions, floats density,
                    points rgb, points color, points grad_color, floats grad_density, points grad_rgb) {
#include "networks_1.inc"
}

void lens_camera(cpu ex, const float* matrix, float k1, float k2, float p1, float p2, points origins,
                 points directions) {
#include "cameras_1.inc"
}

void stored_cells(cpu ex, const ray_batch& rays, const grid_view& grid, sample_buffer<cpu>& samples,
                  span<int32_t> cells, workspace<cpu>& scratch) {
#include "cells_1.inc"
}

float line_integral(const ray& r, const grid_geometry& geometry, const float* volume) {
#include "cells_2.inc"
  return integral;
}

void add_scan(cpu ex, ray_batch rays, floats ranges, points hit_points, occupancy_grid<cpu>& grid) {
#include "cells_3.inc"
}

float sampled_volume(span<int16_t> voxels) {
#include "volumes_1.inc"
  return value;
}

void window_of_values(cpu ex, const volume_view<int16_t>& scan) {
#include "volumes_2.inc"
}

void isosurface(cpu ex, const ray_batch& rays, const grid_view& grid, const volume_view<int16_t>& scan,
                floats t) {
#include "surfaces_1.inc"
}

void shadows(cpu ex, const ray_batch& rays, const volume_view<float>& voxels, uint64_t seed, uint64_t frame,
             floats transmittance) {
#include "tracking_1.inc"
}

void stored_candidates(cpu ex, const ray_batch& rays, const majorant_grid& majorants,
                       const tracking_options& options, sample_buffer<cpu>& samples, points positions,
                       floats rates, floats density, const tracking_outputs& output,
                       workspace<cpu>& scratch) {
#include "tracking_2.inc"
}

void two_objects(cpu ex, const packed_samples& a, const packed_samples& b, span<int32_t> offsets,
                 span<int32_t> order, floats t_starts, floats merged_starts) {
#include "order_1.inc"
}

void pruned_in_rounds(cpu ex, const ray_batch& rays, sample_buffer<cpu>& samples, sample_buffer<cpu>& kept,
                      points positions, floats raw, workspace<cpu>& scratch) {
#include "networks_4.inc"
}

#if defined(__CUDACC__)
void* framework_allocate(size_t bytes);
void framework_free(void* memory);

status own_allocator(cudaStream_t stream) {
#include "extending_5.inc"
  return ex.synchronize();
}

status checking_mode(cudaStream_t stream) {
#include "errors_1.inc"
  return ex.synchronize();
}

status plain_edges(cudaStream_t stream) {
#include "cuda_1.inc"
  return ex.synchronize();
}
#endif

struct density_field {
  MARCHKIT_HOST_DEVICE float operator()(vec3 p) const { return p.x; }
};

void update_in_one_call(cpu ex, const grid_shape& shape, float step_size, int64_t step, density_field field,
                        workspace<cpu>& scratch) {
#include "grids_1.inc"
}

void update_in_two_calls(cpu ex, density_grid<cpu>& grid, const grid_update_options& options,
                         points positions, span<int32_t> cells, span<int32_t> count, floats density,
                         workspace<cpu>& scratch) {
#include "grids_2.inc"
}

void resumable_render(cpu ex, const ray_batch& rays, density_grid<cpu>& grid, march_options options,
                      int64_t capacity, points positions, floats density, points rgb, vec3 background,
                      workspace<cpu>& scratch) {
#include "resumable_1.inc"
}

status packed_resampling(cpu ex, const intervals& samples, floats weights, span<int32_t> counts,
                         int64_t capacity, span<int32_t> offsets, span<int32_t> edge_offsets,
                         sample_report* report, floats t_starts, floats t_ends, workspace<cpu>& scratch) {
#include "resampling_1.inc"
  return {};
}

// NCCL's names, so that the manual needs no NCCL.
enum nccl_type { ncclFloat };
void ncclAllGather(const void* from, void* to, size_t count, nccl_type type, void* comm, void* stream);
void my_network(const vec3* positions, int64_t rows, float* density);

void shared_update(cpu ex, density_grid<cpu>& grid, const grid_update_options& options,
                   const grid_points& drawn, points positions, span<int32_t> cells, span<int32_t> count,
                   floats density, int64_t rank, int64_t share, void* comm, void* stream,
                   workspace<cpu>& scratch) {
#include "grids_3.inc"
}

struct level_network {
  void forward(const ray_bins& bins, floats density);
  void backward(floats grad_density);
};

status proposal_sampler(cpu ex, int last, float rays, const float* n, uint64_t seed, uint64_t step,
                        const ray_bins* bins, level_network* network, const floats* density,
                        const floats* weights, const floats* cdf, const floats* grad_cdf,
                        const floats* grad_weights, const floats* grad_density, workspace<cpu>& scratch) {
#include "resampling_2.inc"
  return {};
}

}  // namespace manual
