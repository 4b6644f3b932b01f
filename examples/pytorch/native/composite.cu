#include <marchkit/batch/composite.hpp>

#include "examples/pytorch/native/sample_words.hpp"

namespace native {

template <class Executor>
mk::status composite(const Executor& executor, const mk::intervals& samples, opacity source, colors rgb,
                     const float* background, int64_t background_rows, const composited<float>& output,
                     const mk::scratch_view& scratch) {
  const mk::composite_options options{rows<3>(background, background_rows)};
  return source.visit(samples, [&](const auto& each) {
    return mk::composite(executor, samples, each, rgb.over(samples), options,
                         output.over<mk::composite_outputs>(samples), scratch);
  });
}

}  // namespace native

MARCHKIT_TORCH_EXPORT(composite)
