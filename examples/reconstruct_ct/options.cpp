#include "examples/reconstruct_ct/options.hpp"

#include "examples/common/command_line.hpp"

namespace scanner {

std::optional<int> parse(int argc, char** argv, options& result) {
  using common::add_number;
  CLI::App app("Takes cone-beam radiographs of a volume, and reconstructs it from them.", "reconstruct_ct");
  common::add_volume(app, result.volume);
  app.add_option("-o,--output", result.output, "The folder for the pictures")->capture_default_str();
  common::add_device(app, result.device);
  add_number(app, "--views", result.views, 1, 10000, "Radiographs, evenly around the z axis");
  add_number(app, "--detail", result.detail, 0.05, 8, "Detector pixels across a voxel at the centre");
  add_number(app, "--distance", result.distance, 1, 1000,
             "From the source to the centre, in diagonals of the volume");
  add_number(app, "--iterations", result.iterations, 1, 1e6, "The most to run");
  add_number(app, "--seconds", result.seconds, 0, 1e6, "No iteration starts after this long");
  return common::parse_arguments(app, argc, argv);
}

}  // namespace scanner
