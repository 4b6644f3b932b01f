#pragma once

/// @file
/// Copies between packed samples and an array in which every ray has the same number of rows.

#include "detail/segments/padding.hpp"
#include "scratch_sizes.hpp"

namespace marchkit {

/// Copies packed samples into `samples_per_ray` rows for each ray. Shorter rays are padded, and longer ones
/// keep their first samples. Its gradient is `from_padded()`.
///
/// @param layout Which samples belong to which ray.
/// @param packed [samples, channels] The values, of any type.
/// @param samples_per_ray The rows that each ray gets.
/// @param fill What the rows after a ray's samples get.
/// @param padded [rays * samples_per_ray, channels] Receives the rows, in the type of `packed`.
///
/// It needs no scratch. The arrays must not overlap. A ray with no samples gets only `fill`. With no rays,
/// nothing is written.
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

/// Copies each ray's leading rows of a padded array to its packed samples. Samples past a ray's first
/// `samples_per_ray` become zero. Its gradient is `to_padded()` with a fill of 0. To pack by a mask, give a
/// dense layout to `prune()`, in prune.hpp.
///
/// @param layout Which samples of `packed` belong to which ray.
/// @param padded [rays * samples_per_ray, channels] The values, of any type.
/// @param samples_per_ray The rows that each ray has in `padded`.
/// @param packed [samples, channels] Receives the samples, in the type of `padded`.
///
/// It needs no scratch. The arrays must not overlap. Only live samples are written, so a call with no rays or
/// no samples writes nothing.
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
