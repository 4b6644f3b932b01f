// The size of a field.
#pragma once

#include "examples/train_nerf/field/hash_grid.hpp"

namespace nerf {

struct field_options {
  hash_grid_options grid;
  int width = 64;           // of every hidden layer, at most 64
  float density_bias = -1;  // an untrained field has the density exp(density_bias) everywhere
  uint64_t seed = 0;
};

/// A proposal network only has to find the surfaces, so it can be coarse and small.
inline field_options proposal_options(int finest, uint64_t seed) {
  return {{5, 17, 16, finest}, 16, -1, seed};
}

}  // namespace nerf
