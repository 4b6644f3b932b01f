// Adam (Kingma and Ba 2015). What changes between steps lives in the executor's memory, so that a step can be
// captured in a CUDA graph once and replayed.
#pragma once

#include <cfloat>
#include <cmath>

#include "examples/train_nerf/field/parameters.hpp"

namespace nerf {

struct adam_options {
  float learning_rate = 1e-2F;
  float beta1 = 0.9F;
  float beta2 = 0.99F;
  float epsilon = 1e-15F;  // tiny, because the gradient of a fine level's entry is
  float weight_decay = 0;  // an update also shrinks the value by learning_rate * weight_decay of itself
};

namespace detail {

struct adam_clock {
  float learning_rate;
  int32_t steps;
  float bias_correction;
};

struct set_adam_rate {
  adam_clock* clock;
  float learning_rate;
  bool restart;

  MARCHKIT_HOST_DEVICE void operator()(int64_t) const {
    if (restart) *clock = {};
    clock->learning_rate = learning_rate;
  }
};

struct advance_adam_clock {
  adam_clock* clock;
  adam_options options;

  MARCHKIT_HOST_DEVICE void operator()(int64_t) const {
    const auto steps = static_cast<float>(++clock->steps);
    clock->bias_correction = sqrtf(1 - powf(options.beta2, steps)) / (1 - powf(options.beta1, steps));
  }
};

struct adam_update {
  parameter_view block;
  const adam_clock* clock;
  adam_options options;

  MARCHKIT_HOST_DEVICE void operator()(int64_t i) const {
    const float gradient = block.gradients[i];
    if (gradient == 0) return;
    const float square = gradient * gradient;
    if (square <= FLT_MAX) {
      const float value = block.values[i];
      const float mean = options.beta1 * block.mean[i] + (1 - options.beta1) * gradient;
      const float mean_square = options.beta2 * block.mean_square[i] + (1 - options.beta2) * square;
      const float direction = clock->bias_correction * mean / (sqrtf(mean_square) + options.epsilon);
      block.values[i] = value - clock->learning_rate * (direction + options.weight_decay * value);
      block.mean[i] = mean;
      block.mean_square[i] = mean_square;
    }
    block.gradients[i] = 0;
  }
};

}  // namespace detail

template <class Executor>
class adam {
 public:
  adam(const Executor& ex, const adam_options& options) : ex_(ex), options_(options), clock_(ex, 1) {
    require(options.beta1 >= 0 && options.beta1 < 1 && options.beta2 >= 0 && options.beta2 < 1,
            "Adam's betas must be in [0, 1)");
    require(options.epsilon > 0, "Adam's epsilon must be positive");
    write_rate(options.learning_rate, true);
  }

  /// Takes effect in stream order. Call it between replays of a graph; inside one, the rate would be frozen.
  void set_learning_rate(float rate) { write_rate(rate, false); }

  /// Updates every block of `blocks`, such as a field's `parameter_blocks()`, and zeroes their gradients.
  /// A parameter whose gradient is zero keeps its value and moments: most of a hash table is not seen by a
  /// given batch. So does one whose gradient overflowed or is NaN, which would otherwise spoil it for good.
  template <class Blocks>
  void step(const Blocks& blocks) {
    marchkit::check(ex_.for_each(1, detail::advance_adam_clock{clock_.data(), options_}));
    for (const parameter_view& block : blocks) {
      marchkit::check(ex_.for_each(block.size, detail::adam_update{block, clock_.data(), options_}));
    }
  }

 private:
  void write_rate(float rate, bool restart) {
    require(rate >= 0 && rate <= FLT_MAX, "the learning rate must be finite and not negative");
    marchkit::check(ex_.for_each(1, detail::set_adam_rate{clock_.data(), rate, restart}));
  }

  Executor ex_;
  adam_options options_;
  marchkit::buffer<detail::adam_clock, Executor> clock_;
};

}  // namespace nerf
