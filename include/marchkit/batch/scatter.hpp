#pragma once

/// @file
/// Sums from samples to cells, with the same bits on every run.

#include "detail/volume/indexed_rows.hpp"
#include "detail/volume/scatter_sums.hpp"

namespace marchkit {

/// Returns the bytes of scratch for the calls that add into an array of this many rows, or voxels, and
/// channels. That is 12 for each of its values, plus 64.
constexpr int64_t scatter_scratch_bytes(int64_t rows, int channels = 1) {
  return detail::scatter_bytes(rows, channels);
}

/// Sums samples into cells: `output[c]` is the sum of `values[i]` over the live samples with
/// `indices[i] == c`. Each sum has the same bits on every run, and is as precise as its own largest term
/// allows.
///
/// @param layout Which rows are live.
/// @param indices [samples] Each sample's cell, as a signed integer of 32 or 64 bits. An index outside the
///   output is skipped, and the checking mode refuses one that is too large.
/// @param values [samples, channels] What to sum, as float, half or bfloat16.
/// @param output [cells, channels] Receives the sums, which replace what it held.
///
/// The scratch is `scatter_scratch_bytes(cells, channels)`. The output must not overlap an input. A cell with
/// no samples gets 0, so with no live samples all do.
template <class Executor, class Indices, class Values>
status scatter_add(const Executor& executor, const segments& layout, const Indices& indices,
                   const Values& values, view_argument<float, dynamic_channels> output,
                   const scratch_view& scratch) {
  using stored = detail::stored_in<const Values>;
  static_assert(detail::is_real_storage<stored>, "marchkit: values must be float, half or bfloat16.");
  const detail::indexed_terms<detail::index_in<const Indices>, stored> terms{{layout, indices, output.rows()},
                                                                             values};
  detail::arguments check(executor);
  detail::scratch_arena arena;
  terms.cell_of.check_arguments(check, "output");
  check.at_least("values", terms.values, layout.capacity())
      .exactly("output", output, output.rows(),
               layout.capacity() > 0 ? terms.values.channels() : dynamic_channels);
  MARCHKIT_TRY(
      check.scratch(scratch, scatter_scratch_bytes(output.rows(), output.channels()), arena).result());
  return detail::scatter_terms(executor, layout.capacity(), 1, terms, output.rows(), detail::same_rows{},
                               output, arena);
}

/// Sums every row of `indices` and `values` into cells.
///
/// @param indices,values,output As in the overload with a layout.
///
/// The scratch, overlap and empty input are as in that overload.
template <class Executor, class Indices, class Values>
status scatter_add(const Executor& executor, const Indices& indices, const Values& values,
                   view_argument<float, dynamic_channels> output, const scratch_view& scratch) {
  return marchkit::scatter_add(executor, detail::all_rows(detail::as_view(indices).rows()), indices, values,
                               output, scratch);
}

/// Computes the gradient of `scatter_add()`: `grad_values[i] = grad_output[indices[i]]`, and 0 for a sample
/// that was skipped.
///
/// @param layout As in the forward pass.
/// @param indices [samples] As in the forward pass.
/// @param grad_output [cells, channels] The gradient of the sums.
/// @param grad_values [samples, channels] Receives the gradient of the values, as float, half or bfloat16.
///
/// It needs no scratch. The output must not overlap an input. Only live samples are written, so a call with
/// no rays or no samples writes nothing.
template <class Executor, class Indices, class Grad>
status scatter_add_backward(const Executor& executor, const segments& layout, const Indices& indices,
                            view_argument<const float, dynamic_channels> grad_output, Grad&& grad_values) {
  const detail::cell_reader<detail::index_in<const Indices>, detail::stored_in<Grad>> reader{
      {layout, indices, grad_output.rows()}, grad_output, grad_values};
  detail::arguments check(executor);
  reader.cell_of.check_arguments(check, "grad_output");
  check.exactly("grad_output", grad_output, grad_output.rows())
      .at_least("grad_values", reader.output, layout.capacity(),
                grad_output.rows() > 0 ? grad_output.channels() : dynamic_channels);
  MARCHKIT_TRY(check.result());
  return executor.for_each(layout.capacity(), reader);
}

/// Computes the gradient for every row of `indices`.
///
/// @param indices,grad_output,grad_values As in the overload with a layout.
///
/// It needs no scratch. Overlap and empty input are as in that overload.
template <class Executor, class Indices, class Grad>
status scatter_add_backward(const Executor& executor, const Indices& indices,
                            view_argument<const float, dynamic_channels> grad_output, Grad&& grad_values) {
  return marchkit::scatter_add_backward(executor, detail::all_rows(detail::as_view(indices).rows()), indices,
                                        grad_output, grad_values);
}

/// Zeroes sums in fixed point, before your own kernel or a backward functor adds to them.
///
/// @param sums [rows, channels] The sums, whose words are in the executor's memory.
///
/// It needs no scratch. With no rows, nothing is written.
template <class Executor>
status clear_sums(const Executor& executor, const fixed_sums& sums) {
  detail::arguments check(executor);
  detail::check_sums(check, sums);
  MARCHKIT_TRY(check.result());
  return executor.for_each(sums.words().size(), detail::filling<uint64_t>{sums.words().data(), 0});
}

/// Rounds each sum in fixed point to a floating-point number. The sums stay as they are.
///
/// @param sums [rows, channels] The sums to read.
/// @param output [rows, channels] Receives them, as float, half or bfloat16.
///
/// It needs no scratch. The output must not overlap the sums. With no rows, nothing is written.
template <class Executor, class Output>
status read_sums(const Executor& executor, const fixed_sums& sums, Output&& output) {
  const detail::fixed_sum_reader<detail::stored_in<Output>> reader{sums, output};
  detail::arguments check(executor);
  detail::check_sums(check, sums);
  MARCHKIT_TRY(check.result());
  const int64_t rows = sums.words().size() / sums.channels();
  MARCHKIT_TRY(check.exactly("output", reader.output, rows, sums.channels()).result());
  return executor.for_each(rows, reader);
}

}  // namespace marchkit
