#pragma once

/// @file
/// Keeps some of the packed samples, and moves other arrays' rows to match.

#include "convert.hpp"
#include "detail/packing/pruning.hpp"
#include "detail/packing/sample_gathering.hpp"
#include "transmittance.hpp"

namespace marchkit {

/// Returns the bytes of scratch for `prune()` and `prune_invisible()`: about 1.3 a sample, plus
/// `segment_scratch_bytes(layout)`.
constexpr int64_t prune_scratch_bytes(const segments& layout) {
  const auto capacity = detail::clamp<int64_t>(layout.capacity(), 0, limits::samples);
  return detail::compaction::scratch_bytes(capacity) + detail::scratch_arena::bytes_for<uint8_t>(capacity) +
         segment_scratch_bytes(layout);
}

/// Keeps the samples whose entry in `keep` is true, in their order.
///
/// @param samples An `intervals`, a `packed_samples` or a `sample_buffer`.
/// @param keep [samples] One bool for each sample.
/// @param output A `packed_samples` or a `sample_buffer` for the same number of rays. If it is too small, the
///   leading rays that fit are kept whole, the rest are empty, and the report gives the capacity needed. Its
///   rows past the live count may then be overwritten.
/// @param source_indices [output's capacity] Receives each kept sample's row in the input, in the type of the
///   output's ray indices. It may be `{}`.
///
/// The scratch is `prune_scratch_bytes(samples)`. No output may overlap an input. A ray that keeps no samples
/// stays in the layout, empty. No rays give the single offset 0.
template <class Executor, class Samples = intervals, class Output = packed_samples>
status prune(const Executor& executor, const Samples& samples, view_argument<const uint8_t> keep,
             Output&& output, span<detail::output_index<Output>> source_indices,
             const scratch_view& scratch) {
  using index = detail::output_index<Output>;
  detail::pruning<Executor, index> task{samples, detail::ray_indices_of<index>(samples),
                                        detail::writable_samples(output), source_indices};
  detail::arguments check(executor);
  check.layout(task.input.layout).at_least("keep", keep, task.input.layout.capacity());
  MARCHKIT_TRY(task.prepare(check, scratch, prune_scratch_bytes(task.input.layout)));
  return task.run(executor, keep);
}

/// Keeps the visible samples, in their order: `compute_visibility()`, and then `prune()`.
///
/// @param samples An `intervals`, a `packed_samples` or a `sample_buffer`.
/// @param source [samples] `from_density(array)` or `from_alpha(array)`.
/// @param options The least transmittance and the least alpha of a visible sample.
/// @param output A `packed_samples` or a `sample_buffer`, as for `prune()`.
/// @param source_indices [output's capacity] Receives each kept sample's row in the input. It may be `{}`.
///
/// The scratch is `prune_scratch_bytes(samples)`. No output may overlap an input. A ray that keeps no samples
/// stays in the layout, empty. No rays give the single offset 0.
template <class Executor, class Samples = intervals, class Source, class Output = packed_samples>
status prune_invisible(const Executor& executor, const Samples& samples, const Source& source,
                       const visibility_options& options, Output&& output,
                       span<detail::output_index<Output>> source_indices, const scratch_view& scratch) {
  using index = detail::output_index<Output>;
  detail::pruning<Executor, index> task{samples, detail::ray_indices_of<index>(samples),
                                        detail::writable_samples(output), source_indices};
  detail::arguments check(executor);
  detail::check_visibility(check, task.input, source, options);
  MARCHKIT_TRY(task.prepare(check, scratch, prune_scratch_bytes(task.input.layout)));
  const int64_t n = task.input.layout.capacity();
  const span<uint8_t> visible(task.arena.template take<uint8_t>(n), n);
  MARCHKIT_TRY(compute_visibility(executor, task.input, source, options, visible, task.arena.rest()));
  return task.run(executor, visible);
}

/// Moves an array's rows to where a prune, a sort or a merge put their samples:
/// `output[i] = values[source_indices[i]]`.
///
/// @param kept The layout that the prune, sort or merge gave. The samples below are its own.
/// @param source_indices [samples] Each sample's row in `values`, as a signed integer of 32 or 64 bits. A
///   sample whose index is outside `values` is left alone.
/// @param values [rows, channels] The array to read, of any type.
/// @param output [samples, channels] Receives the rows, in the type of `values`.
///
/// It needs no scratch. The output must not overlap an input. Only live samples are written, so a call with
/// no rays or no samples writes nothing.
template <class Executor, class Indices, class Values>
status gather_samples(const Executor& executor, const segments& kept, const Indices& source_indices,
                      const Values& values,
                      view_argument<detail::stored_in<const Values>, dynamic_channels> output) {
  return detail::move_samples<Executor, Indices, detail::stored_in<const Values>>(
      executor, kept, source_indices, values, output, false);
}

/// Computes the gradient of `gather_samples()`: `grad_values[source_indices[i]] = grad_kept[i]`, and zero in
/// every other row.
///
/// @param kept As in the forward pass.
/// @param source_indices [samples] As in the forward pass. No index may be repeated, and none is after a
///   prune.
/// @param grad_kept [samples, channels] The gradient of the gathered rows.
/// @param grad_values [rows, channels] Receives the gradient of the values, in the type of `grad_kept`.
///
/// It needs no scratch. The output must not overlap an input. With no rays or no samples, every row becomes
/// zero.
template <class Executor, class Indices, class Grad>
status gather_samples_backward(const Executor& executor, const segments& kept, const Indices& source_indices,
                               const Grad& grad_kept,
                               view_argument<detail::stored_in<const Grad>, dynamic_channels> grad_values) {
  return detail::move_samples<Executor, Indices, detail::stored_in<const Grad>>(
      executor, kept, source_indices, grad_kept, grad_values, true);
}

}  // namespace marchkit
