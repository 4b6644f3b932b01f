// A trainable field of density alone, for proposal networks. The rules of radiance_field.hpp apply.
#pragma once

#include <array>

#include "examples/train_nerf/field/geometry.hpp"

namespace nerf {

template <class Executor>
class density_field {
 public:
  density_field(const Executor& ex, const field_options& options, int32_t capacity)
      : geometry_(ex, options, 1, capacity), raw_(ex, 1, capacity), grad_raw_(ex, 1, capacity) {}

  /// Evaluates at most `capacity` samples and keeps what `backward` needs.
  void forward(span<const vec3> positions, const int32_t* count, span<float> density) {
    require(density.size() >= positions.size(), "density needs a value per position");
    geometry_.forward(geometry_.training_batch(positions, count), positions.data(), true, raw_.view(),
                      density.data());
  }

  /// Adds to the parameters' gradients. `positions` and `count` are those of the last `forward`.
  void backward(span<const vec3> positions, const int32_t* count, span<const float> grad_density) {
    require(grad_density.size() >= positions.size(), "grad_density needs a value per position");
    geometry_.backward(geometry_.training_batch(positions, count), positions.data(), raw_.view(),
                       grad_density.data(), grad_raw_.view(), false);
  }

  /// Evaluates any number of samples and keeps nothing.
  void density(span<const vec3> positions, const int32_t* count, span<float> out) {
    geometry_.density(positions, count, out);
  }

  /// The hash table and the network's weights.
  std::array<parameter_view, 2> parameter_blocks() { return {geometry_.table(), geometry_.weights()}; }

 private:
  geometry<Executor> geometry_;
  plane_buffer<Executor> raw_, grad_raw_;
};

}  // namespace nerf
