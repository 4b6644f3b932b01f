#pragma once

/// @file
/// Finds where values that were sampled along rays first cross a level.

#include "detail/tracing/level_crossing.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// Where `first_crossing()` writes. Each member is optional.
struct crossing_outputs {
  view<float> t = {};          ///< [rays] Where the values cross the level, or infinity for a miss.
  view<int32_t> indices = {};  ///< [rays] The row of the earlier of the two samples, or -1 for a miss.
};

/// Finds where the values along each ray first cross a level.
///
/// With `f = value - level`, it takes the ray's first two neighbours, neither NaN, of which exactly one has
/// `f > 0`. If they touch or overlap, `t = m0 + (m1 - m0) * f0 / (f0 - f1)`, between their midpoints `m0` and
/// `m1`. Across a gap, `t` is the later one's start.
///
/// @param samples The layout, and each sample's interval.
/// @param values [samples] The values, as float, half or bfloat16.
/// @param options The level, and whether only rising or only falling crossings count.
/// @param output The arrays to fill, each of which is optional. A miss is (infinity, -1).
///
/// The scratch is `segment_scratch_bytes(samples)`. No output may overlap an input. A ray with fewer than two
/// samples misses. With no rays, nothing is written.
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

/// Computes the gradient of the `t` of `first_crossing()` with respect to the values. Only the two samples of
/// a ray's crossing have one, and not across a gap or beside an infinity. Every other live sample gets 0.
///
/// @param samples As in the forward pass.
/// @param values [samples] As in the forward pass.
/// @param options As in the forward pass.
/// @param indices [rays] The `output.indices` of the forward pass.
/// @param grad_t [rays] The gradient of `t`. That of a miss is ignored.
/// @param grad_values [samples] Receives the gradient, in the type of `values`.
///
/// It needs no scratch. The output must not overlap an input. Only live samples are written, so a call with
/// no rays or no samples writes nothing.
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
