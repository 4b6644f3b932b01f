// The part of a field that depends on position alone: the hash grid, then a perceptron with one hidden layer.
// Its first output is the raw density; any others describe the point to the colour network.
#pragma once

#include <marchkit/batch/activated.hpp>

#include "examples/train_nerf/field/field_options.hpp"
#include "examples/train_nerf/field/hash_grid_cpu.hpp"
#include "examples/train_nerf/field/network.hpp"
#include "examples/train_nerf/field/plane_buffer.hpp"
#ifdef __CUDACC__
#include "examples/train_nerf/field/hash_grid_gpu.cuh"
#endif

namespace nerf {

using raw_density = marchkit::activated_view<float, 1, marchkit::exp_activation>;

template <class Executor>
class geometry {
 public:
  /// `capacity` is the largest training batch, and `slots` the most points whose features are kept.
  geometry(const Executor& ex, const field_options& options, int outputs, int32_t capacity, int32_t slots)
      : ex_(ex),
        grid_(options.grid),
        activation_{options.density_bias},
        capacity_(capacity),
        slots_(slots),
        table_(ex, grid_.parameter_count()),
        network_(ex, {grid_.features(), options.width, outputs}, 3 * options.seed + 1),
        features_(ex, grid_.features(), slots),
        grad_features_(ex, grid_.features(), capacity) {
    table_.reset(ex, 0, grid_.parameter_count(), 1e-4F, 3 * options.seed);
  }

  /// Checks the size of a batch that is to be trained on.
  live_count training_batch(const point_list& points) const {
    require(points.size() <= capacity_, "a training batch is larger than the field's capacity");
    return chunk_of(points, 0);
  }

  /// Points with slots still have the features that density() left there.
  raw_density forward(const point_list& points, planes raw) {
    const live_count live = training_batch(points);
    if (live.slots == nullptr)
      encode(ex_, grid_, table().values, live, points.positions.data(), features_.view());
    network_.forward(live, features_.view(), raw);
    return activated(raw.first_row());
  }

  void backward(const point_list& points, planes grad_raw) {
    const live_count live = training_batch(points);
    network_.backward(live, features_.view(), grad_raw, grad_features_.view());
    encode_backward(ex_, grid_, live, points.positions.data(), grad_features_.view(), table().gradients);
  }

  void density(const point_list& points, span<float> raw) {
    require(raw.size() >= points.size(), "density needs a value for each point");
    for (int64_t first = 0; first < points.size(); first += slots_) {
      const live_count live = chunk_of(points, first);
      encode(ex_, grid_, table().values, live, points.positions.data() + first, features_.view());
      network_.forward(live, features_.view(), {raw.data() + first, live.capacity, 1});
    }
  }

  raw_density activated(span<const float> raw) const { return marchkit::activated(raw, activation_); }

  parameter_view table() { return table_.view(); }
  parameter_view weights() { return network_.weights(); }

 private:
  live_count chunk_of(const point_list& points, int64_t first) const {
    require(points.slots.empty() || std::max(points.positions.size(), points.size()) <= slots_,
            "there are more points than slots");
    return {points.count, static_cast<int32_t>(std::min<int64_t>(points.size() - first, slots_)), first,
            points.slots.empty() ? nullptr : points.slots.data()};
  }

  Executor ex_;
  hash_grid grid_;
  marchkit::exp_activation activation_;
  int32_t capacity_, slots_;
  parameters<Executor> table_;
  network<Executor, 1> network_;
  plane_buffer<Executor> features_, grad_features_;
};

}  // namespace nerf
