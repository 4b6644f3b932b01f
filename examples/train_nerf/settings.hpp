// Every default of the training, in one place.
#pragma once

#include <marchkit/batch/prune_in_rounds.hpp>
#include <marchkit/batch/spacing.hpp>
#include <marchkit/ray/grid_geometry.hpp>
#include <marchkit/ray/lattice.hpp>
#include <vector>

#include "examples/train_nerf/field/field_options.hpp"
#include "examples/train_nerf/scene.hpp"

namespace nerf {

struct proposal_level {
  field_options field;
  int bins = 0;
};

/// How training favours the pixels that the field gets wrong.
struct pixel_choice {
  float error_floor = 0.003F;  ///< Added to every error, so that no pixel is forgotten.
  float correction = 0.5F;  ///< At 1 the loss is unbiased, and at 0 a favoured pixel keeps its whole weight.
};

struct settings {
  bool large = false, unbounded = false, use_proposals = false;
  double seconds = 0;  ///< Training ends at this or at `steps`, whichever comes first.
  int steps = 0;
  uint64_t seed = 0;

  field_options field;
  marchkit::contraction to_field;  ///< From the scene to the field's unit cube.
  int budget = 0;                  ///< The samples that a step aims to train on.
  float learning_rate = 0, weight_decay = 0, distortion = 0, damping_distance = 0;
  pixel_choice pixels;
  int ramp_steps = 0;    ///< The learning rate rises over these.
  float background = 1;  ///< Of the test views.
  float near_plane = 0, far_plane = marchkit::infinity;

  marchkit::grid_shape grid;
  marchkit::march_options march;
  marchkit::round_options pruning;

  std::vector<proposal_level> proposals;
  int final_bins = 0;
  marchkit::spacing spacing;
};

settings choose_settings(const options& given, const scene& data, bool on_gpu);

/// Prints them as the flags that would set them.
void print_settings(const settings& chosen);

}  // namespace nerf
