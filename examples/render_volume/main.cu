// render_volume: a shaded picture of a CT scan or any other scalar volume.
#include <cinttypes>
#include <cstdio>
#include <exception>

#include "examples/common/built_in_volume.hpp"
#include "examples/common/device.hpp"
#include "examples/common/pixels.hpp"
#include "examples/common/volume_scene.hpp"
#include "examples/io/image.hpp"
#include "examples/render_volume/framing.hpp"
#include "examples/render_volume/options.hpp"
#include "examples/render_volume/passes.hpp"

namespace viewer {

io::volume load(const std::string& path) {
  io::volume volume = path.empty() ? common::built_in_volume(160) : io::read_nrrd(path);
  for (const std::string& warning : volume.warnings) std::fprintf(stderr, "warning: %s\n", warning.c_str());
  std::printf("volume: %s, %d x %d x %d\n", path.empty() ? "the built-in scene" : path.c_str(),
              volume.sizes[0], volume.sizes[1], volume.sizes[2]);
  return volume;
}

common::window choose_window(const io::volume& volume, const options& given) {
  const common::window found = common::find_window(volume.values);
  const common::window shown{given.low.value_or(found.low), given.high.value_or(found.high)};
  std::printf("window: --low %g --high %g\n", shown.low, shown.high);
  if (!(shown.low < shown.high)) throw std::runtime_error("--low must be below --high");
  return shown;
}

template <class Executor>
std::vector<vec3> draw(const Executor& executor, const io::volume& volume, common::window shown,
                       const options& given) {
  common::volume_scene scene(executor, volume, shown);
  if (given.no_skipping) marchkit::check(fill_grid(executor, marchkit::occupancy::full, scene.grid()));
  const marchkit::camera camera = frame_box(scene.bounds(), given);
  const common::volume_field field = scene.field(given.opacity, key_light(camera.to_world));
  marchkit::render_options settings;
  settings.march.step = given.step * scene.voxel();
  settings.background = given.background;
  auto pixels = marchkit::make_buffer<vec3>(executor, camera.pixels());
  marchkit::check(executor.synchronize());

  const common::stopwatch clock;
  const marchkit::ray_buffer rays(executor, camera);
  const int64_t samples =
      given.fused ? render_fused(executor, rays, scene.grid(), field, settings, pixels)
                  : render_packed(executor, rays, scene.grid(), field, settings, given.capacity, pixels);
  std::printf("rendered: %d x %d pixels, %" PRId64 " samples (%s) in %.1f ms\n", camera.width, camera.height,
              samples, given.fused ? "fused" : "packed", 1e3 * clock.seconds());
  return pixels.to_host();
}

void run(const options& given) {
  const io::volume volume = load(given.volume);
  const common::window shown = choose_window(volume, given);
  const std::vector<vec3> pixels =
      common::on_device(given.device, [&](auto executor) { return draw(executor, volume, shown, given); });
  io::write_png(given.output, given.width, given.height, 3, common::to_bytes(pixels));
  std::printf("wrote: %s\n", given.output.c_str());
}

}  // namespace viewer

int main(int argc, char** argv) try {
  viewer::options given;
  if (const std::optional<int> code = viewer::parse(argc, argv, given)) return *code;
  viewer::run(given);
  return 0;
} catch (const std::exception& problem) {
  return common::report_failure("render_volume", problem);
}
