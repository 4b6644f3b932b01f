// A perceptron together with its weights.
#pragma once

#include <cmath>

#include "examples/train_nerf/field/mlp_cpu.hpp"
#include "examples/train_nerf/field/parameters.hpp"
#ifdef __CUDACC__
#include "examples/train_nerf/field/mlp_gpu.cuh"
#endif

namespace nerf {

template <class Executor, int HiddenLayers>
class network {
 public:
  network(const Executor& ex, mlp_shape<HiddenLayers> shape, uint64_t seed)
      : ex_(ex), shape_(shape.checked()), weights_(ex, shape.weight_count()) {
    for (int layer = 0; layer <= HiddenLayers; ++layer) {
      // Glorot and Bengio's bound keeps the variance about level in both directions.
      const int inputs = shape.size(layer), outputs = shape.size(layer + 1);
      const float bound = std::sqrt(6 / static_cast<float>(inputs + outputs));
      weights_.reset(ex, shape.first_weight(layer), int64_t{inputs} * outputs, bound, seed);
    }
  }

  void forward(live_count live, planes input, planes output) {
    mlp_forward(ex_, shape_, weights().values, live, input, output);
  }

  void backward(live_count live, planes input, planes grad_output, planes grad_input) {
    mlp_backward(ex_, shape_, weights().values, live, input, grad_output, grad_input, weights().gradients);
  }

  parameter_view weights() { return weights_.view(); }

 private:
  Executor ex_;
  mlp_shape<HiddenLayers> shape_;
  parameters<Executor> weights_;
};

}  // namespace nerf
