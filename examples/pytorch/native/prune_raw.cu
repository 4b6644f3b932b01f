#include <marchkit/batch/prune.hpp>

#include "activated_words.hpp"

namespace native {

template <class Executor, class Opacity>
mk::status prune_raw(const Executor& executor, const mk::packed_samples64& samples, const Opacity& source,
                     const mk::visibility_options& options, reported_samples output,
                     const mk::scratch_view& scratch) {
  return source.visit(samples, [&](const auto& each) {
    return mk::prune_invisible(executor, samples, each, options, output.samples, {}, scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT_AS(prune_raw_density, prune_raw, marchkit::cpu, native::raw_density)
MARCHKIT_TORCH_EXPORT_AS(prune_raw_alpha, prune_raw, marchkit::cpu, native::raw_alpha)
