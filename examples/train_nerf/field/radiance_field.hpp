// The radiance field. Start reading here.
//
//   position -> hash grid -> density network -> first output -> exp -> density
//                                   | 16 outputs
//   direction -> 16 harmonics -> colour network -> sigmoid -> rgb
//
// Positions are in the unit cube, directions have unit length, and rgb has three floats per sample. Every
// array is in the executor's memory, and so is `count`: only the first `*count` samples are read or written,
// or all of them if it is null. Outputs must not overlap inputs. An empty batch does nothing. Only the
// constructor allocates and no call waits for the device, so all can be captured in a CUDA graph. Bad sizes
// throw.
#pragma once

#include <array>

#include "examples/train_nerf/field/geometry.hpp"
#include "examples/train_nerf/field/harmonics.hpp"

namespace nerf {

template <class Executor>
class radiance_field {
 public:
  /// `capacity` is the largest training batch. Other calls work through their input in chunks of that size.
  radiance_field(const Executor& ex, const field_options& options, int32_t capacity)
      : ex_(ex),
        geometry_(ex, options, geometry_rows, capacity),
        color_(ex, {color_inputs, options.width, 3}, 3 * options.seed + 2),
        kept_(ex, color_inputs + 3, capacity),
        scratch_(ex, color_inputs + 3, capacity) {}

  /// Evaluates at most `capacity` samples and keeps what `backward` needs.
  void forward(span<const vec3> positions, span<const vec3> directions, const int32_t* count,
               span<float> density, span<float> rgb) {
    check_sizes(positions.size(), directions.size(), density.size(), rgb.size());
    evaluate(geometry_.training_batch(positions, count), positions.data(), directions.data(), true,
             density.data(), rgb.data());
  }

  /// Adds to the parameters' gradients. `positions` and `count` are those of the last `forward`; `render` and
  /// `density` may run in between. The loss may have any scale.
  void backward(span<const vec3> positions, const int32_t* count, span<const float> grad_density,
                span<const float> grad_rgb) {
    check_sizes(positions.size(), positions.size(), grad_density.size(), grad_rgb.size());
    const live_count live = geometry_.training_batch(positions, count);
    const stages kept(kept_.view()), grad(scratch_.view());
    for_each_live(ex_, live, activate_color_backward{kept.raw_color, grad_rgb.data(), grad.raw_color});
    color_.backward(live, kept.color_input, grad.raw_color, grad.raw_geometry);
    geometry_.backward(live, positions.data(), kept.raw_geometry, grad_density.data(), grad.raw_geometry,
                       true);
  }

  /// Like `forward`, for any number of samples, and keeps nothing.
  void render(span<const vec3> positions, span<const vec3> directions, const int32_t* count,
              span<float> density, span<float> rgb) {
    check_sizes(positions.size(), directions.size(), density.size(), rgb.size());
    for_each_chunk(positions.size(), count, geometry_.capacity(), [&](int64_t first, live_count live) {
      evaluate(live, positions.data() + first, directions.data() + first, false, density.data() + first,
               rgb.data() + 3 * first);
    });
  }

  /// Like `render`, without the colour.
  void density(span<const vec3> positions, const int32_t* count, span<float> out) {
    geometry_.density(positions, count, out);
  }

  /// The hash table, the density network's weights and the colour network's.
  std::array<parameter_view, 3> parameter_blocks() {
    return {geometry_.table(), geometry_.weights(), color_.weights()};
  }

 private:
  static constexpr int geometry_rows = 16;
  static constexpr int color_inputs = geometry_rows + harmonic_count;

  /// The rows of a buffer. The colour network's input is the geometry's output above the harmonics.
  struct stages {
    planes raw_geometry, harmonics, color_input, raw_color;

    explicit stages(planes all)
        : raw_geometry(all.slice(0, geometry_rows)),
          harmonics(all.slice(geometry_rows, harmonic_count)),
          color_input(all.slice(0, color_inputs)),
          raw_color(all.slice(color_inputs, 3)) {}
  };

  static void check_sizes(int64_t positions, int64_t directions, int64_t density, int64_t rgb) {
    require(directions >= positions, "there are fewer directions than positions");
    require(density >= positions, "density and its gradient need a value per position");
    require(rgb >= 3 * positions, "rgb and its gradient need three values per position");
  }

  void evaluate(live_count live, const vec3* positions, const vec3* directions, bool keep, float* density,
                float* rgb) {
    const stages rows(keep ? kept_.view() : scratch_.view());
    geometry_.forward(live, positions, keep, rows.raw_geometry, density);
    for_each_live(ex_, live, encode_direction{directions, rows.harmonics});
    color_.forward(live, rows.color_input, rows.raw_color);
    for_each_live(ex_, live, activate_color{rows.raw_color, rgb});
  }

  Executor ex_;
  geometry<Executor> geometry_;
  network<Executor, 2> color_;
  plane_buffer<Executor> kept_;
  plane_buffer<Executor> scratch_;  // holds nothing between calls
};

}  // namespace nerf
