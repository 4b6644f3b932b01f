// The perceptron on the CPU, in float. Samples go through in tiles, so that the inner loops vectorise.
#pragma once

#include <algorithm>
#include <array>

#include "examples/train_nerf/field/mlp.hpp"

namespace nerf {
namespace detail {

/// Every stage's activations for a few samples. The backward pass replaces them with their gradients.
template <int HiddenLayers>
class cpu_tile {
 public:
  using shape_type = mlp_shape<HiddenLayers>;
  static constexpr int samples = 32;

  cpu_tile(shape_type shape, const float* weights, int32_t first, int32_t count)
      : shape_(shape), weights_(weights), first_(first), live_(std::min(samples, count - first)) {}

  void load(int stage, planes source, live_count batch) {
    for (int r = 0; r < source.rows; ++r) {
      rows(stage)[r] = {};
      for (int s = 0; s < live_; ++s) rows(stage)[r][s] = source(r, batch.slot(first_ + s));
    }
  }

  void store(int stage, planes target) {
    for (int r = 0; r < target.rows; ++r) std::copy_n(rows(stage)[r].begin(), live_, &target(r, first_));
  }

  void forward(int layer) {
    const int inputs = shape_.size(layer);
    for (int out = 0; out < shape_.size(layer + 1); ++out) {
      row sum = combine(rows(layer), inputs, weights_ + shape_.first_weight(layer) + out * inputs, 1);
      if (layer < HiddenLayers) {
        for (float& value : sum) value = std::max(value, 0.0F);
      }
      rows(layer + 1)[out] = sum;
    }
  }

  /// Expects gradients in stage `layer + 1`, and leaves gradients in stage `layer`.
  void backward(int layer, float* grad_weights) {
    const int inputs = shape_.size(layer), outputs = shape_.size(layer + 1);
    const row* gradients = rows(layer + 1);
    for (int in = 0; in < inputs; ++in) {
      row& activation = rows(layer)[in];
      const int column = shape_.first_weight(layer) + in;
      for (int out = 0; out < outputs; ++out) {
        grad_weights[column + out * inputs] += dot(gradients[out], activation);
      }
      const row sum = combine(gradients, outputs, weights_ + column, inputs);
      for (int s = 0; s < samples; ++s) activation[s] = layer == 0 || activation[s] > 0 ? sum[s] : 0;
    }
  }

 private:
  using row = std::array<float, samples>;

  row* rows(int stage) { return rows_ + shape_.first_activation(stage); }

  static row combine(const row* terms, int count, const float* factors, int64_t factor_stride) {
    row sum{};
    for (int k = 0; k < count; ++k) {
      for (int s = 0; s < samples; ++s) sum[s] += factors[k * factor_stride] * terms[k][s];
    }
    return sum;
  }

  static float dot(const row& a, const row& b) {
    float sum = 0;
#if _OPENMP >= 201307
#pragma omp simd reduction(+ : sum)
#endif
    for (int s = 0; s < samples; ++s) sum += a[s] * b[s];
    return sum;
  }

  shape_type shape_;
  const float* weights_;
  int32_t first_;
  int live_;
  row rows_[shape_type::largest().activation_count()];
};

}  // namespace detail

template <int HiddenLayers>
void mlp_forward(marchkit::cpu, mlp_shape<HiddenLayers> shape, const float* weights, live_count live,
                 planes input, planes output) {
  using tile_type = detail::cpu_tile<HiddenLayers>;
  const int32_t count = live.get();
  shape.outputs = output.rows;
#ifdef _OPENMP
#pragma omp parallel for
#endif
  for (int32_t first = 0; first < count; first += tile_type::samples) {
    tile_type tile(shape, weights, first, count);
    tile.load(0, input, live);
    for (int layer = 0; layer <= HiddenLayers; ++layer) tile.forward(layer);
    tile.store(HiddenLayers + 1, output);
  }
}

template <int HiddenLayers>
void mlp_backward(marchkit::cpu, mlp_shape<HiddenLayers> shape, const float* weights, live_count live,
                  planes input, planes grad_output, planes grad_input, float* grad_weights) {
  using tile_type = detail::cpu_tile<HiddenLayers>;
  // A fixed number of partial sums, added in order, gives the same bits on any number of threads.
  constexpr int parts = 16;
  const int32_t count = live.get();
#ifdef _OPENMP
#pragma omp parallel for ordered schedule(static, 1)
#endif
  for (int part = 0; part < parts; ++part) {
    float partial[mlp_shape<HiddenLayers>::largest().weight_count()];
    std::fill_n(partial, shape.weight_count(), 0.0F);
    for (int32_t first = part * tile_type::samples; first < count; first += parts * tile_type::samples) {
      tile_type tile(shape, weights, first, count);
      tile.load(0, input, live);
      for (int layer = 0; layer < HiddenLayers; ++layer) tile.forward(layer);
      tile.load(HiddenLayers + 1, grad_output, live.packed());
      for (int layer = HiddenLayers; layer >= 0; --layer) tile.backward(layer, partial);
      tile.store(0, grad_input);
    }
#ifdef _OPENMP
#pragma omp ordered
#endif
    for (int w = 0; w < shape.weight_count(); ++w) grad_weights[w] += partial[w];
  }
}

}  // namespace nerf
