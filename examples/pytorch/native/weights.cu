#include <marchkit/batch/composite.hpp>

#include "sample_words.hpp"

namespace native {

template <class Executor>
mk::status weights(const Executor& executor, const mk::intervals& samples, opacity source,
                   const composited<float>& output, const mk::scratch_view& scratch) {
  return source.visit(samples, [&](const auto& each) {
    return mk::composite(executor, samples, each, output.over<mk::composite_outputs>(samples), scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(weights)
