#include "examples/render_cloud/options.hpp"

#include "examples/common/command_line.hpp"

namespace cloud {

std::optional<int> parse(int argc, char** argv, options& result) {
  using common::add_number;
  CLI::App app("Path-traces a cloud under a sun and a sky.", "render_cloud");
  common::add_volume(app, result.volume);
  app.add_option("-o,--output", result.output, "The PNG to write")->capture_default_str();
  common::add_device(app, result.device);
  common::add_view(app, result.view);
  common::add_window(app, result.window);
  app.add_option("--paths", result.paths, "For each pixel. Without it: 256 on the GPU and 8 on the CPU")
      ->check(common::between(1, 1e6));
  add_number(app, "--bounces", result.bounces, 0, 1e5, "The most times that a path scatters");
  add_number(app, "--density", result.density, 0, 1e4,
             "The optical depth along the longest side, were it all cloud");
  add_number(app, "--albedo", result.albedo, 0, 1, "The share of collisions that scatter and do not absorb");
  add_number(app, "--anisotropy", result.anisotropy, -0.99, 0.99, "The mean cosine of scattering");
  add_number(app, "--sun-azimuth", result.sun_azimuth, -360, 360, "As the camera's");
  add_number(app, "--sun-elevation", result.sun_elevation, -90, 90, "As the camera's");
  add_number(app, "--seed", result.seed, 0, 2e9, "Of the random paths");
  app.add_flag("--furnace", result.furnace,
               "Test: in even white light, a cloud that absorbs nothing must vanish");
  return common::parse_arguments(app, argc, argv);
}

}  // namespace cloud
