// The perceptron on the GPU: one kernel for each direction, with all the layers fused.
#pragma once

#include "examples/train_nerf/field/mlp_tile.cuh"

namespace nerf {
namespace detail {

constexpr int tiles_per_multiprocessor = 4;

template <int HiddenLayers>
__global__ void __launch_bounds__(tile_threads, tiles_per_multiprocessor)
    mlp_forward_kernel(mlp_shape<HiddenLayers> shape, const float* weights, live_count live, planes input,
                       planes output) {
  __shared__ gpu_tile<HiddenLayers> tile;
  const uint32_t count = live.get();
  if (blockIdx.x * tile_samples >= count) return;
  tile.load_weights(shape, weights);
  for (uint32_t first = blockIdx.x * tile_samples; first < count; first += gridDim.x * tile_samples) {
    const uint32_t sample = first + this_warp() * side + lane_column();
    tile.forward_hidden(shape, input, sample < count ? live.slot(sample) : -1);
    tile.template multiply<false>(HiddenLayers, shape.width, output.rows, [&](int row, float value) {
      if (sample < count && row < output.rows) output(row, sample) = value;
    });
  }
}

/// Gradients of a mean over many rays are far below the range of half. Each warp scales its own so that the
/// largest is 16, which leaves room to grow by 4000 on the way back; the loss needs no scale factor.
template <int HiddenLayers>
__device__ __forceinline__ float load_scaled_gradients(gpu_tile<HiddenLayers>& tile, planes grad_output,
                                                       uint32_t sample, bool live) {
  float values[rows_per_lane];
  float largest = 1e-30F;
  MARCHKIT_UNROLL
  for (int k = 0; k < rows_per_lane; ++k) {
    values[k] = live && lane_row(k) < grad_output.rows ? grad_output(lane_row(k), sample) : 0;
    largest = fmaxf(largest, fabsf(values[k]));
  }
  MARCHKIT_UNROLL
  for (int lanes = 1; lanes < 32; lanes *= 2)
    largest = fmaxf(largest, __shfl_xor_sync(whole_warp, largest, lanes));
  const float scale = 16 / largest, unscale = largest / 16;
  MARCHKIT_UNROLL
  for (int k = 0; k < rows_per_lane; ++k)
    tile.own(HiddenLayers + 1, lane_row(k)) = __float2half(values[k] * scale);
  if (threadIdx.x % 32 == 0) tile.unscale[this_warp()] = unscale;
  return unscale;
}

/// A warp's share of the weight gradients: every fourth fragment of each matrix. It stays in registers over
/// all of the block's tiles, so that the atomics are few.
template <int HiddenLayers>
struct weight_gradients {
  using shape_type = mlp_shape<HiddenLayers>;
  static constexpr int slots = 4;

  sum_fragment totals[HiddenLayers + 1][slots];

  /// Calls `visit(total, out, in)` for the warp's fragments of a layer, with their first row and column.
  template <class Visit>
  __device__ __forceinline__ void for_each(shape_type shape, int layer, Visit visit) {
    const int across = shape_type::largest().size(layer) / side;
    const int down = shape_type::largest().size(layer + 1) / side;
    MARCHKIT_UNROLL
    for (int slot = 0; slot < slots; ++slot) {
      if (slot * tile_warps >= across * down) continue;
      const int fragment = slot * tile_warps + this_warp();
      const int out = fragment / across * side, in = fragment % across * side;
      if (out < shape.size(layer + 1) && in < shape.size(layer)) visit(totals[layer][slot], out, in);
    }
  }

  __device__ __forceinline__ weight_gradients() {
    MARCHKIT_UNROLL
    for (int layer = 0; layer <= HiddenLayers; ++layer) {
      MARCHKIT_UNROLL
      for (sum_fragment& total : totals[layer]) wmma::fill_fragment(total, 0.0F);
    }
  }

  /// Adds (gradients of stage `layer + 1`) x (activations of stage `layer`)^T over all four warps' samples.
  __device__ __forceinline__ void accumulate(gpu_tile<HiddenLayers>& tile, shape_type shape, int layer) {
    for_each(shape, layer, [&](sum_fragment& total, int out, int in) {
      MARCHKIT_UNROLL
      for (int warp = 0; warp < tile_warps; ++warp) {
        left_fragment<wmma::row_major> gradients;
        right_fragment<wmma::col_major> activations;
        sum_fragment scaled;
        wmma::load_matrix_sync(gradients, tile.activation(layer + 1, out, warp), activation_stride);
        wmma::load_matrix_sync(activations, tile.activation(layer, in, warp), activation_stride);
        wmma::fill_fragment(scaled, 0.0F);
        wmma::mma_sync(scaled, gradients, activations, scaled);
        MARCHKIT_UNROLL
        for (int e = 0; e < sum_fragment::num_elements; ++e) total.x[e] += tile.unscale[warp] * scaled.x[e];
      }
    });
  }

  __device__ __forceinline__ void add_to(gpu_tile<HiddenLayers>& tile, shape_type shape,
                                         float* grad_weights) {
    MARCHKIT_UNROLL
    for (int layer = 0; layer <= HiddenLayers; ++layer) {
      const int inputs = shape.size(layer), outputs = shape.size(layer + 1);
      for_each(shape, layer, [&](const sum_fragment& total, int out, int in) {
        tile.unpack(total, [&](int row, float value) {
          if (out + row >= outputs || in + lane_column() >= inputs) return;
          atomicAdd(&grad_weights[shape.first_weight(layer) + (out + row) * inputs + in + lane_column()],
                    value);
        });
      });
    }
  }
};

template <int HiddenLayers>
__global__ void __launch_bounds__(tile_threads, tiles_per_multiprocessor)
    mlp_backward_kernel(mlp_shape<HiddenLayers> shape, const float* weights, live_count live, planes input,
                        planes grad_output, planes grad_input, float* grad_weights) {
  __shared__ gpu_tile<HiddenLayers> tile;
  const uint32_t count = live.get();
  if (blockIdx.x * tile_samples >= count) return;
  tile.load_weights(shape, weights);
  weight_gradients<HiddenLayers> gradients;
  for (uint32_t first = blockIdx.x * tile_samples; first < count; first += gridDim.x * tile_samples) {
    const uint32_t sample = first + this_warp() * side + lane_column();
    const float unscale = load_scaled_gradients(tile, grad_output, sample, sample < count);
    tile.forward_hidden(shape, input, sample < count ? live.slot(sample) : -1);
    MARCHKIT_UNROLL
    for (int layer = HiddenLayers; layer >= 0; --layer) {
      // Only between these barriers does a warp read another's samples.
      __syncthreads();
      gradients.accumulate(tile, shape, layer);
      __syncthreads();
      const int rows = layer > 0 ? shape.width : grad_input.rows;
      tile.template multiply<true>(layer, shape.size(layer + 1), rows, [&](int row, float value) {
        if (layer > 0) {
          __half& activation = tile.own(layer, row);  // replaced by its gradient
          activation = __float2half(__half2float(activation) > 0 ? value : 0);
        } else if (sample < count && row < rows) {
          grad_input(row, sample) = value * unscale;
        }
      });
    }
  }
  gradients.add_to(tile, shape, grad_weights);
}

inline unsigned tile_blocks(live_count live) {
  return resident_blocks(live.capacity, tile_samples, tiles_per_multiprocessor);
}

}  // namespace detail

template <int HiddenLayers>
void mlp_forward(const marchkit::gpu& ex, mlp_shape<HiddenLayers> shape, const float* weights,
                 live_count live, planes input, planes output) {
  launch(ex, detail::mlp_forward_kernel<HiddenLayers>, detail::tile_blocks(live), detail::tile_threads, shape,
         weights, live, input, output);
}

template <int HiddenLayers>
void mlp_backward(const marchkit::gpu& ex, mlp_shape<HiddenLayers> shape, const float* weights,
                  live_count live, planes input, planes grad_output, planes grad_input, float* grad_weights) {
  launch(ex, detail::mlp_backward_kernel<HiddenLayers>, detail::tile_blocks(live), detail::tile_threads,
         shape, weights, live, input, grad_output, grad_input, grad_weights);
}

}  // namespace nerf
