#pragma once

/// @file
/// Scans and reductions along each ray, of one value for each sample.

#include "detail/segments/scan_operations.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// The order in which a scan or a reduction takes a ray's samples.
enum class scan_direction {
  forward,  ///< From the ray's first sample to its last.
  reverse,  ///< From its last sample to its first. The operator's left argument is still what came before.
};

/// Combines each sample with those before it on its ray: `output[i] = values[first] op ... op values[i]`.
///
/// Float, half and bfloat16 are computed in float, and their products in double. Any other trivially copyable
/// type is computed as itself. To start at each ray's end, call
/// `inclusive_scan<scan_direction::reverse>(...)`.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array, or a random-access iterator that the executor can read, such as Thrust's
///   and CUB's. Only an iterator's live rows are read.
/// @param op A functor that combines two values, such as `plus{}`. It must be associative, and need not
///   commute.
/// @param identity The value that `op` combines with any other to give that other, such as 0 for a sum.
/// @param output [samples] Receives the results. It has the type of `values`, or both are float, half or
///   bfloat16.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. `output` may be the same array as `values`,
/// but must not overlap it otherwise. Only live samples are written, so a call with no rays or no samples
/// writes nothing.
template <scan_direction Direction = scan_direction::forward, class Executor, class Values, class Operator,
          class Output>
status inclusive_scan(const Executor& executor, const segments& layout, const Values& values,
                      const Operator& op, const detail::computed_from<const Values>& identity,
                      Output&& output, const scratch_view& scratch) {
  return detail::scan<Direction == scan_direction::reverse>(executor, layout, values, op, identity, true,
                                                            output, scratch);
}

/// Combines the samples before each one on its ray: `output[i] = values[first] op ... op values[i - 1]`. A
/// ray's first sample gets `identity`. The types and the direction are as for `inclusive_scan()`.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array, or a random-access iterator that the executor can read, such as Thrust's
///   and CUB's. Only an iterator's live rows are read.
/// @param op A functor that combines two values, such as `plus{}`. It must be associative, and need not
///   commute.
/// @param identity The value that `op` combines with any other to give that other, such as 0 for a sum.
/// @param output [samples] Receives the results. It has the type of `values`, or both are float, half or
///   bfloat16.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. `output` may be the same array as `values`,
/// but must not overlap it otherwise. Only live samples are written, so a call with no rays or no samples
/// writes nothing.
template <scan_direction Direction = scan_direction::forward, class Executor, class Values, class Operator,
          class Output>
status exclusive_scan(const Executor& executor, const segments& layout, const Values& values,
                      const Operator& op, const detail::computed_from<const Values>& identity,
                      Output&& output, const scratch_view& scratch) {
  return detail::scan<Direction == scan_direction::reverse>(executor, layout, values, op, identity, false,
                                                            output, scratch);
}

/// Combines all the samples of each ray: `output[ray] = values[first] op ... op values[last]`. The types and
/// the direction are as for `inclusive_scan()`.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array, or a random-access iterator that the executor can read.
/// @param op A functor that combines two values, such as `maximum{}`. It must be associative, and need not
///   commute.
/// @param identity The value that `op` combines with any other to give that other.
/// @param output [rays] Receives the results.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. The arrays must not overlap. A ray with no
/// samples gets `identity`. With no rays, nothing is written.
template <scan_direction Direction = scan_direction::forward, class Executor, class Values, class Operator,
          class Output>
status reduce_rays(const Executor& executor, const segments& layout, const Values& values, const Operator& op,
                   const detail::computed_from<const Values>& identity, Output&& output,
                   const scratch_view& scratch) {
  using in = detail::scanned_in<Values>;
  using input = detail::scan_input<Values>;
  using out = detail::stored_in<Output>;
  using combine = detail::scan_monoid<detail::computed<in>, Operator, Direction == scan_direction::reverse>;
  detail::require_scan_types<Executor, in, out, Operator>();
  const detail::reduce_operation<typename input::type, out, combine> reducing{
      {{}, input::of(values)}, {identity, op}, output};
  const detail::reduction<typename input::type, out, combine> operation{reducing};
  detail::arguments check(executor);
  detail::check_scan_input(check.layout(layout), operation.values, layout.capacity());
  check.exactly("output", operation.output, layout.rays());
  return detail::run_segments(executor, check, layout, operation, scratch);
}

/// Sums each sample with those before it on its ray, so (1, 2, 3) gives (1, 3, 6).
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array or an iterator, as for `inclusive_scan()`.
/// @param output [samples] Receives the sums. It may be the same array as `values`.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. Only live samples are written, so a call
/// with no rays or no samples writes nothing.
template <class Executor, class Values, class Output>
status inclusive_sum(const Executor& executor, const segments& layout, const Values& values, Output&& output,
                     const scratch_view& scratch) {
  return marchkit::inclusive_scan(executor, layout, values, plus{}, 0, output, scratch);
}

/// Sums the samples before each one on its ray, so (1, 2, 3) gives (0, 1, 3). It never subtracts, so an
/// infinite value leaves the earlier sums alone.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array or an iterator, as for `inclusive_scan()`.
/// @param output [samples] Receives the sums. It may be the same array as `values`.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. Only live samples are written, so a call
/// with no rays or no samples writes nothing.
template <class Executor, class Values, class Output>
status exclusive_sum(const Executor& executor, const segments& layout, const Values& values, Output&& output,
                     const scratch_view& scratch) {
  return marchkit::exclusive_scan(executor, layout, values, plus{}, 0, output, scratch);
}

/// Multiplies each sample with those before it on its ray, so (2, 3, 4) gives (2, 6, 24). Floats are
/// multiplied in double, and a zero factor wins over an infinite one.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array or an iterator, as for `inclusive_scan()`.
/// @param output [samples] Receives the products. It may be the same array as `values`.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. Only live samples are written, so a call
/// with no rays or no samples writes nothing.
template <class Executor, class Values, class Output>
status inclusive_product(const Executor& executor, const segments& layout, const Values& values,
                         Output&& output, const scratch_view& scratch) {
  return marchkit::inclusive_scan(executor, layout, values, multiplies{}, 1, output, scratch);
}

/// Multiplies the samples before each one on its ray, so (2, 3, 4) gives (1, 2, 6). Floats are multiplied in
/// double, and a zero factor wins over an infinite one.
///
/// @param layout Which samples belong to which ray.
/// @param values [samples] An array or an iterator, as for `inclusive_scan()`.
/// @param output [samples] Receives the products. It may be the same array as `values`.
///
/// The scratch is `segment_scratch_bytes(layout, sizeof(value))`. Only live samples are written, so a call
/// with no rays or no samples writes nothing.
template <class Executor, class Values, class Output>
status exclusive_product(const Executor& executor, const segments& layout, const Values& values,
                         Output&& output, const scratch_view& scratch) {
  return marchkit::exclusive_scan(executor, layout, values, multiplies{}, 1, output, scratch);
}

}  // namespace marchkit
