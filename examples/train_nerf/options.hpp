#pragma once

#include <cstdint>
#include <optional>
#include <string>

namespace nerf {

/// The command line. settings.hpp fills in what is left out.
struct options {
  std::string scene, output, device, sampler = "grid", grid, model;
  std::optional<double> seconds;
  std::optional<int> steps;
  int downscale = 1;
  std::uint32_t seed = 0;

  std::optional<int> budget, log2_table, finest, grid_resolution;
  std::optional<float> learning_rate, step, cone_angle, near_plane, distortion, damping_distance;
  float scene_scale = 1, alpha_threshold = 0, weight_decay = 0.01F;
};

/// Returns an exit code if the program should end: after --help or a mistake, which it has printed.
std::optional<int> parse(int argc, char** argv, options& result);

}  // namespace nerf
