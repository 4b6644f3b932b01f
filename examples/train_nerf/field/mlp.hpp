// The shape of a small multilayer perceptron: ReLU after each hidden layer, a linear output, no biases.
//
// Both executors provide
//   mlp_forward(ex, shape, weights, live, input, output)
//   mlp_backward(ex, shape, weights, live, input, grad_output, grad_input, grad_weights)
// `input` is read at the samples' slots. `output` and `grad_input` may have fewer rows than the shape, and
// then get the leading ones. The backward pass adds to `grad_weights`. It recomputes the hidden activations,
// which is cheaper than storing them.
#pragma once

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

/// Layer l maps the activations of stage l to those of stage l + 1 by a row-major matrix. Stage 0 is the
/// input.
template <int HiddenLayers>
struct mlp_shape {
  static constexpr int layers = HiddenLayers + 1;

  int inputs, width, outputs;

  MARCHKIT_HOST_DEVICE static constexpr mlp_shape largest() { return {32, 64, 16}; }

  MARCHKIT_HOST_DEVICE constexpr int size(int stage) const {
    return stage == 0 ? inputs : stage < layers ? width : outputs;
  }
  MARCHKIT_HOST_DEVICE constexpr int first_activation(int stage) const {
    return stage == 0 ? 0 : inputs + (stage - 1) * width;
  }
  MARCHKIT_HOST_DEVICE constexpr int first_weight(int layer) const { return first_activation(layer) * width; }
  MARCHKIT_HOST_DEVICE constexpr int activation_count() const { return first_activation(layers) + outputs; }
  MARCHKIT_HOST_DEVICE constexpr int weight_count() const {
    return first_weight(HiddenLayers) + outputs * width;
  }

  mlp_shape checked() const {
    require(width >= 1 && width <= largest().width, "a hidden layer has 1 to 64 units");
    require(inputs >= 1 && inputs <= largest().inputs && outputs >= 1 && outputs <= largest().outputs,
            "a network has 1 to 32 inputs and 1 to 16 outputs");
    return *this;
  }
};

}  // namespace nerf
