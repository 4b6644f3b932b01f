#pragma once

// Between packed samples and a padded array of [rays * samples_per_ray] rows, for any type and any number of
// channels. Each function is the other's gradient. The arrays must not overlap.

#include "detail/segments/padding.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// Shorter rays are padded with `fill`, and longer ones keep their first samples_per_ray samples.
template <class Executor, class Packed>
status to_padded(const Executor& executor, const segments& layout, const Packed& packed,
                 int64_t samples_per_ray, detail::computed<detail::stored_in<const Packed>> fill,
                 view_argument<detail::stored_in<const Packed>, dynamic_channels> padded) {
  using stored = detail::stored_in<const Packed>;
  const detail::padding<stored> task{layout, packed, static_cast<int>(samples_per_ray),
                                     detail::encode<stored>(fill), padded};
  detail::arguments check(executor);
  detail::check_padding(check, layout, task.packed, samples_per_ray, padded);
  MARCHKIT_TRY(check.result());
  return executor.for_each(padded.rows() * padded.channels(), task);
}

/// Samples past a ray's first samples_per_ray become zero. To pack by a mask, give a dense layout to prune(),
/// in prune.hpp.
template <class Executor, class Padded>
status from_padded(const Executor& executor, const segments& layout, const Padded& padded,
                   int64_t samples_per_ray,
                   view_argument<detail::stored_in<const Padded>, dynamic_channels> packed) {
  const detail::unpadding<detail::stored_in<const Padded>> op{
      {}, layout, padded, static_cast<int>(samples_per_ray), packed};
  detail::arguments check(executor);
  detail::check_padding(check, layout, packed, samples_per_ray, op.padded);
  return detail::run_segments(executor, check, layout, op);
}

}  // namespace marchkit
