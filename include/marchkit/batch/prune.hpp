#pragma once

// Keeps some of the samples, in order. If the output is too small, the leading rays that
// fit are kept whole and the report gives the capacity needed. The optional `source_indices`, of the output's
// capacity and index type, says where each kept sample came from. No output may overlap an input.

#include "convert.hpp"
#include "detail/packing/pruning.hpp"
#include "detail/packing/sample_gathering.hpp"
#include "transmittance.hpp"

namespace marchkit {

/// The scratch of prune() and prune_invisible(): about 1.3 bytes a sample, plus segment_scratch_bytes().
constexpr int64_t prune_scratch_bytes(const segments& layout) {
  const auto capacity = detail::clamp<int64_t>(layout.capacity(), 0, limits::samples);
  return detail::compaction::scratch_bytes(capacity) + detail::scratch_arena::bytes_for<uint8_t>(capacity) +
         segment_scratch_bytes(layout);
}

/// Keeps the samples whose bool in `keep` is true. `samples` is an intervals, a packed_samples or a
/// sample_buffer.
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

/// Keeps the visible samples: compute_visibility(), then prune().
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

/// output[i] = values[source_indices[i]] for the live samples of `kept`, the result of a prune, a sort or a
/// merge, in any type and number of channels. A row whose index is outside `values` is left alone.
template <class Executor, class Indices, class Values>
status gather_samples(const Executor& executor, const segments& kept, const Indices& source_indices,
                      const Values& values,
                      view_argument<detail::stored_in<const Values>, dynamic_channels> output) {
  return detail::move_samples<Executor, Indices, detail::stored_in<const Values>>(
      executor, kept, source_indices, values, output, false);
}

/// Its gradient: grad_values[source_indices[i]] = grad_kept[i], and zero in every other row. No index may be
/// repeated, as none is after a prune.
template <class Executor, class Indices, class Grad>
status gather_samples_backward(const Executor& executor, const segments& kept, const Indices& source_indices,
                               const Grad& grad_kept,
                               view_argument<detail::stored_in<const Grad>, dynamic_channels> grad_values) {
  return detail::move_samples<Executor, Indices, detail::stored_in<const Grad>>(
      executor, kept, source_indices, grad_kept, grad_values, true);
}

}  // namespace marchkit
