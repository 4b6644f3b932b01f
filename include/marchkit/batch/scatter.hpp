#pragma once

// Sums from samples to cells, with the same bits on every run. No output may overlap an input.

#include "detail/volume/indexed_rows.hpp"
#include "detail/volume/scatter_sums.hpp"

namespace marchkit {

/// The scratch of the calls that add into an array of this many rows, or voxels: 12 bytes for each of its
/// values.
constexpr int64_t scatter_scratch_bytes(int64_t rows, int channels = 1) {
  return detail::scatter_bytes(rows, channels);
}

/// output[c] = the sum of values[i] over the live samples with indices[i] = c, and 0 if there is none. An
/// index outside the output is skipped, and the checking mode refuses one that is too large. Values are
/// float, half or bfloat16, in any number of channels. Each sum is as precise as its own largest term allows.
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

/// The same for every row of `indices`.
template <class Executor, class Indices, class Values>
status scatter_add(const Executor& executor, const Indices& indices, const Values& values,
                   view_argument<float, dynamic_channels> output, const scratch_view& scratch) {
  return marchkit::scatter_add(executor, detail::all_rows(detail::as_view(indices).rows()), indices, values,
                               output, scratch);
}

/// Its gradient: grad_values[i] = grad_output[indices[i]] for the live samples, and 0 for one that was
/// skipped.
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

template <class Executor, class Indices, class Grad>
status scatter_add_backward(const Executor& executor, const Indices& indices,
                            view_argument<const float, dynamic_channels> grad_output, Grad&& grad_values) {
  return marchkit::scatter_add_backward(executor, detail::all_rows(detail::as_view(indices).rows()), indices,
                                        grad_output, grad_values);
}

/// Zeroes sums, before your own kernel or a backward functor adds to them.
template <class Executor>
status clear_sums(const Executor& executor, const fixed_sums& sums) {
  detail::arguments check(executor);
  detail::check_sums(check, sums);
  MARCHKIT_TRY(check.result());
  return executor.for_each(sums.words().size(), detail::filling<uint64_t>{sums.words().data(), 0});
}

/// Rounds each sum to an output of the same rows and channels, as float, half or bfloat16.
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
