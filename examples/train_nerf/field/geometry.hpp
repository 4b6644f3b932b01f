// The part of a field that depends on position alone: the hash grid, then a perceptron with one hidden layer.
// Its first output is the raw density; any others describe the point to the colour network.
#pragma once

#include "examples/train_nerf/field/activations.hpp"
#include "examples/train_nerf/field/field_options.hpp"
#include "examples/train_nerf/field/hash_grid_cpu.hpp"
#include "examples/train_nerf/field/network.hpp"
#include "examples/train_nerf/field/plane_buffer.hpp"
#ifdef __CUDACC__
#include "examples/train_nerf/field/hash_grid_gpu.cuh"
#endif

namespace nerf {

template <class Executor>
class geometry {
 public:
  geometry(const Executor& ex, const field_options& options, int outputs, int32_t capacity)
      : ex_(ex),
        grid_(options.grid),
        activation_{options.density_bias},
        capacity_(capacity),
        table_(ex, grid_.parameter_count()),
        network_(ex, {grid_.features(), options.width, outputs}, 3 * options.seed + 1),
        features_(ex, grid_.features(), capacity),
        scratch_(ex, grid_.features() + 1, capacity) {
    table_.reset(ex, 0, grid_.parameter_count(), 1e-4F, 3 * options.seed);
  }

  /// Checks the size of a batch that is to be trained on.
  live_count training_batch(span<const vec3> positions, const int32_t* count) const {
    require(positions.size() >= 0, "positions has a negative size");
    require(positions.size() <= capacity_, "a training batch is larger than the field's capacity");
    return {count, static_cast<int32_t>(positions.size())};
  }

  /// Writes the raw outputs and the density. With `keep`, saves the features for `backward`.
  void forward(live_count live, const vec3* positions, bool keep, planes raw, float* density) {
    const planes features = keep ? features_.view() : scratch_features();
    encode(ex_, grid_, table().values, live, positions, features);
    network_.forward(live, features, raw);
    for_each_live(ex_, live, activate_density{activation_, raw, density});
  }

  /// With `accumulate`, `grad_raw` holds the gradients that the raw outputs got from their other user.
  void backward(live_count live, const vec3* positions, planes raw, const float* grad_density,
                planes grad_raw, bool accumulate) {
    for_each_live(ex_, live, activate_density_backward{activation_, raw, grad_density, grad_raw, accumulate});
    network_.backward(live, features_.view(), grad_raw, scratch_features());
    encode_backward(ex_, grid_, live, positions, scratch_features(), table().gradients);
  }

  void density(span<const vec3> positions, const int32_t* count, span<float> out) {
    require(out.size() >= positions.size(), "density needs a value per position");
    const planes raw = scratch_.view().slice(grid_.features(), 1);
    for_each_chunk(positions.size(), count, capacity_, [&](int64_t first, live_count live) {
      forward(live, positions.data() + first, false, raw, out.data() + first);
    });
  }

  int32_t capacity() const { return capacity_; }
  parameter_view table() { return table_.view(); }
  parameter_view weights() { return network_.weights(); }

 private:
  planes scratch_features() { return scratch_.view().slice(0, grid_.features()); }

  Executor ex_;
  hash_grid grid_;
  truncated_exp activation_;
  int32_t capacity_;
  parameters<Executor> table_;
  network<Executor, 1> network_;
  plane_buffer<Executor> features_;
  plane_buffer<Executor> scratch_;  // holds nothing between calls
};

}  // namespace nerf
