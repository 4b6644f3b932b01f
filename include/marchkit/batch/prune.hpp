#pragma once

// Keeps some of the samples, in order. The output is as march()'s: if it is too small, the leading rays that
// fit are kept whole and the report gives the capacity needed. The optional `source_indices`, of the output's
// capacity and index type, says where each kept sample came from. No output may overlap an input.

#include "convert.hpp"
#include "detail/march/sample_sink.hpp"
#include "detail/packing/compaction.hpp"
#include "transmittance.hpp"

namespace marchkit {

/// The scratch of prune() and prune_invisible(): about 1.3 bytes a sample, plus segment_scratch_bytes().
constexpr int64_t prune_scratch_bytes(const segments& layout) {
  const auto capacity = detail::clamp<int64_t>(layout.capacity(), 0, limits::samples);
  return detail::compaction::scratch_bytes(capacity) + detail::scratch_arena::bytes_for<uint8_t>(capacity) +
         segment_scratch_bytes(layout);
}

namespace detail {

template <class Output>
using output_index = typename decltype(writable_samples(declval<Output&>()))::index_type;

template <class Samples, class Index, class = void>
inline constexpr bool owns_ray_indices = false;
template <class Samples, class Index>
inline constexpr bool owns_ray_indices<
    Samples, Index, void_t<decltype(span<const Index>(declval<const Samples&>().ray_indices()))>> = true;

/// The input's ray indices, if it has any of the output's type. Copying them saves a launch.
template <class Index, class Samples>
span<const Index> ray_indices_of([[maybe_unused]] const Samples& samples) {
  if constexpr (is_same<Samples, basic_packed_samples<Index>>) {
    return samples.ray_indices;
  } else if constexpr (owns_ray_indices<Samples, Index>) {
    return samples.ray_indices();
  } else {
    return {};
  }
}

template <class Executor, class Index>
struct pruning {
  intervals input;
  span<const Index> ray_indices;
  basic_packed_samples<Index> output;
  span<Index> source_indices;
  scratch_arena arena = {};

  status prepare(arguments<Executor>& check, const scratch_view& scratch) {
    MARCHKIT_TRY(check.samples(input)
                     .absent_or_at_least("samples.ray_indices", ray_indices, input.layout.capacity())
                     .result());
    check.output(output, input.layout.rays())
        .absent_or_exactly("source_indices", source_indices, output.capacity());
    check.require(output.offsets.data() != input.layout.offsets().data() &&
                      (output.capacity() == 0 || output.t_starts.data() != input.t_starts.base()),
                  "output", "must not be the same arrays as the input");
    return check.scratch(scratch, prune_scratch_bytes(input.layout), arena).result();
  }

  status run(const Executor& executor, view<const uint8_t> keep) {
    const compaction state(input.layout, arena);
    const bool wants_rays = output.ray_indices.data() != nullptr;
    const kept_copier<Index> copier{state,        input.t_starts,
                                    input.t_ends, wants_rays ? ray_indices.data() : nullptr,
                                    output,       source_indices.data()};
    MARCHKIT_TRY(executor.for_each_group(divide_up(state.sums.count, kept_counter::blocks_per_group),
                                         kept_counter{{}, state, keep}));
    MARCHKIT_TRY(state.sums.scan(executor));
    MARCHKIT_TRY(executor.for_each_group(copier.offset_groups() + state.sums.count, copier));
    return wants_rays && ray_indices.data() == nullptr
               ? ray_indices_from_offsets(executor, output, output.ray_indices)
               : status{};
  }
};

template <class Index, class T>
struct gathering {
  view<const Index> source_indices;
  const int32_t* count;
  view<const T, dynamic_channels> from;
  view<T, dynamic_channels> to;
  bool scattering;

  MARCHKIT_INLINE void operator()(int64_t i) const {
    const int64_t row = i / to.channels();
    const int c = static_cast<int>(i % to.channels());
    if (row >= *count) return;
    const int64_t source = source_indices(row);
    if (source < 0 || source >= (scattering ? to.rows() : from.rows())) return;
    to(scattering ? source : row, c) = from(scattering ? row : source, c);
  }
};

template <class T>
struct zeroing {
  view<T, dynamic_channels> array;
  MARCHKIT_INLINE void operator()(int64_t i) const {
    array(i / array.channels(), static_cast<int>(i % array.channels())) = T{};
  }
};

template <class Executor, class Indices, class T>
status move_samples(const Executor& executor, const segments& kept, const Indices& source_indices,
                    view<const T, dynamic_channels> from, view<T, dynamic_channels> to, bool scattering) {
  const view<const index_in<const Indices>> indices = source_indices;
  const int64_t n = kept.capacity();
  arguments check(executor);
  check.layout(kept)
      .require(!kept.is_dense(), "kept", "must be the packed output of a prune")
      .at_least("source_indices", indices, n);
  check.at_least(scattering ? "grad_kept" : "values", from, scattering ? n : from.rows());
  MARCHKIT_TRY(
      check.at_least(scattering ? "grad_values" : "output", to, scattering ? to.rows() : n, from.channels())
          .result());
  if (scattering) MARCHKIT_TRY(executor.for_each(to.rows() * to.channels(), zeroing<T>{to}));
  const gathering<index_in<const Indices>, T> task{indices, kept.offsets().data() + kept.rays(), from, to,
                                                   scattering};
  return executor.for_each(n * to.channels(), task);
}

}  // namespace detail

/// Keeps the samples whose bool in `keep` is true. `samples` is an intervals, a packed_samples or a
/// sample_buffer.
template <class Executor, class Samples = intervals, class Output = packed_samples>
status prune(const Executor& executor, const Samples& samples, view<const uint8_t> keep, Output&& output,
             span<detail::output_index<Output>> source_indices, const scratch_view& scratch) {
  using index = detail::output_index<Output>;
  detail::pruning<Executor, index> task{samples, detail::ray_indices_of<index>(samples),
                                        detail::writable_samples(output), source_indices};
  detail::arguments check(executor);
  check.layout(task.input.layout).at_least("keep", keep, task.input.layout.capacity());
  MARCHKIT_TRY(task.prepare(check, scratch));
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
  MARCHKIT_TRY(task.prepare(check, scratch));
  const int64_t n = task.input.layout.capacity();
  const span<uint8_t> visible(task.arena.template take<uint8_t>(n), n);
  MARCHKIT_TRY(compute_visibility(executor, task.input, source, options, visible, task.arena.rest()));
  return task.run(executor, visible);
}

/// output[i] = values[source_indices[i]] for the live samples of a prune's output, in any type and number of
/// channels. A row whose index is outside `values` is left alone.
template <class Executor, class Indices, class Values>
status gather_samples(const Executor& executor, const segments& kept, const Indices& source_indices,
                      const Values& values, view<detail::stored_in<const Values>, dynamic_channels> output) {
  return detail::move_samples<Executor, Indices, detail::stored_in<const Values>>(
      executor, kept, source_indices, values, output, false);
}

/// Its gradient: grad_values[source_indices[i]] = grad_kept[i], and zero in every other row.
template <class Executor, class Indices, class Grad>
status gather_samples_backward(const Executor& executor, const segments& kept, const Indices& source_indices,
                               const Grad& grad_kept,
                               view<detail::stored_in<const Grad>, dynamic_channels> grad_values) {
  return detail::move_samples<Executor, Indices, detail::stored_in<const Grad>>(
      executor, kept, source_indices, grad_kept, grad_values, true);
}

}  // namespace marchkit
