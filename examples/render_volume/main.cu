// render_volume: a picture of a CT scan or any other scalar volume.
#include <cstdio>
#include <exception>

#include "examples/common/built_in_volume.hpp"
#include "examples/common/device.hpp"
#include "examples/common/framing.hpp"
#include "examples/common/pixels.hpp"
#include "examples/common/volume_scene.hpp"
#include "examples/io/image.hpp"
#include "examples/render_volume/modes.hpp"
#include "examples/render_volume/options.hpp"
#include "examples/render_volume/passes.hpp"

namespace viewer {

void print_time(const marchkit::camera& camera, const std::string& how, const common::stopwatch& clock) {
  std::printf("rendered: %d x %d pixels, %s in %.1f ms\n", camera.width, camera.height, how.c_str(),
              1e3 * clock.seconds());
}

template <class Executor>
std::vector<vec3> radiograph(const Executor& executor, const io::volume& volume, common::window shown,
                             const options& given) {
  const marchkit::buffer levels(executor, common::to_levels(volume.values, shown, 0.0, 8.0));
  const marchkit::volume_view absorption(common::layout_of(volume), levels);
  const marchkit::camera camera = common::frame_box(absorption.bounds(), given.view);
  const common::stopwatch clock;
  const marchkit::ray_buffer rays(executor, camera);
  std::vector<vec3> pixels = render_radiograph(executor, rays, absorption, given.opacity, given.background);
  print_time(camera, "a radiograph", clock);
  return pixels;
}

template <class Executor>
std::vector<vec3> draw(const Executor& executor, const io::volume& volume, common::window shown,
                       const options& given) {
  if (given.mode == "xray") return radiograph(executor, volume, shown, given);
  common::volume_scene scene(executor, volume, shown);
  if (given.no_skipping) marchkit::check(fill_grid(executor, marchkit::occupancy::full, scene.grid()));
  const marchkit::camera camera = common::frame_box(scene.levels().bounds(), given.view);
  const common::volume_field field = scene.field(given.opacity, common::key_light(camera.to_world));
  marchkit::render_options settings;
  settings.march.step = given.step * scene.voxel();
  settings.background = given.background;
  auto pixels = marchkit::make_buffer<vec3>(executor, camera.pixels());
  marchkit::check(executor.synchronize());

  const common::stopwatch clock;
  const marchkit::ray_buffer rays(executor, camera);
  if (given.mode == "iso") {
    render_isosurface(executor, rays, scene.grid(), field, settings.march.step, given.background, pixels);
    print_time(camera, "a surface", clock);
    return pixels.to_host();
  }
  const int64_t samples =
      given.fused ? render_fused(executor, rays, scene.grid(), field, settings, pixels)
                  : render_packed(executor, rays, scene.grid(), field, settings, given.capacity, pixels);
  print_time(camera, std::to_string(samples) + (given.fused ? " samples (fused)" : " samples (packed)"),
             clock);
  return pixels.to_host();
}

void run(const options& given) {
  io::volume volume = common::load_volume(given.volume, [] { return common::built_in_volume(160); });
  const common::window shown = choose_window(
      volume, given.window, given.mode == "xray" ? common::background::shown : common::background::hidden);
  const std::vector<vec3> pixels =
      common::on_device(given.device, [&](auto executor) { return draw(executor, volume, shown, given); });
  io::write_png(given.output, given.view.width, given.view.height, 3, common::to_bytes(pixels));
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
