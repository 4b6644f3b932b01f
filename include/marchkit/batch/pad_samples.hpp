#pragma once

/// @file
/// Fills the rows after the live samples, for a network that takes whole batches.

#include "detail/segments/tail_padding.hpp"

namespace marchkit {

/// The options of `pad_samples()`.
struct pad_options {
  /// Pads up to the next multiple of this, such as a network's batch size. 0 pads up to the capacity.
  int64_t multiple = 0;
  /// What every channel of the padding gets.
  float value = 0.0f;
  /// Optional, in the executor's memory: receives the live count with its padding.
  int32_t* padded_count = nullptr;
};

/// Returns the rows that this many samples take with their padding: `samples`, rounded up to a multiple of
/// `multiple`. A multiple of 0 leaves it as it is.
MARCHKIT_INLINE constexpr int64_t padded_size(int64_t samples, int64_t multiple) {
  return multiple > 0 && samples > 0 ? detail::divide_up(samples, multiple) * multiple : samples;
}

/// Sets the rows that follow the live samples to a constant. Other calls leave those rows as they were, so a
/// network that takes whole batches would otherwise see an earlier step's inputs and gradients.
///
/// @param layout Gives the live count, which is read in the executor's memory.
/// @param options How far to pad, and with what.
/// @param array [padded_size(capacity, multiple), channels] The array to pad, as float, half or bfloat16,
///   with at least that many rows. For a smaller array, pass `layout.with_at_most(rows)`.
///
/// It needs no scratch. The array must not overlap the offsets or `options.padded_count`. With no live
/// samples, a multiple of 0 sets every row up to the capacity, and any other multiple sets none.
template <class Executor, class Array>
status pad_samples(const Executor& executor, const segments& layout, const pad_options& options,
                   Array&& array) {
  using stored = detail::stored_in<Array>;
  static_assert(detail::is_real_storage<stored>, "marchkit: the array must be float, half or bfloat16.");
  const view<stored, dynamic_channels> rows = detail::as_view(array);
  detail::arguments check(executor);
  MARCHKIT_TRY(check.layout(layout).sample_count("options.multiple", options.multiple).result());
  const int64_t size = padded_size(layout.capacity(), options.multiple);
  check.sample_count("array", size)
      .at_least("array", rows, size)
      .pointer("options.padded_count", options.padded_count);
  MARCHKIT_TRY(check.result());
  const detail::tail_padding<stored> task(layout, options, rows);
  return executor.for_each(task.threads, task);
}

}  // namespace marchkit
