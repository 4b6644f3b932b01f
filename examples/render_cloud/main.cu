// render_cloud: multiple scattering under a sun and a sky, by path tracing.
#include <cstdio>
#include <exception>

#include "examples/common/device.hpp"
#include "examples/common/framing.hpp"
#include "examples/common/pixels.hpp"
#include "examples/io/image.hpp"
#include "examples/render_cloud/built_in_cloud.hpp"
#include "examples/render_cloud/options.hpp"
#include "examples/render_cloud/path_tracer.hpp"

namespace cloud {

/// The radiance of each pixel.
template <class Executor>
std::vector<vec3> trace(const Executor& executor, const io::volume& source, const options& given) {
  const marchkit::buffer voxels(executor, source.values);
  const medium density{{common::layout_of(source), voxels}, given.density / 2};
  const marchkit::range_grid ranges(executor, density.volume, /*voxels_per_cell=*/8);
  const marchkit::camera camera = common::frame_box(density.volume.bounds(), given.view);
  marchkit::buffer sums(executor, std::vector<vec3>(camera.pixels()));
  path_tracer tracer{camera,
                     density,
                     ranges.majorants(density.scale),
                     {given.anisotropy},
                     {common::direction_at(given.sun_azimuth, given.sun_elevation), given.furnace},
                     given.furnace ? 1.0f : given.albedo,
                     given.bounces,
                     static_cast<uint64_t>(given.seed) << 32,
                     sums.data()};

  const common::stopwatch clock;
  const int paths = given.paths.value_or(Executor::group_size > 1 ? 256 : 8);
  for (int path = 0; path < paths; ++path, ++tracer.seed)
    marchkit::check(executor.for_each(camera.pixels(), tracer));
  std::vector<vec3> pixels = sums.to_host();
  std::printf("traced: %d x %d pixels, %d paths each, in %.2f s\n", camera.width, camera.height, paths,
              clock.seconds());
  for (vec3& pixel : pixels) pixel = pixel / vec3(static_cast<float>(paths));
  return pixels;
}

/// The mean must be 1, within five standard errors.
void judge_furnace(const std::vector<vec3>& pixels) {
  double sum = 0, squares = 0;
  for (const vec3 pixel : pixels) {
    sum += pixel.x - 1.0;
    squares += (pixel.x - 1.0) * (pixel.x - 1.0);
  }
  const auto n = static_cast<double>(pixels.size());
  const double error = std::sqrt(std::fmax(squares - sum * sum / n, 0.0)) / n;
  std::printf("furnace: mean %.5f, standard error %.5f\n", 1 + sum / n, error);
  if (!(std::fabs(sum / n) <= 5 * error))
    throw std::runtime_error("the furnace test failed: the mean is not 1");
}

void run(const options& given) {
  io::volume volume = common::load_volume(given.volume, built_in_cloud);
  const common::window shown = choose_window(volume, given.window, common::background::shown);
  volume.values = common::to_levels(std::move(volume.values), shown, 0, 1);
  const std::vector<vec3> radiance =
      common::on_device(given.device, [&](auto executor) { return trace(executor, volume, given); });
  std::vector<vec3> colors;
  colors.reserve(radiance.size());
  const auto expose = [](float light) { return std::pow(-std::expm1(-1.6f * light), 1 / 2.2f); };
  for (const vec3 pixel : radiance) colors.emplace_back(expose(pixel.x), expose(pixel.y), expose(pixel.z));
  io::write_png(given.output, given.view.width, given.view.height, 3, common::to_bytes(colors));
  std::printf("wrote: %s\n", given.output.c_str());
  if (given.furnace) judge_furnace(radiance);
}

}  // namespace cloud

int main(int argc, char** argv) try {
  cloud::options given;
  if (const std::optional<int> code = cloud::parse(argc, argv, given)) return *code;
  cloud::run(given);
  return 0;
} catch (const std::exception& problem) {
  return common::report_failure("render_cloud", problem);
}
