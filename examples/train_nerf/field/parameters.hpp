// A block of trainable numbers, with their gradients and Adam's running moments.
#pragma once

#include <marchkit/core/random.hpp>
#include <marchkit/host/buffer.hpp>

#include "examples/train_nerf/field/batch.hpp"

namespace nerf {

struct parameter_view {
  float* values;
  float* gradients;
  float* mean;
  float* mean_square;
  int64_t size;
};

namespace detail {

struct reset_parameter {
  parameter_view block;
  int64_t first;
  float bound;
  uint64_t seed;

  MARCHKIT_HOST_DEVICE void operator()(int64_t offset) const {
    const int64_t i = first + offset;
    block.values[i] = bound * (2 * marchkit::random_uniform(seed, 0, i) - 1);
    block.gradients[i] = block.mean[i] = block.mean_square[i] = 0;
  }
};

}  // namespace detail

template <class Executor>
class parameters {
 public:
  parameters(const Executor& ex, int64_t size) : storage_(ex, 4 * size), size_(size) {}

  /// Draws `count` values uniformly from [-bound, bound), the same on either executor, and zeroes the rest.
  void reset(const Executor& ex, int64_t first, int64_t count, float bound, uint64_t seed) {
    marchkit::check(ex.for_each(count, detail::reset_parameter{view(), first, bound, seed}));
  }

  parameter_view view() {
    float* data = storage_.data();
    return {data, data + size_, data + 2 * size_, data + 3 * size_, size_};
  }

 private:
  marchkit::buffer<float, Executor> storage_;
  int64_t size_;
};

}  // namespace nerf
