// From the networks' raw outputs to density and colour, and back.
#pragma once

#include <cmath>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

/// exp(raw + bias), with the exponent capped at 15. The derivative is taken to be the value, also past the
/// cap, so that a density that overshot can come back.
struct truncated_exp {
  float bias;

  MARCHKIT_HOST_DEVICE float operator()(float raw) const { return expf(raw + bias > 15 ? 15 : raw + bias); }
};

MARCHKIT_HOST_DEVICE inline float sigmoid(float raw) { return 1 / (1 + expf(-raw)); }

struct activate_density {
  truncated_exp activation;
  planes raw;
  float* density;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const { density[i] = activation(raw(0, i)); }
};

struct activate_density_backward {
  truncated_exp activation;
  planes raw;
  const float* grad_density;
  planes grad_raw;
  bool accumulate;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    grad_raw(0, i) = (accumulate ? grad_raw(0, i) : 0) + grad_density[i] * activation(raw(0, i));
  }
};

struct activate_color {
  planes raw;
  float* rgb;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    for (int c = 0; c < 3; ++c) rgb[3 * i + c] = sigmoid(raw(c, i));
  }
};

struct activate_color_backward {
  planes raw;
  const float* grad_rgb;
  planes grad_raw;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    for (int c = 0; c < 3; ++c) {
      const float color = sigmoid(raw(c, i));
      grad_raw(c, i) = grad_rgb[3 * i + c] * color * (1 - color);
    }
  }
};

}  // namespace nerf
