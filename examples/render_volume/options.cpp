#include "examples/render_volume/options.hpp"

#include "examples/common/command_line.hpp"

namespace viewer {

std::optional<int> parse(int argc, char** argv, options& result) {
  using common::add_number;
  CLI::App app("Renders a shaded picture of a scalar volume.", "render_volume");
  common::add_volume(app, result.volume);
  app.add_option("-o,--output", result.output, "The PNG to write")->capture_default_str();
  common::add_device(app, result.device);
  app.add_option("--mode", result.mode, "Shaded fog, the surface at --low, or a radiograph")
      ->check(CLI::IsMember({"shaded", "iso", "xray"}))
      ->capture_default_str();
  common::add_view(app, result.view);
  common::add_window(app, result.window);
  add_number(app, "--opacity", result.opacity, 0, 1e6, "Scales the density");
  add_number(app, "--background", result.background, 0, 1, "A grey: 0 is black and 1 is white");
  add_number(app, "--step", result.step, 0.01, 100, "In voxels");
  add_number(app, "--capacity", result.capacity, 1, 1 << 30, "The samples stored at a time, 28 bytes each");
  app.add_flag("--fused", result.fused, "Use render(), which stores no samples and stops rays early");
  app.add_flag("--no-skipping", result.no_skipping, "March a full grid, to see what the real one saves");
  return common::parse_arguments(app, argc, argv);
}

}  // namespace viewer
