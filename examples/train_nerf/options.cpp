#include "examples/train_nerf/options.hpp"

#include "examples/common/command_line.hpp"

namespace nerf {

std::optional<int> parse(int argc, char** argv, options& result) {
  using common::add_number, common::between;
  CLI::App app("Fits a radiance field to posed images, and scores it on the test views.", "train_nerf");
  app.add_option("SCENE_DIR", result.scene, "A folder with transforms*.json. Without it: a built-in scene");
  app.add_option("-o,--output", result.output, "A folder for the rendered test views and metrics.json");
  app.add_option("--seconds", result.seconds, "Train for this long")->check(between(0.001, 1e7));
  app.add_option("--steps", result.steps, "Or for this many steps")->check(between(1, 1e9));
  common::add_device(app, result.device);
  app.add_option("--sampler", result.sampler, "An occupancy grid, or proposal networks")
      ->check(CLI::IsMember({"grid", "proposal"}))
      ->capture_default_str();
  app.add_option("--grid", result.grid, "Treat the scene as unbounded. With aabb_scale > 1: cascade")
      ->check(CLI::IsMember({"cascade", "contracted"}));
  app.add_option("--model", result.model, "Without it: large for a SCENE_DIR on the GPU, else small")
      ->check(CLI::IsMember({"small", "large"}));
  add_number(app, "--downscale", result.downscale, 1, 1024, "Shrink the images by this factor");
  app.add_option("--seed", result.seed, "Of the weights and the random draws")->capture_default_str();

  CLI::App& tuning = *app.add_option_group("Tuning", "The values in use are printed at the start");
  const auto tune = [&](const char* name, auto& value, double low, double high, const char* help) {
    tuning.add_option(name, value, help)->check(between(low, high));
  };
  tune("--learning-rate", result.learning_rate, 0, 1, "Adam's, at its peak");
  tune("--weight-decay", result.weight_decay, 0, 1, "Per update, times the learning rate");
  tune("--log2-table", result.log2_table, 3, 24, "Of the entries in a level of the hash grid");
  tune("--finest", result.finest, 16, 1 << 20, "The resolution of its last level");
  tune("--budget", result.budget, 1 << 10, 1 << 24, "Samples to train on in a step");
  tune("--scene-scale", result.scene_scale, 1e-6, 1e6, "Scales the poses. The inner box is [-1.5, 1.5]^3");
  tune("--grid-resolution", result.grid_resolution, 1, 512, "Cells along a side of the occupancy grid");
  tune("--step", result.step, 1e-4, 1, "The marching step");
  tune("--cone-angle", result.cone_angle, 0, 1, "Steps grow to this share of their distance");
  tune("--near", result.near_plane, 0, 1e6, "Where rays start");
  tune("--alpha-threshold", result.alpha_threshold, 0, 1, "Fainter samples are pruned");
  tune("--distortion", result.distortion, 0, 1e3, "The weight of the distortion loss");
  tune("--damping-distance", result.damping_distance, 0, 1e6, "Nearer samples learn more slowly");
  try {
    app.parse(argc, argv);
    if (result.sampler == "proposal" && !result.grid.empty())
      throw CLI::ValidationError("--grid", "the proposal sampler has no grid");
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem);
  }
  return std::nullopt;
}

}  // namespace nerf
