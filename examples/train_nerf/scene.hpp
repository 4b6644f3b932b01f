// Posed images, in coordinates where the subject is in [-1.5, 1.5]^3.
#pragma once

#include <marchkit/ray/camera.hpp>
#include <string>
#include <vector>

#include "examples/io/image.hpp"
#include "examples/train_nerf/options.hpp"

namespace nerf {

inline constexpr float inner_half_side = 1.5F;

struct photo {
  marchkit::camera camera;
  io::image picture;
  std::vector<uint8_t> mask = {};  ///< Empty, or 0 at each pixel that stays out of the loss and the score.
};

struct scene {
  std::vector<photo> train, test;
  float extent = 1;          ///< The scene's side over the inner box's: instant-ngp's aabb_scale.
  bool transparent = false;  ///< Whether any training image has alpha.
  bool held_out = false;     ///< The test views are every 8th of one list.
};

/// Reads `given.scene`, or renders the built-in one. Prints the reader's warnings.
scene load_scene(const options& given);

}  // namespace nerf
