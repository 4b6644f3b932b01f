#pragma once

// Scans and reductions along each ray, of one value per sample. Float, half and bfloat16 are computed in
// float, and their products in double; any other trivially copyable type as itself. A scan's output may be
// the same array as its input. `values` may also be a random-access iterator that the executor can read, such
// as Thrust's and CUB's; only the live rows of it are read. The scratch is segment_scratch_bytes(layout,
// sizeof(value)).

#include "detail/segments/scan_operations.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

enum class scan_direction {
  forward,
  reverse,  ///< From the ray's last sample to its first. The operator's left argument is what came before.
};

/// output[i] = x[first] op ... op x[i]. The operator must be associative, with `identity` as its identity.
template <scan_direction Direction = scan_direction::forward, class Executor, class Values, class Operator,
          class Output>
status inclusive_scan(const Executor& executor, const segments& layout, const Values& values,
                      const Operator& op, const detail::computed_from<const Values>& identity,
                      Output&& output, const scratch_view& scratch) {
  return detail::scan<Direction == scan_direction::reverse>(executor, layout, values, op, identity, true,
                                                            output, scratch);
}

/// output[i] = x[first] op ... op x[i - 1], and `identity` for a ray's first sample.
template <scan_direction Direction = scan_direction::forward, class Executor, class Values, class Operator,
          class Output>
status exclusive_scan(const Executor& executor, const segments& layout, const Values& values,
                      const Operator& op, const detail::computed_from<const Values>& identity,
                      Output&& output, const scratch_view& scratch) {
  return detail::scan<Direction == scan_direction::reverse>(executor, layout, values, op, identity, false,
                                                            output, scratch);
}

/// output[ray] = x[first] op ... op x[last], and `identity` for an empty ray.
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
  const detail::reduce_operation<typename input::type, out, combine> operation{
      {{}, input::of(values)}, {identity, op}, output};
  detail::arguments check(executor);
  detail::check_scan_input(check.layout(layout), operation.values, layout.capacity());
  check.exactly("output", operation.output, layout.rays());
  return detail::run_segments(executor, check, layout, operation, scratch);
}

/// (1, 2, 3) gives (1, 3, 6).
template <class Executor, class Values, class Output>
status inclusive_sum(const Executor& executor, const segments& layout, const Values& values, Output&& output,
                     const scratch_view& scratch) {
  return marchkit::inclusive_scan(executor, layout, values, plus{}, 0, output, scratch);
}

/// (1, 2, 3) gives (0, 1, 3). It never subtracts, so an infinite value leaves the earlier sums alone.
template <class Executor, class Values, class Output>
status exclusive_sum(const Executor& executor, const segments& layout, const Values& values, Output&& output,
                     const scratch_view& scratch) {
  return marchkit::exclusive_scan(executor, layout, values, plus{}, 0, output, scratch);
}

/// (2, 3, 4) gives (2, 6, 24).
template <class Executor, class Values, class Output>
status inclusive_product(const Executor& executor, const segments& layout, const Values& values,
                         Output&& output, const scratch_view& scratch) {
  return marchkit::inclusive_scan(executor, layout, values, multiplies{}, 1, output, scratch);
}

/// (2, 3, 4) gives (1, 2, 6).
template <class Executor, class Values, class Output>
status exclusive_product(const Executor& executor, const segments& layout, const Values& values,
                         Output&& output, const scratch_view& scratch) {
  return marchkit::exclusive_scan(executor, layout, values, multiplies{}, 1, output, scratch);
}

}  // namespace marchkit
