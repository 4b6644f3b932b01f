#include <marchkit/batch/composite.hpp>
#include <marchkit/batch/composite_backward.hpp>
#include <marchkit/batch/transmittance.hpp>

#include "tests/reference/packed_input.hpp"

namespace reference {
namespace {

template <bool IsDensity, class Executor>
void composite(const case_run<Executor>& run) {
  const std::string name = IsDensity ? "density" : "alpha";
  const case_folder& files = run.files;
  packed_input<Executor> packed(run);
  const int64_t rays = packed.rays, n = packed.samples;
  const auto t_starts = run.input("t_starts"), t_ends = run.input("t_ends"), values = run.input(name);
  const auto rgb = run.input("rgb"), background = run.input("background");
  const auto grad_color = run.input("grad_color"), grad_opacity = run.input("grad_opacity");
  const auto grad_depth = run.input("grad_depth"), grad_weights = run.input("grad_weights");
  auto color = run.output(3 * rays), opacity = run.output(rays), depth = run.output(rays);
  auto weights = run.output(n), transmittance = run.output(n);
  auto grad_values = run.output(n), grad_rgb = run.output(3 * n);
  auto visible = run.template output<uint8_t>(n);

  const mk::intervals samples{packed.layout(), t_starts, t_ends};
  const mk::opacity_source<float, IsDensity> source{values};
  const mk::composite_options options{mk::interleaved<3>(background)};
  const mk::visibility_options visibility{files.scalar("early_stop_eps"), files.scalar("alpha_thre")};
  run.on.run([&] {
    const Executor& executor = run.on.executor;
    MARCHKIT_TRY(mk::composite(executor, samples, source, mk::interleaved<3>(rgb), options,
                               {mk::interleaved<3>(color), opacity, depth, weights, transmittance},
                               packed.scratch));
    MARCHKIT_TRY(
        mk::composite_backward(executor, samples, source, mk::interleaved<3>(rgb), options,
                               {mk::interleaved<3>(grad_color), grad_opacity, grad_depth, grad_weights},
                               {grad_values, mk::interleaved<3>(grad_rgb)}, packed.scratch));
    return mk::compute_visibility(executor, samples, source, visibility, visible, packed.scratch);
  });
  run.expect("weights", weights);
  run.expect("transmittance", transmittance);
  run.expect("color", color);
  run.expect("opacity", opacity);
  run.expect("depth", depth);
  run.expect("visible", visible);
  run.expect("grad_" + name, grad_values);
  run.expect("grad_rgb", grad_rgb);
}

}  // namespace

operation_table compositing_operations() {
  return {{"composite_density", [](const auto& run) { composite<true>(run); }},
          {"composite_alpha", [](const auto& run) { composite<false>(run); }}};
}

}  // namespace reference
