#include "examples/render_volume/options.hpp"

#include "examples/common/command_line.hpp"

namespace viewer {

std::optional<int> parse(int argc, char** argv, options& result) {
  using common::add_number, common::between;
  CLI::App app("Renders a shaded picture of a scalar volume.", "render_volume");
  app.add_option("VOLUME", result.volume, "A .nrrd or .nhdr file. Without it: a built-in scene");
  app.add_option("-o,--output", result.output, "The PNG to write")->capture_default_str();
  common::add_device(app, result.device);
  add_number(app, "--width", result.width, 1, 16384, "In pixels");
  add_number(app, "--height", result.height, 1, 16384, "In pixels");
  add_number(app, "--azimuth", result.azimuth, -360, 360, "The camera's angle about z, in degrees");
  add_number(app, "--elevation", result.elevation, -90, 90, "Its angle above the xy plane");
  add_number(app, "--roll", result.roll, -360, 360, "Its angle about the line of sight");
  add_number(app, "--zoom", result.zoom, 0.01, 1000, "1 fits the whole volume");
  app.add_option("--low", result.low, "Values up to this are clear. Without it: from the histogram")
      ->check(between(-1e39, 1e39));
  app.add_option("--high", result.high, "The value of full colour and opacity. Without it: likewise")
      ->check(between(-1e39, 1e39));
  add_number(app, "--opacity", result.opacity, 0, 1e6, "Scales the density");
  add_number(app, "--background", result.background, 0, 1, "A grey: 0 is black and 1 is white");
  add_number(app, "--step", result.step, 0.01, 100, "In voxels");
  add_number(app, "--capacity", result.capacity, 1, 1 << 30, "The samples stored at a time, 28 bytes each");
  app.add_flag("--fused", result.fused, "Use render(), which stores no samples and stops rays early");
  app.add_flag("--no-skipping", result.no_skipping, "March a full grid, to see what the real one saves");
  try {
    app.parse(argc, argv);
  } catch (const CLI::ParseError& problem) {
    return app.exit(problem);
  }
  return std::nullopt;
}

}  // namespace viewer
