// One block's share of a perceptron, held in shared memory as half and multiplied on the tensor cores with
// float sums. Each of the block's four warps takes 16 samples through all the layers.
#pragma once

#include <cuda_fp16.h>
#include <mma.h>

#include <type_traits>

#include "examples/train_nerf/field/launch.cuh"
#include "examples/train_nerf/field/mlp.hpp"

namespace nerf::detail {

namespace wmma = nvcuda::wmma;

constexpr int side = 16;  // of a fragment, the matrix that a warp multiplies in one call
constexpr int tile_warps = 4;
constexpr int tile_threads = 32 * tile_warps;
constexpr int tile_samples = side * tile_warps;
// Rows are 8 halves longer than their contents, which spreads a fragment's rows over the memory banks.
constexpr int row_padding = 8;
constexpr int activation_stride = tile_samples + row_padding;

template <class Layout>
using left_fragment = wmma::fragment<wmma::matrix_a, side, side, side, __half, Layout>;
template <class Layout>
using right_fragment = wmma::fragment<wmma::matrix_b, side, side, side, __half, Layout>;
using sum_fragment = wmma::fragment<wmma::accumulator, side, side, side, float>;

__device__ inline int this_warp() { return static_cast<int>(threadIdx.x / 32); }

// Outside the tensor cores, a lane handles one column of a fragment and every second row of it.
constexpr int rows_per_lane = side / 2;
__device__ inline int lane_column() { return static_cast<int>(threadIdx.x % side); }
__device__ inline int lane_row(int k) { return 2 * k + static_cast<int>(threadIdx.x / side % 2); }

/// Laid out for the largest shape, so that every offset is a constant and a multiple of the 32 bytes that
/// wmma asks for. Smaller shapes are padded with zeros to whole fragments. It fits the 48 KB that any GPU
/// gives.
template <int HiddenLayers>
struct gpu_tile {
  using shape_type = mlp_shape<HiddenLayers>;
  static constexpr int most_inputs = shape_type::largest().inputs;
  static constexpr int most_width = shape_type::largest().width;
  static constexpr int weight_rows = HiddenLayers * most_width + shape_type::largest().outputs;

  alignas(32) __half weights[shape_type::largest().weight_count() + weight_rows * row_padding];
  alignas(32) __half activations[shape_type::largest().activation_count() * activation_stride];
  alignas(32) float staging[tile_warps][side * side];
  float unscale[tile_warps];  // turns a warp's scaled gradients back into true ones

  __device__ static int weight_stride(int layer) { return shape_type::largest().size(layer) + row_padding; }

  __device__ __half* weight(int layer, int out, int in) {
    const int first = shape_type::largest().first_weight(layer) + layer * most_width * row_padding;
    return &weights[first + out * weight_stride(layer) + in];
  }

  /// The start of `warp`'s 16 samples in one row of a stage.
  __device__ __half* activation(int stage, int row, int warp) {
    return &activations[(shape_type::largest().first_activation(stage) + row) * activation_stride +
                        warp * side];
  }

  __device__ __half& own(int stage, int row) { return activation(stage, row, this_warp())[lane_column()]; }

  /// For the whole block.
  __device__ __forceinline__ void load_weights(shape_type shape, const float* source) {
    MARCHKIT_UNROLL
    for (int layer = 0; layer <= HiddenLayers; ++layer) {
      const int columns = shape_type::largest().size(layer), rows = shape_type::largest().size(layer + 1);
      const int inputs = shape.size(layer), outputs = shape.size(layer + 1);
      for (int i = static_cast<int>(threadIdx.x); i < rows * columns; i += tile_threads) {
        const int out = i / columns, in = i % columns;
        const bool used = out < outputs && in < inputs;
        *weight(layer, out, in) =
            __float2half(used ? source[shape.first_weight(layer) + out * inputs + in] : 0);
      }
    }
    __syncthreads();
  }

  /// Loads the input and computes the hidden stages. A negative slot is all zeros.
  __device__ __forceinline__ void forward_hidden(shape_type shape, planes input, int64_t slot) {
    float values[most_inputs / 2];
    MARCHKIT_UNROLL
    for (int k = 0; k < most_inputs / 2; ++k) {
      values[k] = slot >= 0 && lane_row(k) < input.rows ? input(lane_row(k), slot) : 0;
    }
    MARCHKIT_UNROLL
    for (int k = 0; k < most_inputs / 2; ++k) own(0, lane_row(k)) = __float2half(values[k]);
    __syncwarp();
    MARCHKIT_UNROLL
    for (int layer = 0; layer < HiddenLayers; ++layer) {
      multiply<false>(layer, shape.size(layer), shape.width,
                      [&](int row, float value) { own(layer + 1, row) = __float2half(fmaxf(value, 0)); });
    }
  }

  /// Multiplies this warp's samples of stage `layer` by the layer's matrix, or those of stage `layer + 1` by
  /// its transpose, and hands each of the lane's results to `use(row, value)`, rows of padding included.
  template <bool Transposed, class Use>
  __device__ __forceinline__ void multiply(int layer, int source_rows, int result_rows, Use use) {
    const int most_results = shape_type::largest().size(Transposed ? layer : layer + 1) / side;
    sum_fragment sums[most_width / side];
    MARCHKIT_UNROLL
    for (sum_fragment& sum : sums) wmma::fill_fragment(sum, 0.0F);
    for (int k = 0; k < source_rows; k += side) {
      right_fragment<wmma::row_major> source;
      wmma::load_matrix_sync(source, activation(Transposed ? layer + 1 : layer, k, this_warp()),
                             activation_stride);
      MARCHKIT_UNROLL
      for (int j = 0; j < most_width / side; ++j) {
        if (j >= most_results || j * side >= result_rows) continue;
        left_fragment<std::conditional_t<Transposed, wmma::col_major, wmma::row_major>> matrix;
        wmma::load_matrix_sync(matrix, Transposed ? weight(layer, k, j * side) : weight(layer, j * side, k),
                               weight_stride(layer));
        wmma::mma_sync(sums[j], matrix, source, sums[j]);
      }
    }
    MARCHKIT_UNROLL
    for (int j = 0; j < most_width / side; ++j) {
      if (j < most_results && j * side < result_rows) {
        unpack(sums[j], [&](int row, float value) { use(j * side + row, value); });
      }
    }
  }

  /// Which lane holds which element of a fragment is unspecified, so elements go through shared memory.
  template <class Use>
  __device__ __forceinline__ void unpack(const sum_fragment& sum, Use use) {
    float* elements = staging[this_warp()];
    wmma::store_matrix_sync(elements, sum, side, wmma::mem_row_major);
    __syncwarp();
    float values[rows_per_lane];
    MARCHKIT_UNROLL
    for (int k = 0; k < rows_per_lane; ++k) values[k] = elements[lane_row(k) * side + lane_column()];
    MARCHKIT_UNROLL
    for (int k = 0; k < rows_per_lane; ++k) use(lane_row(k), values[k]);
    __syncwarp();
  }
};

}  // namespace nerf::detail
