// reconstruct_ct: takes cone-beam radiographs of a volume, and reconstructs it from them alone.
#include <cinttypes>
#include <cstdio>
#include <exception>

#include "examples/common/built_in_volume.hpp"
#include "examples/common/device.hpp"
#include "examples/common/volume_file.hpp"
#include "examples/reconstruct_ct/cone_beam.hpp"
#include "examples/reconstruct_ct/pictures.hpp"
#include "examples/reconstruct_ct/solver.hpp"

namespace scanner {

/// The volume from 0 to 1 over its range of values, with z fastest.
std::vector<float> absorption_of(const io::volume& source, common::window range) {
  const std::vector<float> levels = common::to_levels(source.values, range, 0, 1);
  const marchkit::volume_view stored(common::layout_of(source), levels);
  std::vector<float> result;
  result.reserve(levels.size());
  for (int x = 0; x < source.sizes[0]; ++x) {
    for (int y = 0; y < source.sizes[1]; ++y) {
      for (int z = 0; z < source.sizes[2]; ++z) result.push_back(stored.at({x, y, z}));
    }
  }
  return result;
}

template <class Executor>
void write_first_radiograph(const marchkit::buffer<float, Executor>& all, const marchkit::camera& camera,
                            const std::filesystem::path& path) {
  std::vector<float> first(camera.pixels());
  marchkit::check(all.executor().copy(first.data(), all.data(), first.size() * sizeof(float)));
  const float thickest = std::max(*std::max_element(first.begin(), first.end()), 1e-30f);
  // Turned, so that z is up.
  write_grey(path, camera.height, camera.width,
             [&](int x, int y) { return first[(x + 1) * camera.width - 1 - y] / thickest; });
}

template <class Executor>
std::vector<float> reconstruct(const Executor& executor, const marchkit::volume_layout& layout,
                               const std::vector<float>& absorption, const options& given) {
  const common::stopwatch clock;
  const marchkit::buffer truth(executor, absorption);
  const marchkit::ray_buffer rays = scan_rays(executor, layout, given);
  auto radiographs = marchkit::make_buffer<float>(executor, rays.size());
  marchkit::check(line_integrals(executor, rays, marchkit::volume_view(layout, truth), radiographs));
  const marchkit::camera camera = radiograph_camera(layout, given, 0);
  std::printf("radiographs: %d of %d x %d pixels, %" PRId64 " rays\n", given.views, camera.height,
              camera.width, rays.size());
  write_first_radiograph(radiographs, camera, std::filesystem::path(given.output) / "radiograph.png");

  solver<Executor> fit(rays, layout, std::move(radiographs));
  for (int done = 1;; ++done) {
    fit.iterate();
    const bool last = done == given.iterations || clock.seconds() > given.seconds;
    if (!last && done % 10 != 0 && done > 5) continue;
    std::printf("%s %4d: residual %.2e, PSNR %.2f dB, after %.2f s\n", last ? "ended at " : "iteration", done,
                fit.residual(), -20 * std::log10(fit.error(truth)), clock.seconds());
    std::fflush(stdout);
    if (last) return fit.volume().to_host();
  }
}

void run(const options& given) {
  io::volume source = common::load_volume(given.volume, [] { return common::built_in_volume(48); });
  common::remove_padding(source);
  const common::window range = common::whole_range(source.values);
  const marchkit::volume_layout layout(common::layout_of(source).bounds(), common::layout_of(source).size());
  const std::vector<float> truth = absorption_of(source, range);
  const std::filesystem::path folder = given.output;
  std::filesystem::create_directories(folder);
  const std::vector<float> found = common::on_device(
      given.device, [&](auto executor) { return reconstruct(executor, layout, truth, given); });

  std::vector<float> errors(truth.size());
  std::transform(truth.begin(), truth.end(), found.begin(), errors.begin(),
                 [](float a, float b) { return std::fabs(a - b); });
  const float largest = *std::max_element(errors.begin(), errors.end());
  std::printf("largest error: %g, in values from %g to %g\n", largest * (range.high - range.low), range.low,
              range.high);
  write_slices(folder / "slices.png", layout, {truth, found},
               static_cast<float>(common::find_window(truth).high));
  write_slices(folder / "error.png", layout, {errors}, largest);
  std::printf("wrote: radiograph.png, slices.png and error.png in %s\n", given.output.c_str());
}

}  // namespace scanner

int main(int argc, char** argv) try {
  scanner::options given;
  if (const std::optional<int> code = scanner::parse(argc, argv, given)) return *code;
  scanner::run(given);
  return 0;
} catch (const std::exception& problem) {
  return common::report_failure("reconstruct_ct", problem);
}
