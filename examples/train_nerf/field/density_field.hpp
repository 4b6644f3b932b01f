// A trainable field of density alone, for proposal networks. The rules of radiance_field.hpp apply.
#pragma once

#include <array>

#include "examples/train_nerf/field/geometry.hpp"

namespace nerf {

template <class Executor>
class density_field {
 public:
  density_field(const Executor& ex, const field_options& options, int32_t capacity)
      : geometry_(ex, options, 1, capacity, capacity), raw_(ex, 1, capacity), grad_raw_(ex, 1, capacity) {}

  /// Evaluates at most `capacity` points. The result lasts until the next call.
  raw_density forward(const point_list& points) { return geometry_.forward(points, raw_.view()); }

  /// Where `backward` reads the gradient of that raw density.
  span<float> gradient() { return grad_raw_.view().first_row(); }

  /// Adds to the parameters' gradients. The points are those of the last `forward`.
  void backward(const point_list& points) { geometry_.backward(points, grad_raw_.view()); }

  /// The hash table and the network's weights.
  std::array<parameter_view, 2> parameter_blocks() { return {geometry_.table(), geometry_.weights()}; }

 private:
  geometry<Executor> geometry_;
  plane_buffer<Executor> raw_, grad_raw_;
};

}  // namespace nerf
