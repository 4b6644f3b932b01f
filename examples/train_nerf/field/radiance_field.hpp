// The radiance field. Start reading here.
//
//   position -> hash grid -> density network -> the raw density
//                                   | 15 more outputs
//   direction -> 16 harmonics -> colour network -> the raw colour
//
// The outputs stay raw: marchkit's calls apply the activations, and their chain rule. Positions are in the
// unit cube, directions have unit length, and every array is in the executor's memory. Only the constructor
// allocates and no call waits for the device, so all can be captured in a CUDA graph. Bad sizes throw.
#pragma once

#include <array>
#include <marchkit/batch/composite_backward.hpp>

#include "examples/train_nerf/field/geometry.hpp"
#include "examples/train_nerf/field/harmonics.hpp"

namespace nerf {

struct raw_radiance {
  raw_density density;
  marchkit::activated_view<float, 3, marchkit::logistic_activation> color;
};

template <class Executor>
class radiance_field {
 public:
  /// `capacity` is the largest training batch, and `slots` the most points that it may be chosen from.
  radiance_field(const Executor& ex, const field_options& options, int32_t capacity, int32_t slots = 0)
      : ex_(ex),
        geometry_(ex, options, geometry_rows, capacity, std::max(capacity, slots)),
        color_(ex, {color_inputs, options.width, 3}, 3 * options.seed + 2),
        values_(ex, 1 + color_inputs + 3, capacity),
        gradients_(ex, 1 + color_inputs + 3, capacity) {}

  /// The raw density alone, of any number of points. It replaces what `forward` kept.
  void density(const point_list& points, span<float> raw) { geometry_.density(points, raw); }
  raw_density activated(span<const float> raw) const { return geometry_.activated(raw); }

  /// Evaluates at most `capacity` points, each with a direction. The result lasts until the next call. Points
  /// with slots must have been through density(), which spares looking them up in the hash grid again.
  raw_radiance forward(const point_list& points, span<const vec3> directions) {
    require(directions.size() >= points.size(), "there are fewer directions than points");
    const live_count live = geometry_.training_batch(points).packed();
    const stages rows(values_.view());
    const raw_density density = geometry_.forward(points, rows.geometry);
    for_each_live(ex_, live, encode_direction{directions.data(), rows.harmonics});
    color_.forward(live, rows.color_input, rows.color);
    return {density, marchkit::activated(rows.color_view(), marchkit::logistic_activation{})};
  }

  /// Where `backward` reads the gradients of those raw outputs. The loss may have any scale.
  marchkit::sample_gradients<> gradients() {
    const stages rows(gradients_.view());
    return {rows.geometry.first_row(), rows.color_view()};
  }

  /// Adds to the parameters' gradients. The points are those of the last `forward`.
  void backward(const point_list& points) {
    const stages rows(values_.view()), grad(gradients_.view());
    color_.backward(geometry_.training_batch(points).packed(), rows.color_input, grad.color,
                    grad.color_input.slice(0, geometry_rows - 1));
    geometry_.backward(points, grad.geometry);
  }

  /// The hash table, the density network's weights and the colour network's.
  std::array<parameter_view, 3> parameter_blocks() {
    return {geometry_.table(), geometry_.weights(), color_.weights()};
  }

 private:
  static constexpr int geometry_rows = 16;
  static constexpr int color_inputs = geometry_rows - 1 + harmonic_count;

  /// The rows of a buffer. The colour network's input starts below the density, and ends with the harmonics.
  struct stages {
    planes geometry, harmonics, color_input, color;

    explicit stages(planes all)
        : geometry(all.slice(0, geometry_rows)),
          harmonics(all.slice(geometry_rows, harmonic_count)),
          color_input(all.slice(1, color_inputs)),
          color(all.slice(1 + color_inputs, 3)) {}

    marchkit::view<float, 3> color_view() const {
      return marchkit::planar<3>(span<float>(color.data, 3 * color.stride));
    }
  };

  Executor ex_;
  geometry<Executor> geometry_;
  network<Executor, 2> color_;
  plane_buffer<Executor> values_, gradients_;
};

}  // namespace nerf
