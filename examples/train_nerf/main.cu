// train_nerf: fits a radiance field to posed images. model.hpp has the training step.
#include <cstdio>
#include <exception>

#include "examples/common/device.hpp"
#include "examples/train_nerf/train.hpp"

namespace nerf {

template <class Executor>
void run(const Executor& ex, const options& given) {
  const scene data = load_scene(given);
  std::printf("scene: %s, %zu training views and %zu test views%s\n",
              given.scene.empty() ? "built in" : given.scene.c_str(), data.train.size(), data.test.size(),
              data.held_out ? " (every 8th)" : "");
  const settings config = choose_settings(given, data, !std::is_same_v<Executor, marchkit::cpu>);
  print_settings(config);
  if (!given.output.empty()) prepare_output(given.output);
  const album<Executor> images(ex, data.train);

  results found;
  const common::stopwatch clock;
  model<Executor> learner(ex, config, images);
  found.steps = train(ex, learner, config, clock);
  found.train_seconds = clock.seconds();
  found.marchkit_share = learner.time().marchkit_share();
  // This is the peak: the model keeps all that it allocates, and rendering uses the same arrays.
  found.peak_gpu_bytes = gpu_bytes_in_use(ex);

  for (size_t i = 0; i < data.test.size(); ++i) {
    const photo& view = data.test[i];
    const std::vector<vec3> picture = learner.render(view.camera);
    found.view_psnr.push_back(psnr(picture, view, config.background));
    if (!given.output.empty()) write_view(given.output, i, picture, view.camera.width);
  }
  print_results(found, config.background);
  if (!given.output.empty()) write_metrics(given.output, found);
}

}  // namespace nerf

int main(int argc, char** argv) try {
  nerf::options given;
  if (const std::optional<int> code = nerf::parse(argc, argv, given)) return *code;
  common::on_device(given.device, [&](auto ex) { nerf::run(ex, given); });
  return 0;
} catch (const std::exception& problem) {
  return common::report_failure("train_nerf", problem);
}
