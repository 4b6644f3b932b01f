#include <marchkit/batch/cones.hpp>
#include <marchkit/batch/distortion.hpp>
#include <marchkit/batch/interlevel.hpp>
#include <marchkit/batch/resample.hpp>
#include <marchkit/batch/search.hpp>
#include <marchkit/batch/spacing.hpp>

#include "tests/reference/packed_input.hpp"

namespace reference {
namespace {

template <class Executor>
void distortion(const case_run<Executor>& run) {
  packed_input<Executor> packed(run);
  const auto t_starts = run.input("t_starts"), t_ends = run.input("t_ends");
  const auto weights = run.input("weights"), grad_loss = run.input("grad_loss");
  auto loss = run.output(packed.rays), grad_weights = run.output(packed.samples);
  const mk::intervals samples{packed.layout(), t_starts, t_ends};
  run.on.run([&] {
    MARCHKIT_TRY(mk::distortion_loss(run.on.executor, samples, weights, loss, packed.scratch));
    return mk::distortion_loss_backward(run.on.executor, samples, weights, grad_loss, grad_weights,
                                        packed.scratch);
  });
  run.expect("loss", loss);
  run.expect("grad_weights", grad_weights);
}

/// The layout of a [rays][values] array.
mk::segments rows_of(const case_folder& files, const std::string& name) {
  return mk::segments::dense(files.extent(name, 0), files.extent(name, 1));
}

template <class Executor>
void resample_centers(const case_run<Executor>& run) {
  const case_folder& files = run.files;
  const auto edges = run.input("edges"), cdf = run.input("cdf");
  const mk::segments input = rows_of(files, "edges");
  const auto layout = mk::bin_layout::dense(input.rays(), files.scalar<int32_t>("n_intervals"));
  auto new_edges = run.output(layout.edges.capacity()), centers = run.output(layout.bins.capacity());
  run.on.run([&] {
    return mk::resample_centers(run.on.executor, {input, edges}, cdf, {},
                                {layout, {}, {}, new_edges, centers});
  });
  run.expect("centers", centers);
  run.expect("edges", new_edges);
}

template <class Executor>
void resample_edges(const case_run<Executor>& run) {
  const case_folder& files = run.files;
  const packed_input<Executor> packed(run);
  const auto t_starts = run.input("t_starts"), t_ends = run.input("t_ends"), weights = run.input("weights");
  const auto count = files.scalar<int32_t>("n_intervals");
  auto offsets = run.template output<int32_t>(packed.rays + 1);
  const mk::bin_offsets bins{packed.rays * count, offsets};
  auto starts = run.output(bins.capacity), ends = run.output(bins.capacity);
  auto scratch = run.template output<uint8_t>(mk::bin_offsets_scratch_bytes(packed.rays) +
                                              mk::resample_scratch_bytes(packed.layout()));
  run.on.run([&] {
    MARCHKIT_TRY(mk::resampled_offsets(run.on.executor, packed.layout(), count, bins, scratch));
    return mk::resample_edges(run.on.executor, {packed.layout(), t_starts, t_ends}, weights, {},
                              {bins, starts, ends}, scratch);
  });
  expect_packed_info(run, mk::segments::packed(offsets, bins.capacity));
  starts.resize(offsets.read(packed.rays));
  ends.resize(starts.size());
  run.expect("t_starts", starts);
  run.expect("t_ends", ends);
}

template <class Executor>
void searchsorted(const case_run<Executor>& run) {
  const auto keys = run.input("keys"), queries = run.input("queries");
  auto left = run.template output<int32_t>(queries.size()),
       right = run.template output<int32_t>(queries.size());
  const mk::ray_values sorted{rows_of(run.files, "keys"), keys},
      wanted{rows_of(run.files, "queries"), queries};
  run.on.run([&] { return mk::search_sorted(run.on.executor, sorted, wanted, left, right); });
  run.expect("left", left);
  run.expect("right", right);
}

template <class Executor>
void interlevel(const case_run<Executor>& run) {
  const auto edges = run.input("edges"), cdf = run.input("cdf"), grad_loss = run.input("grad_loss");
  const auto proposal_edges = run.input("proposal_edges"), proposal_cdf = run.input("proposal_cdf");
  const auto layout = mk::bin_layout::dense(run.files.extent("edges", 0), run.files.extent("edges", 1) - 1);
  const mk::interlevel_inputs inputs{
      layout, edges, cdf, {rows_of(run.files, "proposal_edges"), proposal_edges}, proposal_cdf};
  auto loss = run.output(layout.bins.capacity()), gradient = run.output(proposal_cdf.size());
  run.on.run([&] {
    MARCHKIT_TRY(mk::interlevel_loss(run.on.executor, inputs, loss));
    return mk::interlevel_loss_backward(run.on.executor, inputs, grad_loss, gradient);
  });
  run.expect("loss", loss);
  run.expect("grad_proposal_cdf", gradient);
}

template <class Executor>
void blurred_interlevel(const case_run<Executor>& run) {
  const auto edges = run.input("edges"), weights = run.input("weights"), grad_loss = run.input("grad_loss"),
             proposal_edges = run.input("proposal_edges"), proposal_weights = run.input("proposal_weights");
  const auto bins = [&](const char* name) {
    return mk::bin_layout::dense(run.files.extent(name, 0), run.files.extent(name, 1));
  };
  const mk::blurred_interlevel_inputs inputs{bins("weights"),           edges,          weights,
                                             bins("proposal_weights"),  proposal_edges, proposal_weights,
                                             run.files.scalar("radius")};
  auto loss = run.output(grad_loss.size()), gradient = run.output(grad_loss.size());
  run.on.run([&] {
    MARCHKIT_TRY(mk::blurred_interlevel_loss(run.on.executor, inputs, loss));
    return mk::blurred_interlevel_loss_backward(run.on.executor, inputs, grad_loss, gradient);
  });
  run.expect("loss", loss);
  run.expect("grad_proposal_weights", gradient);
}

template <class Executor>
void power_spacing(const case_run<Executor>& run) {
  const auto s = run.input("s");
  const mk::ray_spacing along{
      {mk::spacing_kind::power, 1.0f, run.files.scalar("power"), run.files.scalar("scale")},
      run.files.scalar("t_min"),
      run.files.scalar("t_max")};
  auto t = run.output(s.size());
  run.on.run(
      [&] { return mk::spacing_to_t(run.on.executor, {mk::segments::dense(1, s.size()), s}, along, t); });
  run.expect("t", t);
}

template <class Executor>
void cone_gaussians(const case_run<Executor>& run) {
  const packed_input<Executor> packed(run);
  const auto origins = run.input("origins"), directions = run.input("directions"), radii = run.input("radii"),
             t_starts = run.input("t_starts"), t_ends = run.input("t_ends");
  const std::vector<float> b = run.files.values("box", 6);
  const mk::contraction map({{b[0], b[1], b[2]}, {b[3], b[4], b[5]}}, mk::contraction_kind::sphere);
  for (const std::string space : {"", "unit_"}) {
    auto means = run.output(3 * packed.samples), covariances = run.output(9 * packed.samples);
    run.on.run([&] {
      return mk::cone_gaussians(run.on.executor,
                                {mk::interleaved<3>(origins), mk::interleaved<3>(directions)}, radii,
                                {packed.layout(), t_starts, t_ends}, {!space.empty(), map},
                                {mk::interleaved<3>(means), {}, mk::interleaved<9>(covariances)});
    });
    run.expect(space + "means", means);
    run.expect(space + "covariances", covariances);
  }
}

}  // namespace

operation_table proposal_operations() {
  return {{"distortion", [](const auto& run) { distortion(run); }},
          {"resample_centers", [](const auto& run) { resample_centers(run); }},
          {"resample_edges", [](const auto& run) { resample_edges(run); }},
          {"searchsorted", [](const auto& run) { searchsorted(run); }},
          {"interlevel", [](const auto& run) { interlevel(run); }},
          {"blurred_interlevel", [](const auto& run) { blurred_interlevel(run); }},
          {"power_spacing", [](const auto& run) { power_spacing(run); }},
          {"cone_gaussians", [](const auto& run) { cone_gaussians(run); }}};
}

}  // namespace reference
