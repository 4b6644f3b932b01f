#pragma once

// Where values that were sampled along rays first cross a level. They are float, half or bfloat16. No output
// may overlap an input.

#include "detail/tracing/level_crossing.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// For each ray. Each is optional. A miss is (infinity, -1).
struct crossing_outputs {
  view<float> t = {};
  view<int32_t> indices = {};  ///< The row of the earlier sample.
};

/// With f = value - level, finds each ray's first two neighbours, neither NaN, of which exactly one has f >
/// 0. If they touch or overlap, t = m0 + (m1 - m0) f0 / (f0 - f1), between their midpoints. Across a gap, t
/// is the later one's start. The scratch is segment_scratch_bytes(samples).
template <class Executor, class Values>
status first_crossing(const Executor& executor, const intervals& samples, const Values& values,
                      const crossing_options& options, const crossing_outputs& output,
                      const scratch_view& scratch) {
  const detail::crossing_operation<detail::stored_in<const Values>> op{
      {}, {}, {samples, values, options}, output.t, output.indices};
  detail::arguments check(executor);
  op.in.check_arguments(check);
  check.absent_or_exactly("output.t", output.t, samples.layout.rays())
      .absent_or_exactly("output.indices", output.indices, samples.layout.rays());
  return detail::run_segments(executor, check, samples.layout, op, scratch);
}

/// The gradient of t to the values, given the indices that first_crossing() found. Every live sample but
/// those two on a ray gets 0, and so do they across a gap or beside an infinity. A miss's grad_t is ignored.
/// It needs no scratch.
template <class Executor, class Values>
status first_crossing_backward(const Executor& executor, const intervals& samples, const Values& values,
                               const crossing_options& options, view_argument<const int32_t> indices,
                               view_argument<const float> grad_t,
                               view_argument<detail::stored_in<const Values>> grad_values) {
  using stored = detail::stored_in<const Values>;
  const detail::crossing_gradient<stored> task{{samples, values, options}, indices, grad_t, grad_values};
  detail::arguments check(executor);
  task.in.check_arguments(check);
  check.exactly("indices", indices, samples.layout.rays())
      .exactly("grad_t", grad_t, samples.layout.rays())
      .at_least("grad_values", grad_values, samples.layout.capacity());
  MARCHKIT_TRY(
      detail::map_samples(executor, check, samples.layout, detail::row_clearing<stored>{grad_values}));
  return executor.for_each(samples.layout.rays(), task);
}

}  // namespace marchkit
