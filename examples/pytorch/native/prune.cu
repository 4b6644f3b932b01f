#include <marchkit/batch/prune.hpp>

#include "report.hpp"
#include "sample_words.hpp"

namespace native {

template <class Executor>
mk::status prune_invisible(const Executor& executor, const mk::packed_samples64& samples, opacity source,
                           const mk::visibility_options& options, mk::packed_samples64 output,
                           const mk::scratch_view& scratch, reply out) {
  return await_report(executor, out, [&](mk::sample_report* report) {
    output.report = report;
    return source.visit(samples, [&](const auto& each) {
      return mk::prune_invisible(executor, samples, each, options, output, {}, scratch);
    });
  });
}

template <class Executor>
mk::status visibility(const Executor& executor, const mk::intervals& samples, opacity source,
                      const mk::visibility_options& options, uint8_t* visible,
                      const mk::scratch_view& scratch) {
  return source.visit(samples, [&](const auto& each) {
    return mk::compute_visibility(executor, samples, each, options, rows(visible, samples.layout.capacity()),
                                  scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(prune_invisible)
MARCHKIT_TORCH_EXPORT(visibility)
