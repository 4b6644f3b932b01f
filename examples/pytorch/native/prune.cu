#include <marchkit/batch/prune.hpp>

#include "examples/pytorch/native/report.hpp"
#include "examples/pytorch/native/sample_words.hpp"

namespace native {

template <class Executor>
mk::status prune_invisible(const Executor& executor, const mk::packed_samples64& samples, opacity source,
                           float early_stop_eps, float alpha_threshold, const float* cap,
                           mk::packed_samples64 output, const mk::scratch_view& scratch, reply out) {
  mk::visibility_options options;
  options.early_stop_eps = early_stop_eps;
  options.alpha_threshold = alpha_threshold;
  options.alpha_threshold_cap = cap;
  return await_report(executor, out, [&](mk::sample_report* report) {
    output.report = report;
    return source.visit(samples, [&](const auto& each) {
      return mk::prune_invisible(executor, samples, each, options, output, {}, scratch);
    });
  });
}

template <class Executor>
mk::status visibility(const Executor& executor, const mk::intervals& samples, opacity source,
                      float early_stop_eps, float alpha_threshold, uint8_t* visible,
                      const mk::scratch_view& scratch) {
  mk::visibility_options options;
  options.early_stop_eps = early_stop_eps;
  options.alpha_threshold = alpha_threshold;
  return source.visit(samples, [&](const auto& each) {
    return mk::compute_visibility(executor, samples, each, options, rows(visible, samples.layout.capacity()),
                                  scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(prune_invisible)
MARCHKIT_TORCH_EXPORT(visibility)
