// The hash grid on the GPU. blockIdx.y is the level: blocks start in order, so the GPU works on about one
// level at a time, and that level's entries stay in the L2 cache.
#pragma once

#include "examples/train_nerf/field/hash_grid.hpp"
#include "examples/train_nerf/field/launch.cuh"

namespace nerf {
namespace detail {

constexpr int grid_threads = 256;

template <int Threads>
__global__ void __launch_bounds__(Threads) encode_kernel(hash_grid grid, const float* table, live_count live,
                                                         const vec3* positions, planes features) {
  const int l = static_cast<int>(blockIdx.y);
  const grid_level level = grid.level[l];
  const uint32_t count = live.get();
  for (uint32_t i = blockIdx.x * Threads + threadIdx.x; i < count; i += gridDim.x * Threads) {
    const int64_t slot = live.slot(i);
    const feature_pair value = interpolate(level, table, positions[slot]);
    features(2 * l, slot) = value.first;
    features(2 * l + 1, slot) = value.second;
  }
}

/// Adds the gradients of two corners that are neighbours along x. Atomics bound the backward pass, so it
/// uses the widest that the GPU has.
__device__ inline void add_to_edge(float* grad_table, uint32_t left, uint32_t right, float2 to_left,
                                   float2 to_right) {
  if (to_left.x == 0 && to_left.y == 0 && to_right.x == 0 && to_right.y == 0) return;
  float2* entries = reinterpret_cast<float2*>(grad_table);
#if __CUDA_ARCH__ >= 900 && __CUDACC_VER_MAJOR__ * 100 + __CUDACC_VER_MINOR__ >= 1202
  if (left % 2 == 0 && right == left + 1) {
    atomicAdd(reinterpret_cast<float4*>(entries + left),
              float4{to_left.x, to_left.y, to_right.x, to_right.y});
  } else if (right % 2 == 0 && left == right + 1) {
    atomicAdd(reinterpret_cast<float4*>(entries + right),
              float4{to_right.x, to_right.y, to_left.x, to_left.y});
  } else {
    atomicAdd(entries + left, to_left);
    atomicAdd(entries + right, to_right);
  }
#else
  atomicAdd(&entries[left].x, to_left.x);
  atomicAdd(&entries[left].y, to_left.y);
  atomicAdd(&entries[right].x, to_right.x);
  atomicAdd(&entries[right].y, to_right.y);
#endif
}

/// Consecutive samples of a ray often lie in one cell of a coarse level, and their atomics would queue for
/// the same eight entries. This sums each such run of lanes into its first lane, and returns true there.
__device__ inline bool merge_runs(const grid_cell& cell, float2 (&corners)[8]) {
  const unsigned lane = threadIdx.x % 32;
  const uint32_t moved = (cell.x ^ __shfl_up_sync(whole_warp, cell.x, 1)) |
                         (cell.y ^ __shfl_up_sync(whole_warp, cell.y, 1)) |
                         (cell.z ^ __shfl_up_sync(whole_warp, cell.z, 1));
  const bool starts_run = lane == 0 || moved != 0;
  const unsigned later_starts = __ballot_sync(whole_warp, starts_run) >> lane >> 1;
  const unsigned rest_of_run = later_starts != 0 ? __ffs(static_cast<int>(later_starts)) : 32 - lane;
  for (unsigned distance = 1; __any_sync(whole_warp, distance < rest_of_run); distance *= 2) {
    MARCHKIT_UNROLL
    for (float2& sum : corners) {
      const float x = __shfl_down_sync(whole_warp, sum.x, distance);
      const float y = __shfl_down_sync(whole_warp, sum.y, distance);
      if (distance < rest_of_run) sum = {sum.x + x, sum.y + y};
    }
  }
  return starts_run;
}

template <int Threads>
__global__ void __launch_bounds__(Threads)
    encode_backward_kernel(hash_grid grid, live_count live, const vec3* positions, planes grad_features,
                           float* grad_table) {
  const int l = static_cast<int>(blockIdx.y);
  const grid_level level = grid.level[l];
  const uint32_t count = live.get();
  for (uint32_t first = blockIdx.x * Threads; first < count; first += gridDim.x * Threads) {
    // Lanes past the end stay for the shuffles, with a zero gradient.
    const uint32_t i = first + threadIdx.x;
    const grid_cell cell = level.locate(i < count ? positions[live.slot(i)] : vec3{0, 0, 0});
    const float2 gradient =
        i < count ? float2{grad_features(2 * l, i), grad_features(2 * l + 1, i)} : float2{};
    float2 corners[8];
    MARCHKIT_UNROLL
    for (int corner = 0; corner < 8; ++corner) {
      corners[corner] = {cell.weight(corner) * gradient.x, cell.weight(corner) * gradient.y};
    }
    if (merge_runs(cell, corners)) {
      MARCHKIT_UNROLL
      for (int corner = 0; corner < 8; corner += 2) {
        add_to_edge(grad_table, level.entry(cell, corner), level.entry(cell, corner + 1), corners[corner],
                    corners[corner + 1]);
      }
    }
  }
}

inline dim3 grid_blocks(const hash_grid& grid, live_count live) {
  return {resident_blocks(live.capacity, grid_threads, 8), static_cast<unsigned>(grid.levels)};
}

}  // namespace detail

inline void encode(const marchkit::gpu& ex, const hash_grid& grid, const float* table, live_count live,
                   const vec3* positions, planes features) {
  launch(ex, detail::encode_kernel<detail::grid_threads>, detail::grid_blocks(grid, live),
         detail::grid_threads, grid, table, live, positions, features);
}

/// The sums are in float, so small gradients survive; their order, and so their last bits, vary by run.
inline void encode_backward(const marchkit::gpu& ex, const hash_grid& grid, live_count live,
                            const vec3* positions, planes grad_features, float* grad_table) {
  launch(ex, detail::encode_backward_kernel<detail::grid_threads>, detail::grid_blocks(grid, live),
         detail::grid_threads, grid, live, positions, grad_features, grad_table);
}

}  // namespace nerf
